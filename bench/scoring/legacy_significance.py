"""Intervals and paired tests, by resampling documents and recomputing the protocol's own aggregate."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bench.core.errors import InputError
from bench.scoring.legacy import Floats, Tally, aggregate, parse_cutoffs

RESAMPLES = 5_000
ALPHA = 0.05
_MEASURES = ("P", "R", "F1")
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
        """Two-sided, for a difference being zero: how often resampling moves it by as much as its size."""
        extreme = np.abs(self.resampled - self.value) >= abs(self.value) - 1e-12
        return float(1 + extreme.sum()) / (1 + len(self.resampled))


def parse_metric(metric: str) -> tuple[str, str]:
    measure, at, cutoff = metric.upper().partition("@")
    if measure not in _MEASURES or not at:
        raise InputError(f"A metric is P, R or F1 at a cut-off, such as F1@10, not {metric!r}.")
    return measure, parse_cutoffs([cutoff])[0]


def bootstrap(
    subjects: Sequence[tuple[Sequence[Tally], str]], seed: int = 0, resamples: int = RESAMPLES
) -> list[Estimate]:
    """An estimate for each pair of tallies and a metric, all on the same resamples of the same documents.

    Several tallies are the seeds of one system, whose scores are averaged.
    """
    terms = [tally.statistics(parse_metric(metric)[1]) for tallies, metric in subjects for tally in tallies]
    matrix = np.hstack(terms)
    rows = max(1, _BLOCK // len(matrix))
    blocks = (_draws(len(matrix), min(rows, resamples - at), seed, at) for at in range(0, resamples, rows))
    totals = [matrix.sum(axis=0, keepdims=True), *(draws.astype(np.float64) @ matrix for draws in blocks)]
    sums = iter(np.split(np.vstack(totals), len(terms), axis=1))
    estimates = []
    for tallies, metric in subjects:
        measure = _MEASURES.index(parse_metric(metric)[0])
        values = np.mean([aggregate(next(sums), tally.protocol)[measure] for tally in tallies], axis=0)
        estimates.append(Estimate(float(values[0]), values[1:]))
    return estimates


@lru_cache(maxsize=64)
def _draws(documents: int, resamples: int, seed: int, block: int) -> NDArray[np.uint8]:
    """[resamples, documents]: how often each is drawn. Every table of a report asks for the same ones."""
    drawn = np.random.default_rng([seed, block]).integers(documents, size=(resamples, documents))
    drawn += documents * np.arange(resamples)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.uint8)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) adjusted p-values, in the order given."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1).tolist()
