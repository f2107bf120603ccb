"""Files that may be too large to hold: a large `train` split, or a user's unlabelled corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, overload

from pydantic import BaseModel

from bench import text
from bench.core import progress, wording
from bench.core.documents import Document, Example
from bench.core.errors import BenchError, InputError
from bench.data.notes import note
from bench.data.readers import BadRecord, read_documents, read_examples
from bench.data.reading import Reading
from bench.data.splits import COMPLETE, examples_digest, shortfall
from bench.io.cache import Cache

VERSION = 1
"""Raised when the same file is read as other documents, which makes the surveys in the cache stale."""
_LISTED = 10


class Survey(BaseModel, frozen=True):
    """What one pass over a large split finds."""

    hash: str
    documents: int
    bad_records: tuple[str, ...]
    """The location in the file of each record that was left out."""


def survey(name: str, path: Path, reading: Reading, cache: Cache) -> Survey:
    """Read a large split through, unless the cache has the answer for this very file."""
    with note(cache, "surveys", [cache.digest(path), reading.model_dump(), VERSION, text.VERSION]) as known:
        if not known:
            known.update(_survey(name, path, reading).model_dump())
    return Survey(**known)


def _survey(name: str, path: Path, reading: Reading) -> Survey:
    bad: list[BadRecord] = []
    documents = 0

    def counted() -> Iterator[Example]:
        nonlocal documents
        with progress.activity(f"checking {name}") as advance:
            for example in read_examples(path, reading, on_error=bad.append):
                documents += 1
                advance(1)
                yield example

    content = examples_digest(counted())
    if len(bad) > max(1, (1 - COMPLETE) * (documents + len(bad))):
        raise InputError(f"{path} has {len(bad):,} bad records, too many to leave out. The first: {bad[0]}")
    if not documents:
        raise InputError(f"{path} has no documents.")
    places = tuple(record.where.replace(str(path), "").lstrip("/,: ") for record in bad)
    return Survey(hash=content, documents=documents, bad_records=places)


def stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class Corpus:
    """Unlabelled text."""

    name: str
    path: Path
    hash: str
    stamp: tuple[int, int]

    def documents(self) -> Iterator[Document]:
        return read_documents(self._unchanged())

    def _unchanged(self) -> Path:
        # Copies of test documents are known by their positions, which an edit would move.
        if stamp(self.path) != self.stamp:
            raise BenchError(f"{self.name} was changed during the run. Start the run again.")
        return self.path


@dataclass(frozen=True)
class LargeSplit(Corpus):
    """A labelled split that is read from its file each time, and never held."""

    reading: Reading
    survey: Survey
    expected: int | None

    @property
    def examples(self) -> "StreamedExamples":
        return self.without(frozenset())

    @property
    def shortfall(self) -> str | None:
        return shortfall(self.name, self.survey.documents, self.expected)

    @property
    def skipped(self) -> str | None:
        """Describe the bad records that were left out, if there were any."""
        if not (bad := self.survey.bad_records):
            return None
        listed = ", ".join([*bad[:_LISTED], "..."] if len(bad) > _LISTED else bad)
        return f"{self.name}: {wording.counted(len(bad), 'bad record')} left out ({listed})"

    def read(self) -> Iterator[Example]:
        """Stream the examples, without the bad records that the survey lists."""
        return read_examples(self._unchanged(), self.reading, on_error=lambda _: None)

    def documents(self) -> Iterator[Document]:
        return (example.document for example in self.read())

    def without(self, dropped: frozenset[int]) -> "StreamedExamples":
        return StreamedExamples(self, dropped)


@dataclass(frozen=True)
class StreamedExamples(Sequence[Example]):
    """A large split without some of its documents. Iterating streams the file, and indexing loads it."""

    split: LargeSplit
    dropped: frozenset[int]

    def __len__(self) -> int:
        return self.split.survey.documents - len(self.dropped)

    def __iter__(self) -> Iterator[Example]:
        return (example for index, example in enumerate(self.split.read()) if index not in self.dropped)

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Example]: ...
    def __getitem__(self, index: int | slice) -> Example | Sequence[Example]:
        return self._loaded[index]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.split, self.dropped)

    @cached_property
    def _loaded(self) -> tuple[Example, ...]:
        return tuple(iter(self))
