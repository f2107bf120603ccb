"""Precision, recall and F1 of exact matches, averaged as the protocol says."""

from statistics import median_low
from weakref import WeakKeyDictionary

import numpy as np

from bench.core.answers import DEPTH
from bench.scoring.matches import Floats, Integers
from bench.scoring.metric import Measurement, Metric, harmonic_mean, ratio
from bench.scoring.protocols import Protocol
from bench.scoring.tally import Cut, Tally, UnanswerableError

FOLDS = 5
_BEST_LENGTHS = WeakKeyDictionary[Tally, Integers]()
"""Each fold's length, which every table of a report asks for again."""


class PrecisionRecall(Metric):
    """Precision, recall and F1 at k, at M (all returned), at O (as many as the gold) or at T (tuned)."""

    names = ("P", "R", "F1")
    default_cutoff = None
    letter_cutoffs = ("M", "O", "T")

    def statistics(self, cut: Cut) -> Floats:
        return np.column_stack(_terms(cut))

    def aggregate(self, totals: Floats, documents: Floats, protocol: Protocol) -> Floats:
        return _averages(totals, documents, protocol)[self.names.index(self.measure)]

    def evaluate(self, tally: Tally) -> Measurement:
        if self.cutoff != "T":
            return super().evaluate(tally)
        lengths = _tuned_lengths(tally)
        cut = tally.cut_at(lengths, ranked=True)
        typical = median_low(lengths[tally.counted].tolist())
        return Measurement(self, cut, self.statistics(cut), reads_ranking=True, k=typical)


def _tuned_lengths(tally: Tally) -> Integers:
    """Cross-fit: cut each fold's documents at the length that has the best F1 on the other folds."""
    scored = np.flatnonzero(tally.counted)
    if len(scored) < 2:
        raise UnanswerableError("a length cannot be tuned on a single document")
    fold = np.arange(len(scored)) % FOLDS
    if tally not in _BEST_LENGTHS:
        _BEST_LENGTHS[tally] = _best_lengths(tally, fold)
    lengths = np.ones(len(tally.counted), dtype=np.int64)
    lengths[scored] = _BEST_LENGTHS[tally][fold]
    return lengths


def _best_lengths(tally: Tally, fold: Integers) -> Integers:
    """Choose a length for each fold, given the fold of each document that is scored."""
    deepest, folds = min(tally.matches.depth or DEPTH, DEPTH), min(FOLDS, len(fold))
    others = np.zeros((len(tally.counted), folds))
    others[tally.counted] = fold[:, None] != np.arange(folds)
    every_length = tally.cut_at(np.arange(1, deepest + 1)[:, None], ranked=True)
    totals = np.stack(np.broadcast_arrays(*(term @ others for term in _terms(every_length))), axis=-1)
    curves = _averages(totals, others.sum(axis=0), tally.protocol)[2]
    # Rounding makes the shortest of equally good lengths win on every machine.
    best = np.argmax(np.round(curves, 12), axis=0) + 1
    if deepest < DEPTH and deepest in best:
        raise UnanswerableError(f"its lists were cut at {deepest} phrases, where F1 was still rising")
    return best


def _terms(cut: Cut) -> list[Floats]:
    if cut.tally.protocol.average == "micro":
        return [counts.astype(np.float64) for counts in (cut.hits, cut.divisor, cut.gold)]
    precision, recall = ratio(cut.hits, cut.divisor), ratio(cut.hits, cut.gold)
    return [precision, recall, harmonic_mean(precision, recall)]


def _averages(totals: Floats, documents: Floats, protocol: Protocol) -> tuple[Floats, Floats, Floats]:
    first, second, third = np.moveaxis(totals, -1, 0)
    if protocol.average == "micro":
        precision, recall = ratio(first, second), ratio(first, third)
    else:
        precision, recall = ratio(first, documents), ratio(second, documents)
    f1 = ratio(third, documents) if protocol.average == "document-f1" else harmonic_mean(precision, recall)
    return precision, recall, f1
