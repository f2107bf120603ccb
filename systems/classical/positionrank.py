"""PositionRank (Florescu and Caragea, 2017)."""

import numpy as np
from pydantic import PositiveInt

from bench import Document

from ..common.candidates import Candidates, noun_phrases
from .pagerank import Floats, Ints
from .textrank import GraphSettings, TextRank


class PositionSettings(GraphSettings):
    longest: PositiveInt | None = 3
    """A noun phrase of more words is left out."""


class PositionRank(TextRank):
    """Noun phrases, ranked by a PageRank that favours early words (Florescu and Caragea)."""

    settings: PositionSettings = PositionSettings(candidates="noun-phrases", window=10, weighted=True)
    version = 1

    def candidates(self, doc: Document) -> Candidates:
        if self.settings.candidates == "noun-phrases":
            return noun_phrases(doc.text, self.settings.longest, self.added_stop_words)
        return super().candidates(doc)

    def jumps(self, nodes: Ints, size: int) -> Floats:
        """Restart at each word in proportion to the sum of its inverse positions."""
        positions = np.flatnonzero(nodes >= 0)
        sums = np.bincount(nodes[positions], 1 / (positions + 1), minlength=size)
        return sums / sums.sum()
