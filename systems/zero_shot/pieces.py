"""Splitting a text into a pretrained model's word pieces, and into windows that the model can read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..common.candidates import Span

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Pieces:
    """A text's word pieces, without the model's special ones."""

    ids: list[int]
    characters: Indices
    """[pieces, 2]: where each piece starts and stops in the text."""

    def covering(self, spans: Sequence[Span] | Indices) -> tuple[Indices, Indices]:
        """Give the start and the stop of the pieces that overlap each span of characters."""
        wanted = np.asarray(spans, dtype=np.intp).reshape(-1, 2)
        starts = np.searchsorted(self.characters[:, 1], wanted[:, 0], side="right")
        return starts, np.maximum(starts, np.searchsorted(self.characters[:, 0], wanted[:, 1]))

    def windows(self, room: int) -> list[slice]:
        """Cut the pieces into the fewest equal windows of at most `room`."""
        count = math.ceil(len(self.ids) / room)
        edges = [len(self.ids) * index // count for index in range(count + 1)] if count else []
        return [slice(start, stop) for start, stop in pairwise(edges)]


class Splitter:
    """A model's tokeniser, which knows how many of a text's pieces fit in the model's `context`."""

    def __init__(self, tokenizer: Any, context: int) -> None:
        self._backend = tokenizer.backend_tokenizer
        self._backend.no_padding()
        self._backend.no_truncation()
        # A text that mentions "[SEP]" or "</s>" is only text.
        self._backend.encode_special_tokens = True
        sample = self._backend.encode("a")
        own = [at for at, special in enumerate(sample.special_tokens_mask) if not special]
        self.before: list[int] = sample.ids[: own[0]]
        self.after: list[int] = sample.ids[own[-1] + 1 :]
        self.room = context - len(self.before) - len(self.after)

    def split(self, passage: str) -> Pieces:
        encoding = self._backend.encode(passage, add_special_tokens=False)
        return Pieces(encoding.ids, np.array(encoding.offsets, dtype=np.intp).reshape(-1, 2))

    def ids(self, passages: Sequence[str]) -> list[list[int]]:
        """Split many short texts."""
        return [self._backend.encode(passage, add_special_tokens=False).ids for passage in passages]

    def wrap(self, ids: Sequence[int]) -> list[int]:
        """Put the model's special pieces around a window."""
        return [*self.before, *ids, *self.after]

    def characters_in_window(self, passage: str) -> int:
        """Count the characters at the start of a text that fit in the model's context."""
        pieces = self.split(passage)
        return len(passage) if len(pieces.ids) <= self.room else int(pieces.characters[self.room - 1, 1])


def sums(values: NDArray[Any], starts: Indices, stops: Indices) -> NDArray[np.float64]:
    """Sum `values[start:stop]` for each start and stop."""
    running = np.concatenate([[0.0], np.cumsum(values, dtype=np.float64)])
    return running[stops] - running[starts]
