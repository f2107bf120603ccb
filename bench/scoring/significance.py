"""Intervals and paired tests, by resampling documents and recomputing each metric's own aggregate."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bench.scoring.matches import Floats
from bench.scoring.metric import Measurement

RESAMPLES = 5_000
ALPHA = 0.05
_BLOCK = 1 << 22


class Estimate(NamedTuple):
    """A score, and what it becomes in each resample. Estimates from one `bootstrap` call are paired."""

    value: float
    resampled: Floats

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% percentile interval."""
        low, high = np.quantile(self.resampled, [ALPHA / 2, 1 - ALPHA / 2])
        return float(low), float(high)

    def minus(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.resampled - other.resampled)

    @property
    def p_value(self) -> float:
        """The two-sided p-value of a difference: how often resampling moves it by as much as its size."""
        extreme = np.abs(self.resampled - self.value) >= abs(self.value) - 1e-12
        return float(1 + extreme.sum()) / (1 + len(self.resampled))


def bootstrap(
    subjects: Sequence[Sequence[Measurement]], seed: int = 0, resamples: int = RESAMPLES
) -> list[Estimate]:
    """Estimate each subject's score, all on the same resamples of the same documents.

    A subject is the measurements of one system's seeds, whose scores are averaged.
    """
    terms = [measurement.terms for subject in subjects for measurement in subject]
    matrix = np.hstack(terms)
    rows = max(1, _BLOCK // len(matrix))
    blocks = (_draws(len(matrix), min(rows, resamples - at), seed, at) for at in range(0, resamples, rows))
    totals = [matrix.sum(axis=0, keepdims=True), *(draws.astype(np.float64) @ matrix for draws in blocks)]
    sums = iter(np.split(np.vstack(totals), np.cumsum([part.shape[1] for part in terms]), axis=1))
    means = (np.mean([each.of_sums(next(sums)) for each in subject], axis=0) for subject in subjects)
    return [Estimate(float(values[0]), values[1:]) for values in means]


@lru_cache(maxsize=64)
def _draws(documents: int, resamples: int, seed: int, block: int) -> NDArray[np.uint8]:
    """Count how often each resample draws each document. Every table of a report asks for the same."""
    drawn = np.random.default_rng([seed, block]).integers(
        documents, size=(resamples, documents), dtype=np.int32
    )
    counts = np.empty(drawn.shape, dtype=np.uint8)
    for resample, indices in enumerate(drawn):
        counts[resample] = np.bincount(indices, minlength=documents)
    return counts


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) adjusted p-values, in the order given."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1).tolist()
