"""Document frequencies of candidate phrases, for the systems that weight by TF×IDF."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import PositiveInt

from bench import Settings
from bench.io import files

from .candidates import Candidates

_FILE = "frequencies.json.gz"


class NgramSettings(Settings):
    n: PositiveInt = 3
    """The most words in a candidate."""


@dataclass(frozen=True)
class Frequencies:
    documents: int
    counts: dict[str, int]

    @classmethod
    def count(cls, corpus: Iterable[Candidates]) -> Self:
        counts: Counter[str] = Counter()
        documents = 0
        for candidates in corpus:
            counts.update(candidates.by_key.keys())
            documents += 1
        return cls(documents, counts)

    def tfidf(self, candidates: Candidates, *, counted: bool = False) -> list[float]:
        """count × log2((N + 1) / (df + 1)). A document that was `counted` is taken out, to look unseen."""
        smoothing, frequency = 1 - counted, self.counts.get
        total = self.documents + smoothing
        return [
            len(spans) * math.log2(total / (frequency(key, 0) + smoothing))
            for key, spans in candidates.by_key.items()
        ]

    def save(self, folder: Path) -> None:
        files.write_json(folder / _FILE, {"documents": self.documents, "counts": self.counts})

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**files.read_json(folder / _FILE))
