"""KEA (Witten, Paynter, Frank, Gutwin and Nevill-Manning, 1999)."""

import math

import numpy as np
from numpy.typing import NDArray

from .pagerank import Floats
from .supervised import CandidateClassifier, Model


class Kea(CandidateClassifier):
    """Naive Bayes on discretised TF×IDF and first position (Witten et al.)."""

    version = 2

    def learn(self, features: Floats, labels: NDArray[np.bool_], seed: int) -> Model:
        model = {"prior": np.log([labels.sum() / (~labels).sum()])}
        for index, values in enumerate(features.T):
            cuts = discretise(values, labels)
            bins = np.searchsorted(cuts, values)
            yes, no = (np.bincount(bins[kind], minlength=len(cuts) + 1) + 1 for kind in (labels, ~labels))
            model |= {f"cuts{index}": cuts, f"odds{index}": np.log(yes / yes.sum() / (no / no.sum()))}
        return model

    def score(self, model: Model, features: Floats) -> Floats:
        log_odds = model["prior"] + sum(
            model[f"odds{index}"][np.searchsorted(model[f"cuts{index}"], values)]
            for index, values in enumerate(features.T)
        )
        return 1 / (1 + np.exp(-log_odds))


def discretise(values: Floats, labels: NDArray[np.bool_]) -> Floats:
    """Choose cut points by Fayyad and Irani's (1993) minimum description length criterion."""
    distinct, inverse = np.unique(values, return_inverse=True)
    counts = np.column_stack(
        [np.bincount(inverse[kind], minlength=len(distinct)) for kind in (labels, ~labels)]
    )
    cuts, pending = [], [(0, len(distinct))]
    while pending:
        start, stop = pending.pop()
        if at := _best_cut(counts[start:stop]):
            cuts.append(distinct[start + at - 1 : start + at + 1].mean())
            pending += [(start, start + at), (start + at, stop)]
    return np.sort(np.array(cuts, dtype=np.float64))


def _best_cut(counts: NDArray[np.int64]) -> int | None:
    """Tell how many of the [values, classes] rows go to the left, if a cut is worth its description."""
    if len(counts) < 2:
        return None
    whole, left = counts.sum(axis=0), counts.cumsum(axis=0)[:-1]
    right, total = whole - left, whole.sum()
    remaining = (left.sum(axis=1) * _entropy(left) + right.sum(axis=1) * _entropy(right)) / total
    at = int(remaining.argmin())
    parent, first, second = (np.count_nonzero(part) * _entropy(part) for part in (whole, left[at], right[at]))
    cost = math.log2(total - 1) + math.log2(3 ** np.count_nonzero(whole) - 2) - (parent - first - second)
    return at + 1 if _entropy(whole) - remaining[at] > cost / total else None


def _entropy(counts: NDArray[np.int64]) -> Floats:
    shares = counts / counts.sum(axis=-1, keepdims=True)
    return -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1)
