"""Recognising a test document in training material, in any transcription."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, NoReturn

import regex

from bench import text
from bench.core.documents import Document

VERSION = 3
"""Raised when other documents are recognised, which makes all that was learnt stale."""

_LENGTH = 6
_SAMPLES = 24
_SHARE = 0.5
_REVISED_SHARE, _REVISED_LEAST = 0.15, 3
"""How many of a text's own samples make a revision of it, such as a paper's retitled journal version."""
_ENOUGH_TEXTS = 20
"""Among fewer texts than this, a sample that only one of them has may still be boilerplate."""
_SHORT = 4 * _LENGTH
"""A text of fewer words is also known by its whole spelling."""
_LONG, _OPENING = 2_000, 300
"""A whole paper is also known by its opening, which holds its abstract, and by any title that it may have."""
_TITLE_WORDS = range(4, 30)
_MOST_MATCHES = 50

_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
_NOT_WORD = regex.compile(r"[^\p{L}\p{N}\p{M}]")
_ASCII_TO_SPACE = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))


class _Sampled(NamedTuple):
    """The word sequences sampled from a held-out document, and how many of them make a copy."""

    first: int
    samples: tuple[int, ...]
    needed: int


class HeldOut:
    """A set of documents that no training may see.

    A document is one of them if it has the same title, ignoring case, spaces and punctuation, or holds half
    of the six-word sequences sampled evenly from one of their texts. A smaller share is enough of those
    sequences that no other of the texts has. Documents with one title or one text share an entry, so that
    repeats cost neither time nor memory.
    """

    def __init__(self, documents: Iterable[Document]) -> None:
        self._spellings: dict[bytes, int] = {}
        texts: dict[tuple[int, ...], _Sampled] = {}
        for index, document in enumerate(documents):
            title, body = _words(document.title), _words(document.body)
            spellings, parts = _spellings(title, body), [body]
            if len(body) > _LONG:
                parts.append(body[:_OPENING])
                spellings += [b"".join((title + parts[1])[:words]) for words in _TITLE_WORDS]
            for spelling in spellings:
                self._spellings.setdefault(spelling, index)
            for part in parts:
                entry = _sample(index, part)
                texts.setdefault(entry.samples, entry)
        uses = Counter(sample for samples in texts for sample in samples)
        self.samples = frozenset(uses)
        # A copy has to hold one of a document's rarer samples, so only those are indexed. A copyright
        # line that all documents share then makes none of them a suspect.
        self._owners: dict[int, list[_Sampled]] = {}
        revisions = [_revision(entry, uses) for entry in texts.values() if len(texts) >= _ENOUGH_TEXTS]
        for entry in (*texts.values(), *revisions):
            rarest = sorted(entry.samples, key=uses.__getitem__)
            for sample in rarest[: max(0, len(rarest) - entry.needed + 1)]:
                self._owners.setdefault(sample, []).append(entry)

    def matches(self, document: Document) -> set[int]:
        """Return the indices of some of the documents that this is a copy of, the earliest among them."""
        return set(islice(self.originals(*_marks(document, self.samples)), _MOST_MATCHES))

    def originals(self, spellings: list[bytes], samples: frozenset[int]) -> Iterator[int]:
        """Yield the held-out documents that a document with these spellings and samples is a copy of."""
        yield from (self._spellings[spelling] for spelling in spellings if spelling in self._spellings)
        seen = set()
        for sample in samples:
            for entry in self._owners.get(sample, ()):
                if id(entry) not in seen:
                    seen.add(id(entry))
                    if len(samples.intersection(entry.samples)) >= entry.needed:
                        yield entry.first

    def __contains__(self, document: Document) -> bool:
        return next(self.originals(*_marks(document, self.samples)), None) is not None

    def __reduce__(self) -> NoReturn:
        raise TypeError("HeldOut holds Python's hashes, and would recognise nothing in another process.")


class Screened(NamedTuple):
    documents: int
    copies: list[list[int]]
    """For each held-out set, the indices of the documents that are copies of one of its own."""


def screen(documents: Iterable[Document], held_out: Sequence[HeldOut]) -> Screened:
    """Find the copies of several held-out sets in one pass over the documents."""
    every = frozenset[int]().union(*(held.samples for held in held_out))
    copies: list[list[int]] = [[] for _ in held_out]
    index = -1
    for index, document in enumerate(documents):
        marks = _marks(document, every)
        for held, found in zip(held_out, copies, strict=True):
            if next(held.originals(*marks), None) is not None:
                found.append(index)
    return Screened(index + 1, copies)


def count_duplicates(documents: Sequence[Document]) -> int:
    """Count the documents that are copies of another, leaving out the first of each kind."""
    own = HeldOut(documents)
    return len({max(at, other) for at, doc in enumerate(documents) for other in own.matches(doc) - {at}})


def _sample(index: int, words: list[bytes]) -> _Sampled:
    starts = range(0, len(words) - _LENGTH + 1, max(_LENGTH, len(words) // _SAMPLES))
    samples = tuple(dict.fromkeys(hash(tuple(words[at : at + _LENGTH])) for at in starts))
    least = min(2, len(samples)) if len(words) >= _SHORT else 2
    return _Sampled(index, samples, max(least, math.ceil(_SHARE * len(samples))))


def _revision(entry: _Sampled, uses: Counter[int]) -> _Sampled:
    own = tuple(sample for sample in entry.samples if uses[sample] == 1)
    return _Sampled(entry.first, own, max(_REVISED_LEAST, math.ceil(_REVISED_SHARE * len(entry.samples))))


def _marks(document: Document, samples: frozenset[int]) -> tuple[list[bytes], frozenset[int]]:
    """Return what a document is recognised by: its spellings, and those of the samples that it holds."""
    title, body = _words(document.title), _words(document.body)
    words = title + body
    sequences = zip(*(words[offset:] for offset in range(_LENGTH)), strict=False)
    return _spellings(title, body), samples.intersection(map(hash, sequences))


def _words(passage: str) -> list[bytes]:
    """Split into runs of letters, digits and marks. Bytes do this several times as fast as a pattern."""
    passage = text.normalise(passage)
    if not passage.isascii():
        passage = _BEYOND_ASCII.sub(lambda run: _spaced(run[0]), passage)
    return passage.encode().translate(_ASCII_TO_SPACE).split()


@lru_cache(maxsize=1 << 14)
def _spaced(run: str) -> str:
    return _NOT_WORD.sub(" ", run)


def _spellings(title: list[bytes], body: list[bytes]) -> list[bytes]:
    parts = [title, title + body] if len(body) < _SHORT else [title]
    return [b"".join(part) for part in parts if part]
