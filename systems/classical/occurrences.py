"""What the frequency rankers need to know of a text's candidates, in a form that is small enough to keep."""

import hashlib
from array import array
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, Self

from ..common.candidates import Candidates

MOST_KEPT = 2_000_000
"""The most candidates that a process keeps. They take about 70 MB, and are those of 20,000 abstracts."""


class Occurrences(NamedTuple):
    """A packed copy of those attributes of `Candidates` that features are made from."""

    token_count: int
    lines: str
    """The candidates' keys, one to a line."""
    counts: Sequence[int]
    first: Sequence[int]
    last: Sequence[int]
    lengths: Sequence[int]

    @classmethod
    def of(cls, candidates: Candidates) -> Self:
        columns = candidates.counts, candidates.first, candidates.last, candidates.lengths
        return cls(candidates.token_count, "\n".join(candidates.keys), *(array("I", own) for own in columns))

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
