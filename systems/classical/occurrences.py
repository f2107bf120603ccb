"""What the frequency rankers need to know of a text's candidates, in a form that is small enough to keep."""

import hashlib
from array import array
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, Self

from ..common.candidates import Candidates

MOST_KEPT = 2_000_000
"""The most candidates that a process keeps. They take about 70 MB, and are those of 20,000 abstracts."""


class Occurrences(NamedTuple):
    """A text's number of tokens, and columns with a value for each of its candidates."""

    tokens: int
    lines: str
    """The candidates' keys, one to a line."""
    counts: Sequence[int]
    first: Sequence[int]
    last: Sequence[int]
    """The tokens at which the first and the last occurrence start."""
    lengths: Sequence[int]

    @classmethod
    def of(cls, candidates: Candidates) -> Self:
        places = candidates.by_key.values()
        return cls(
            len(candidates.tokens),
            "\n".join(candidates.by_key),
            array("I", map(len, places)),
            array("I", [spans[0][0] for spans in places]),
            array("I", [spans[-1][0] for spans in places]),
            array("I", candidates.lengths),
        )

    @property
    def keys(self) -> list[str]:
        return self.lines.splitlines()


class Kept:
    """The occurrences in training texts, which each pass and each fold of cross-validation reads again."""

    def __init__(self) -> None:
        self._found: dict[Hashable, Occurrences] = {}
        self._size = 0

    def get(self, selector: Hashable, parts: Sequence[str], select: Callable[[], Candidates]) -> Occurrences:
        """Look up the text that has these `parts`. `selector` is all else that `select` depends on."""
        key = (selector, *(hashlib.sha256(part.encode(errors="surrogatepass")).digest() for part in parts))
        if (found := self._found.get(key)) is None:
            found = Occurrences.of(select())
            if self._size > MOST_KEPT:
                self._found, self._size = {}, 0
            self._found[key] = found
            self._size += 1 + len(found.counts)
        return found
