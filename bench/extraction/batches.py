"""The work on one batch of documents, in which a fault on one document costs only that one."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from bench import text
from bench.core.documents import Document, Keyphrase
from bench.core.errors import InputError, UnavailableError
from bench.core.secrets import secrets_of
from bench.core.system import System
from bench.data.readers import BadRecord
from bench.extraction.inputs import Item
from bench.extraction.rows import Extraction, Phrase
from bench.running import faults

Batch = list[Item | BadRecord]

_MOST_DOCUMENTS = 128
_MOST_CHARACTERS = 2_000_000
_SECONDS = 0.2
"""A batch should take about this long: enough to be worth sending, and little to lose."""
_CHARACTERS_PER_TIMEOUT = 100_000


def characters(item: Item | BadRecord) -> int:
    return sum(map(len, item.document.original)) if isinstance(item, Item) else 0


class Batches:
    """Cuts a stream into batches, whose size follows the system's speed unless it asks for full ones."""

    def __init__(self, items: Iterable[Item | BadRecord], *, full: bool) -> None:
        self._items, self._full = iter(items), full
        self._size = _MOST_DOCUMENTS if full else 1

    def __iter__(self) -> Iterator[Batch]:
        return self

    def __next__(self) -> Batch:
        batch, length = [], 0
        for item in self._items:
            batch.append(item)
            length += characters(item)
            if len(batch) >= self._size or length >= _MOST_CHARACTERS:
                break
        if not batch:
            raise StopIteration
        return batch

    def took(self, documents: int, seconds: float) -> None:
        if not self._full:
            fitting = int(_SECONDS * documents / max(seconds, 1e-6))
            self._size = max(1, min(fitting, 2 * self._size, _MOST_DOCUMENTS))


class Work(Protocol):
    """What is done to each document of a batch, in this process or in a worker."""

    def __call__(self, system: System, batch: Batch, timeout: float | None) -> list[Any]:
        """Return a result for each item."""

    def failed(self, item: Item | BadRecord, error: str) -> Any:
        """Return the result for an item on which a worker died."""


@dataclass(frozen=True)
class Extract:
    k: int | None
    offsets: bool

    def __call__(self, system: System, batch: Batch, timeout: float | None) -> list[Extraction]:
        items, together = [item for item in batch if isinstance(item, Item)], None
        if system.works_in_batches and len(items) > 1:
            with suppress(faults.Overdue), _deadline(timeout, items):
                together = self._attempt(system, items)
        rows = iter(together if isinstance(together, list) else self._one_by_one(system, items, timeout))
        return [next(rows) if isinstance(item, Item) else self.failed(item, "") for item in batch]

    def failed(self, item: Item | BadRecord, error: str) -> Extraction:
        if isinstance(item, BadRecord):
            return Extraction(item.id, error=str(item))
        return Extraction(item.document.id, error=error)

    def _one_by_one(self, system: System, items: Sequence[Item], timeout: float | None) -> list[Extraction]:
        """Setting a deadline takes as long as a quick system's document, so documents share one.

        A document has failed only if it passes a deadline that it had to itself.
        """
        rows: list[Extraction] = []
        while (first := len(rows)) < len(items):
            try:
                with _deadline(timeout, items[first : first + 1]):
                    for item in items[first:]:
                        own = self._attempt(system, [item])
                        rows.append(self.failed(item, own) if isinstance(own, str) else own[0])
            except faults.Overdue as error:
                if len(rows) == first:
                    rows.append(self.failed(items[first], faults.describe(error, ())))
        return rows

    def _attempt(self, system: System, items: Sequence[Item]) -> list[Extraction] | str:
        """Return the items' rows, or a description of the error."""
        try:
            found = system.extract_batch([item.document for item in items], self.k)
            return [
                Extraction(item.document.id, self._placed(phrases, item, system.language))
                for item, phrases in zip(items, found, strict=True)
            ]
        except UnavailableError:
            raise
        except (Exception, SystemExit) as error:
            if isinstance(error, InputError) and error.args == system.untrained().args:
                raise
            return faults.describe(error, secrets_of(system.settings))

    def _placed(self, found: Sequence[Keyphrase], item: Item, language: str) -> tuple[Phrase, ...]:
        phrases = [Phrase(str(phrase.text), float(phrase.score)) for phrase in found]
        for field, passage in item.passages if self.offsets else ():
            if passage and (unplaced := [at for at, phrase in enumerate(phrases) if not phrase.field]):
                spans = text.locate([phrases[at].text for at in unplaced], passage, language)
                for at, span in zip(unplaced, spans, strict=True):
                    if span:
                        phrases[at] = Phrase(*phrases[at][:2], field, *span)
        return tuple(phrases)


@runtime_checkable
class LearnsInParts(Protocol):
    """A system whose `fit_text` is `fit_prepared(map(prepare_text, documents))`, so that workers can help."""

    def prepare_text(self, doc: Document) -> Any: ...

    def fit_prepared(self, prepared: Iterable[Any]) -> None: ...


@dataclass(frozen=True)
class Prepare:
    """Prepares documents for learning. One that fails is None here, and is reported when it is extracted."""

    def __call__(self, system: System, batch: Batch, timeout: float | None) -> list[Any]:
        assert isinstance(system, LearnsInParts)
        prepared = []
        for item in batch:
            try:
                prepared.append(system.prepare_text(item.document) if isinstance(item, Item) else None)
            except InputError:
                prepared.append(None)
        return prepared

    def failed(self, item: Item | BadRecord, error: str) -> None:
        return None


def _deadline(timeout: float | None, items: Sequence[Item]) -> AbstractContextManager[None]:
    length = sum(map(characters, items))
    return faults.deadline(timeout and timeout * (1 + length / _CHARACTERS_PER_TIMEOUT), "no answer")
