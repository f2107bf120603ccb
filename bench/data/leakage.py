"""Recognising a test document in training material, in any transcription."""

import math
from collections import Counter
from collections.abc import Iterable

import regex

from bench import text
from bench.core.documents import Document

VERSION = 1
"""Raised when other documents are recognised, which makes all that was learnt stale."""

_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+")
_LENGTH = 6
_SAMPLES = 24
_SHARE = 0.5


class HeldOut:
    """A set of documents that no training may see.

    A document is one of them if it has the same title, ignoring case, spaces and punctuation, or holds half
    of the six-word sequences sampled evenly from one of their texts. Sequences are kept as Python's hashes,
    so the object is good only in the process that made it.
    """

    def __init__(self, documents: Iterable[Document]) -> None:
        self._exact: dict[str, list[int]] = {}
        self._samples: list[tuple[int, ...]] = []
        for index, document in enumerate(documents):
            title, body = _words(document.title), _words(document.body)
            for spelling in _spellings(title, body):
                self._exact.setdefault(spelling, []).append(index)
            starts = range(0, len(body) - _LENGTH + 1, max(_LENGTH, len(body) // _SAMPLES))
            self._samples.append(tuple({hash(tuple(body[at : at + _LENGTH])) for at in starts}))
        # A copy has to hold one of a document's rarer samples, so only those are indexed. A copyright
        # line that all documents share then makes none of them a suspect.
        uses = Counter(sample for samples in self._samples for sample in samples)
        self._owners: dict[int, list[int]] = {}
        for index, samples in enumerate(self._samples):
            for sample in sorted(samples, key=uses.__getitem__)[
                : max(0, len(samples) - _needed(samples) + 1)
            ]:
                self._owners.setdefault(sample, []).append(index)

    def matches(self, document: Document) -> set[int]:
        """The indices of the held-out documents that this one is a copy of."""
        title, body = _words(document.title), _words(document.body)
        words = title + body
        sequences = set(map(hash, zip(*(words[offset:] for offset in range(_LENGTH)), strict=False)))
        suspects = {owner for sample in self._owners.keys() & sequences for owner in self._owners[sample]}
        same = {index for spelling in _spellings(title, body) for index in self._exact.get(spelling, ())}
        return same | {
            i
            for i in suspects - same
            if len(sequences.intersection(self._samples[i])) >= _needed(self._samples[i])
        }

    def __contains__(self, document: Document) -> bool:
        return bool(self.matches(document))


def _needed(samples: tuple[int, ...]) -> int:
    return max(2, math.ceil(_SHARE * len(samples)))


def _words(passage: str) -> list[str]:
    return _WORD.findall(text.normalise(passage))


def _spellings(title: list[str], body: list[str]) -> set[str]:
    # A text too short to sample is known by its whole spelling.
    parts = [title, title + body] if len(body) < 4 * _LENGTH else [title]
    return {"".join(part) for part in parts} - {""}
