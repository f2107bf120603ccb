"""Choosing the documents to prepare when training will read only a small part of its data."""

import heapq
import math
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self, TypeVar

T = TypeVar("T")
_SPARE = 2
"""Epochs draw their batches independently, so a sample is this many times what they read in all."""
_MOST_HELD_WORDS, _MOST_HELD_DOCUMENTS = 30_000_000, 100_000


@dataclass(frozen=True)
class Budget:
    """The most that training reads over all its epochs."""

    pieces: float = math.inf
    documents: float = math.inf
    document_words: int | None = None
    """The most words that it reads of one document."""

    @classmethod
    def of(cls, epochs: int, epoch_pieces: int | None, document_words: int | None) -> Self:
        return cls(epochs * (epoch_pieces or math.inf), document_words=document_words)

    @property
    def fits_in_memory(self) -> bool:
        """Whether a sample is small enough to hold. If not, a stream should be read whole instead."""
        return _SPARE * self.pieces <= _MOST_HELD_WORDS or _SPARE * self.documents <= _MOST_HELD_DOCUMENTS

    def sample(self, items: Iterable[T], text: Callable[[T], str], seed: int) -> list[T]:
        """Draw a uniform sample that covers the budget, in one pass, and return it in the original order.

        Data that is no larger than the sample comes back whole.
        """
        generator, words, threshold = random.Random(seed), 0, 0.0
        kept: list[tuple[float, int, int, T]] = []
        for index, item in enumerate(items):
            if (priority := generator.random()) < threshold:
                continue
            # A word is at least one piece, so counting words never gives too small a sample.
            size = len(text(item).split()[: self.document_words])
            heapq.heappush(kept, (priority, index, size, item))
            words += size
            while len(kept) > _SPARE * self.documents or words - kept[0][2] >= _SPARE * self.pieces:
                threshold, _, size, _ = heapq.heappop(kept)
                words -= size
        return [item for *_, item in sorted(kept, key=lambda entry: entry[1])]
