"""Finding, downloading and reading splits, each once."""

import logging
import os
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, cast

from bench.core.documents import Document, Example
from bench.core.errors import InputError, UnavailableError
from bench.data import streams
from bench.data.cards import Card
from bench.data.copies import find_copies
from bench.data.readers import read_examples
from bench.data.splits import SELECTION, Split, divide, shortfall
from bench.data.storage import AbsentError, DataFolder, PendingDownloadError
from bench.data.streams import LargeSplit
from bench.io.cache import Cache, default_root

__all__ = ["AbsentError", "DatasetLoader", "PendingDownloadError", "Split", "shortfall"]

T = TypeVar("T")
log = logging.getLogger("bench")


class DatasetLoader:
    """Gives cards their documents. With `download=False` it only notes what it would download."""

    def __init__(
        self, data_dir: str | Path | None = None, *, download: bool = True, cache: Cache | None = None
    ) -> None:
        folder = data_dir or os.environ.get("BENCH_DATA_DIR") or default_root() / "data"
        self.folder = Path(folder).expanduser().absolute()
        if self.folder.is_file():
            raise InputError(f"The data folder {self.folder} is a file. A single file goes in --datasets.")
        self.downloads = download
        self.cache = cache or Cache(default_root())
        self._storage = DataFolder(self.folder, downloads=download)
        self._made: dict[Hashable, Any] = {}

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return what `make` gave for this key before. What could not be had is not tried twice either."""
        if key not in self._made:
            try:
                self._made[key] = make()
            except UnavailableError as error:
                self._made[key] = error
        if isinstance(made := self._made[key], UnavailableError):
            raise made
        return cast("T", made)

    def local_path(self, card: Card, split: str) -> Path | None:
        """Return the file that holds the split, if it is at hand."""
        return self._storage.find(*_stored_as(card, split))

    def path(self, card: Card, split: str) -> Path:
        """Return the file that holds the split, downloaded if need be."""
        card, split = _stored_as(card, split)
        return self.once(
            ("path", _key(card, split)),
            lambda: (
                self._storage.find(card, split)
                or self._storage.fetch(card, split, lambda draft: self._validate(card, split, draft))
            ),
        )

    def examples(self, card: Card, split: str) -> Iterator[Example]:
        """Yield a split's examples, without holding them if the split is a large one."""
        if card.is_large(split):
            return self.large_split(card).read()
        return iter(self.split(card, split).examples)

    def split(self, card: Card, split: str) -> Split:
        return self.once(("split", _key(card, split)), lambda: self._read(card, split))

    def test(self, card: Card) -> Split:
        """Return the test split, whose ids have to be distinct because predictions are joined on them."""
        split = self.split(card, "test")
        identifier, count = split.commonest_id
        if count > 1:
            raise InputError(
                f"{self.path(card, 'test')} has {count} documents with the id {identifier!r}. "
                "Give each its own, or name another column with --columns id=NAME."
            )
        return split

    def large_split(self, card: Card) -> LargeSplit:
        """Return the card's large `train` split, whose bad records are left out and counted."""

        def make() -> LargeSplit:
            name, path, reading = f"{card.name}/train", self.path(card, "train"), card.reading("train")
            stamp, survey = streams.stamp(path), streams.survey(name, path, reading, self.cache)
            split = LargeSplit(
                name, path, survey.hash, stamp, reading, survey, card.source("train").documents
            )
            if split.skipped:
                log.warning("%s.", split.skipped)
            return split

        return self.once(("large", _key(card, "train")), make)

    def available(self, wanted: Iterable[tuple[Card, str]]) -> tuple[list[Split], list[str]]:
        """Return the distinct splits that can be had, and the names of those that the folder simply lacks.

        A download that fails is an error, so that no run learns from less data by accident.
        """
        found, lacking = [], []
        for card, split in {_key(*pair): pair for pair in wanted}.values():
            try:
                found.append(self.split(card, split))
            except AbsentError:
                lacking.append(f"{card.name}/{split}")
        return found, lacking

    def pending(self) -> dict[str, int | None]:
        """Return the splits that were asked for and would have been downloaded, with their sizes in bytes."""
        return dict(self._storage.pending.values())

    def _read(self, card: Card, split: str) -> Split:
        expected = card.source(split).documents
        if card.validates:
            return self._validation(card.name, card.validates)
        path = self.path(card, split)
        read = (
            self.examples(card, split) if card.is_large(split) else read_examples(path, card.reading(split))
        )
        if not (examples := tuple(read)):
            raise InputError(f"{path} has no documents.")
        return Split(f"{card.name}/{split}", examples, expected)

    def _validation(self, name: str, card: Card) -> Split:
        """Return a dataset's validation documents, without any that is a copy of a real test document."""
        whole = self.split(*card.validation_split())
        tests = [self.split(other, "test") for other in card.withheld()]
        (copies,) = find_copies([whole], tests, self.cache)
        everything = range(len(whole.examples))
        chosen = everything if card.selects_on else divide(everything, 0, purpose="validation")[1]
        kept = {index: whole.examples[index] for index in chosen if index not in copies.dropped}
        if not kept:
            raise InputError(
                f"{whole.name} has too few documents besides copies of test ones to validate on."
            )
        if whole.commonest_id[1] > 1:
            # Only test splits have to have distinct ids, so these are known by their positions.
            kept = {at: replace(e, document=_renamed(e, str(at))) for at, e in kept.items()}
        share = 1 if card.selects_on else SELECTION
        expected = round(whole.expected * share) if whole.expected and whole.shortfall else None
        return Split(name, tuple(kept.values()), expected)

    def _validate(self, card: Card, split: str, draft: Path) -> None:
        """Refuse a download that is not the split. What this reads of a large one is cached for later."""
        from bench.io.download import ContentError

        reading = card.reading(split)
        try:
            if card.is_large(split):
                found = streams.survey(f"{card.name}/{split}", draft, reading, self.cache).documents
            else:
                found = sum(1 for _ in read_examples(draft, reading))
        except InputError as error:
            fault = str(error).replace(f"{draft.parent}{os.sep}", "").rstrip(".")
            raise ContentError(f"what arrived is not a file of documents ({fault})") from error
        if short := shortfall("what arrived", found, card.source(split).documents or 1):
            raise ContentError(short)


def _renamed(example: Example, identifier: str) -> Document:
    return Document(identifier, *example.document.original)


def _stored_as(card: Card, split: str) -> tuple[Card, str]:
    card.source(split)
    return card.validates.validation_split() if card.validates else (card, split)


def _key(card: Card, split: str) -> tuple[str, str]:
    """Identify a split's documents, which do not depend on what the card is trained on."""
    return card.model_copy(update={"lender": None}).key if card.lender else card.key, split
