"""A domain's shared training material, with all of the domain's test documents removed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from bench.core.documents import Document, Example
from bench.core.errors import UnavailableError
from bench.core.training import Division, LearnsFrom
from bench.data import leakage
from bench.data.cards import Card, bundled_cards
from bench.data.copies import Copies, find_copies
from bench.data.folds import learning_splits
from bench.data.loader import DatasetLoader
from bench.data.splits import Split, divide
from bench.data.storage import AbsentError, PendingDownloadError
from bench.data.streams import Corpus, LargeSplit, stamp
from bench.io import files
from bench.io.cache import Cache


@dataclass(frozen=True)
class Domain:
    """Implements `bench.core.training.DomainText`."""

    splits: tuple[Split, ...]
    streams: tuple[Corpus, ...] = ()
    """The large splits and the unlabelled corpora, which are read from their files each time."""
    held_out: tuple[Split, ...] = ()
    lacking: tuple[str, ...] = ()
    """The names of the domain's learning and test splits that a read-only data folder does not have."""
    cache: Cache | None = None

    @cached_property
    def fingerprint(self) -> str:
        sources = [source.hash for source in self._sources]
        return files.digest(sources, sorted({split.hash for split in self.held_out}), leakage.VERSION)

    def documents(self) -> Iterator[Document]:
        for source, copies in zip(self._sources, self._copies, strict=True):
            yield from (doc for index, doc in enumerate(source.documents()) if index not in copies.dropped)

    def divided(self, seed: int, most: int | None = None) -> Division:
        kept: list[Example] = []
        held: list[Example] = []
        for split, copies in zip(self.splits, self._copies, strict=False):
            for part, indices in zip((kept, held), divide(range(len(split.examples)), seed), strict=True):
                part += (split.examples[index] for index in indices if index not in copies.dropped)
        held.sort(key=lambda example: files.digest(example.document.text))
        selection = Split("selection", tuple(held[:most]), None)
        pooled = Split("pooled", (*kept, *held[len(selection.examples) :]), None)

        def train() -> Iterator[Example]:
            sources: Sequence[Split | LargeSplit] = [*self._large] or [pooled]
            unwanted = (selection, *self.held_out) if self._large else (selection,)
            for source, copies in zip(sources, find_copies(sources, unwanted, self.cache), strict=True):
                yield from source.without(copies.dropped)

        return Division(train, selection.examples)

    def census(self) -> dict[str, Any]:
        """Describe the material, for a cell's record."""
        kept = Counter[str]()  # Two corpora can have one file name.
        for source, copies in zip(self._sources, self._copies, strict=True):
            kept[source.name] += copies.documents - len(copies.dropped)
        labelled: list[Split | LargeSplit] = [*self.splits, *self._large]
        return {
            "sources": dict(kept),
            "removed": sum(len(copies.dropped) for copies in self._copies),
            "held_out": [split.name for split in self.held_out],
            "partial": [split.shortfall for split in labelled if split.shortfall],
            "large_split": bool(self._large),
            "lacking": list(self.lacking),
            "skipped": [split.skipped for split in self._large if split.skipped],
        }

    @property
    def _large(self) -> list[LargeSplit]:
        return [stream for stream in self.streams if isinstance(stream, LargeSplit)]

    @property
    def _sources(self) -> list[Split | Corpus]:
        return [*self.splits, *self.streams]

    @cached_property
    def _copies(self) -> list[Copies]:
        return find_copies(self._sources, self.held_out, self.cache)


class DomainParts(NamedTuple):
    """The splits that make up a card's domain."""

    tests: list[tuple[Card, str]]
    learning: list[tuple[Card, str]]
    large: list[Card]


def domain_name(card: Card) -> str:
    """Return the name by which `--corpus` adds text. A name alone never makes a dataset join a domain."""
    return card.teacher.domain or card.teacher.name


def load_domain(
    loader: DatasetLoader, card: Card, corpora: Sequence[Path], *, large: bool | str
) -> Domain | None:
    """Load the card's whole domain, whichever datasets were asked for, or return None if it has nothing.

    `large` is `LearnsFrom.large_domain`. It raises `UnavailableError` if a large split cannot be had, or if
    any download fails. Other splits that the data folder simply lacks are left out, and listed.
    """

    def make() -> Domain | None:
        parts = domain_parts(card, large=large)
        for other in card.withheld():
            loader.split(other, "test")
        held_out, no_tests = _available(loader, parts.tests)
        splits, no_splits = _available(loader, parts.learning)
        by_content = {loader.cache.digest(path): path for path in corpora}
        streams = (
            *map(loader.large_split, parts.large),
            *(Corpus(path.name, path, digest, stamp(path)) for digest, path in sorted(by_content.items())),
        )
        if not splits and not streams:
            return None
        domain = Domain(tuple(splits), streams, tuple(held_out), (*no_splits, *no_tests), loader.cache)
        # The datasets of a domain get one object, so that its copies are looked up and sent only once.
        names = (*(split.name for split in (*splits, *held_out)), *(stream.name for stream in streams))
        return loader.once(("domain", domain.fingerprint, names, domain.lacking), lambda: domain)

    return loader.once(("domain of", card.key, tuple(corpora), large), make)


def note_downloads(loader: DatasetLoader, card: Card, learns_from: LearnsFrom | None) -> None:
    """In a dry run, add all that a system needs on this dataset to `loader.pending()`."""
    wanted = [(card, "test")]
    if card.validates:
        wanted += [(other, "test") for other in card.validates.withheld()]
    if learns_from and (learns_from.dataset or card.name in learns_from.afterwards):
        wanted += learning_splits(card, learns_from.large_splits)
    if learns_from and learns_from.domain_use:
        parts = domain_parts(card, large=learns_from.large_domain)
        wanted += [*parts.tests, *parts.learning, *((owner, "train") for owner in parts.large)]
    for owner, split in wanted:
        with suppress(PendingDownloadError, AbsentError):
            loader.path(owner, split)


def domain_parts(card: Card, *, large: bool | str) -> DomainParts:
    """List the splits of the card's domain, without loading any."""
    teacher = card.teacher
    bundled = [
        other for other in bundled_cards().values() if teacher.domain and other.domain == teacher.domain
    ]
    members = [other for other in bundled if not other.group]
    if teacher not in members:
        members.append(teacher)
    learning = [split for member in (*members, card) if (split := member.learning_split())]
    # Withholding a whole group lets its datasets share one pretrained model.
    peers = [other for other in bundled if card.group and other.group == card.group]
    # A cross-validated dataset that lends its documents is learnt from, and so is not withheld.
    tests = [(other, "test") for other in (*members, *peers) if (other, "test") != card.learning_split()]
    return DomainParts(
        [*tests, *((other, "test") for other in card.withheld())],
        learning,
        [
            member
            for member in members
            if member.is_large("train")
            and (not member.stands_in_for if large is True else member.name == large)
        ],
    )


def _available(loader: DatasetLoader, wanted: list[tuple[Card, str]]) -> tuple[list[Split], list[str]]:
    try:
        return loader.available(wanted)
    except PendingDownloadError:
        raise
    except UnavailableError as error:
        alternative = "Or make the data folder read-only, to learn from only what it holds."
        raise UnavailableError(error.reason, f"{error.remedy} {alternative}") from error
