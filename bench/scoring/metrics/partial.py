"""Partial matches: credit for the stems that a phrase shares with a gold phrase."""

import numpy as np

from bench.scoring.matches import Floats
from bench.scoring.soft import SoftMetric
from bench.scoring.tally import ScoredDocument


class PartialMatch(SoftMetric):
    """Precision, recall and F1 with the Dice overlap of two phrases' stems as credit."""

    names = ("PartialP", "PartialR", "PartialF1")

    def similarities(self, document: ScoredDocument) -> Floats:
        phrases = [set(key.split()) for key in document.keys]
        gold = [[set(key.split()) for key in forms] for forms in document.gold_keys]
        return np.array([[max(_dice(stems, form) for form in forms) for forms in gold] for stems in phrases])


def _dice(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second))
