"""Measures of a ranking's order, as trec_eval defines them. Each is a mean over documents."""

from typing import ClassVar

import numpy as np

from bench.core.answers import DEPTH
from bench.scoring.matches import Floats
from bench.scoring.metric import Metric, ratio
from bench.scoring.tally import Cut


class _OfRanking(Metric):
    ranked = True
    default_cutoff: ClassVar[str | None] = str(DEPTH)
    letter_cutoffs = ()


class AveragePrecision(_OfRanking):
    """The sum of the precision at each hit, over the size of the gold."""

    names = ("MAP",)

    def statistics(self, cut: Cut) -> Floats:
        document, rank = cut.hit_places
        hits_so_far = np.arange(len(document)) - np.searchsorted(document, document) + 1
        return ratio(np.bincount(document, hits_so_far / (rank + 1), len(cut.gold)), cut.gold)


class ReciprocalRank(_OfRanking):
    """One over the rank of the first hit, or 0 if there is none."""

    names = ("MRR",)

    def statistics(self, cut: Cut) -> Floats:
        document, rank = cut.hit_places
        values = np.zeros(len(cut.gold))
        np.maximum.at(values, document, 1 / (rank + 1))
        return values


class DiscountedGain(_OfRanking):
    """Gains of 1 / log2(rank + 1), over those of a list that starts with min(k, gold) hits."""

    names = ("nDCG",)
    default_cutoff = None

    def statistics(self, cut: Cut) -> Floats:
        document, rank = cut.hit_places
        ideal_hits = np.minimum(cut.asked, cut.gold)
        ideal = np.concatenate([[0], np.cumsum(1 / np.log2(np.arange(ideal_hits.max()) + 2))])
        return ratio(np.bincount(document, 1 / np.log2(rank + 2), len(cut.gold)), ideal[ideal_hits])
