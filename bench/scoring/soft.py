"""Precision, recall and F1 with partial credit, after KPEval (Wu, Yin and Chang, 2024)."""

import numpy as np

from bench.scoring.matches import Floats
from bench.scoring.metric import Metric, harmonic_mean, ratio
from bench.scoring.tally import Cut, ScoredDocument


class SoftMetric(Metric):
    """A phrase earns 1 for a match, or else its best similarity to a phrase of the other side, at least 0.

    A subclass names its precision, recall and F1, in that order. F1 is taken for each document.
    """

    def similarities(self, document: ScoredDocument) -> Floats:
        """Give the [phrases, gold] similarities of a document that has some of each."""
        raise NotImplementedError

    def statistics(self, cut: Cut) -> Floats:
        earned = np.zeros((2, len(cut.gold)))
        for index, document in cut.documents():
            if document.keys and document.gold_keys:
                exact = [[key in forms for forms in document.gold_keys] for key in document.keys]
                credit = np.where(exact, 1.0, self.similarities(document).clip(0, 1))
                earned[:, index] = credit.max(axis=1).sum(), credit.max(axis=0).sum()
        precision, recall = ratio(earned[0], cut.divisor), ratio(earned[1], cut.gold)
        return (precision, recall, harmonic_mean(precision, recall))[self.names.index(self.measure)]
