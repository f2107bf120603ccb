"""Document frequencies of candidate phrases, for the systems that weight by TF×IDF."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import median_high
from typing import Self

from bench.io import files

_FILE = "frequencies.json.gz"


@dataclass(frozen=True)
class Frequencies:
    documents: int
    counts: dict[str, int]

    @classmethod
    def count(cls, corpus: Iterable[Iterable[str]], most: int | None = None) -> Self:
        """Count the documents that have each key, in one pass.

        Whenever there are more than `most` keys, the rarer half is forgotten. A forgotten key weighs as much
        as an unseen one, which is little more than a rare one's due.
        """
        counts: Counter[str] = Counter()
        documents = 0
        for keys in corpus:
            counts.update(keys)
            documents += 1
            if most and len(counts) > most:
                median = median_high(counts.values())
                counts = Counter({key: count for key, count in counts.items() if count > median})
        return cls(documents, counts)

    def tfidf(self, keys: Iterable[str], counts: Iterable[int], *, counted: bool = False) -> list[float]:
        """Give count × log2((N + 1) / (df + 1)). A document that was `counted` is first taken out."""
        smoothing, frequency = 1 - counted, self.counts.get
        total = self.documents + smoothing
        return [
            count * math.log2(total / (frequency(key, 0) + smoothing))
            for key, count in zip(keys, counts, strict=True)
        ]

    def save(self, folder: Path) -> None:
        files.write_json(folder / _FILE, {"documents": self.documents, "counts": self.counts})

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**files.read_json(folder / _FILE))
