"""A split that is held in memory, its content hash, and its division by seed."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from bench.core.documents import Document, Example
from bench.io import files
from bench.text.languages import ENGLISH

COMPLETE = 0.95
"""A split with less than this share of the documents on its card is partial."""
SELECTION = 0.2


@dataclass(frozen=True)
class Split:
    name: str
    """The dataset and the split, as in `inspec/test`."""
    examples: tuple[Example, ...]
    expected: int | None
    """The number of documents on its card."""

    @cached_property
    def hash(self) -> str:
        return examples_digest(self.examples)

    @cached_property
    def commonest_id(self) -> tuple[str, int]:
        return Counter(example.document.id for example in self.examples).most_common(1)[0]

    @property
    def shortfall(self) -> str | None:
        return shortfall(self.name, len(self.examples), self.expected)

    def documents(self) -> Iterator[Document]:
        return (example.document for example in self.examples)

    def without(self, dropped: frozenset[int]) -> tuple[Example, ...]:
        return tuple(example for index, example in enumerate(self.examples) if index not in dropped)


def examples_digest(examples: Iterable[Example]) -> str:
    """Hash the content alone, so that compressing or re-saving a file makes nothing stale.

    Stored results name this hash. It equals `files.digest` of the list of contents, which is never built.
    """
    running, separator = hashlib.sha256(b"[["), ""
    for example in examples:
        content = [example.document.id, *example.document.original, example.gold, example.stemmed]
        if example.language != ENGLISH:
            content.append(example.language)
        running.update((separator + json.dumps(content)).encode())
        separator = ", "
    running.update(b"]]")
    return running.hexdigest()[:16]


def shortfall(name: str, found: int, expected: int | None) -> str | None:
    """Describe a partial split, or return None for a whole one."""
    partial = expected is not None and found < COMPLETE * expected
    return f"{name} has {found:,} of {expected:,} documents" if partial else None


def divide(
    indices: Sequence[int], seed: int, share: float = SELECTION, purpose: str = "selection"
) -> tuple[list[int], list[int]]:
    """Return the indices to train on, and the `share` of them that is held out."""
    order = shuffled(indices, seed, purpose)
    held = max(1, round(len(order) * share)) if len(order) > 1 else 0
    return sorted(order[held:]), sorted(order[:held])


def shuffled(indices: Sequence[int], seed: int, purpose: str) -> list[int]:
    # Ordering by a hash, unlike a random generator, is the same in every version of every library.
    return sorted(indices, key=lambda index: files.digest(purpose, seed, index))
