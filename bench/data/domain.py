"""A domain's shared training material, with all of the domain's test documents removed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from bench.core.documents import Document, Example
from bench.core.errors import UnavailableError
from bench.core.training import Division
from bench.data import folds, leakage
from bench.data.cards import Card, bundled_cards
from bench.data.loader import DatasetLoader, Split, shortfall
from bench.data.readers import read_documents, read_examples
from bench.data.reading import Reading
from bench.io import files
from bench.io.cache import Cache


@dataclass(frozen=True)
class Stream:
    """A file that may be too large to hold: a `train` split, or a user's unlabelled corpus."""

    name: str
    path: Path
    hash: str
    card: Card | None = None


@dataclass(frozen=True)
class Domain:
    """Implements `bench.core.training.DomainText`."""

    splits: tuple[Split, ...]
    streams: tuple[Stream, ...] = ()
    held_out: tuple[Split, ...] = ()

    @cached_property
    def fingerprint(self) -> str:
        sources = [source.hash for source in self._sources]
        return files.digest(sources, sorted(split.hash for split in self.held_out), leakage.VERSION)

    def documents(self) -> Iterator[Document]:
        every = chain.from_iterable(map(_documents, self._sources))
        return (document for document in every if document not in self._tests)

    def divided(self, seed: int, most: int | None = None) -> Division:
        kept: list[Example] = []
        held: list[Example] = []
        for split in self.splits:
            parts = folds.divide(range(len(split.examples)), seed)
            for part, indices in zip((kept, held), parts, strict=True):
                part += (split.examples[i] for i in indices if split.examples[i].document not in self._tests)
        held.sort(key=lambda example: files.digest(example.document.text))
        selection = held[:most]
        selecting = leakage.HeldOut(example.document for example in selection)

        def train() -> Iterator[Example]:
            streamed = (e for s in self.streams if s.card for e in read_examples(s.path, s.card))
            large = (example for example in streamed if example.document not in self._tests)
            every = large if self._has_large_split else chain(kept, held[len(selection) :])
            return (example for example in every if example.document not in selecting)

        return Division(train, selection)

    def census(self, cache: Cache) -> dict[str, Any]:
        """What the material was, for a cell's record. It costs one pass, so it is cached."""

        def build(folder: Path, _: Path) -> None:
            counts = [[doc in self._tests for doc in _documents(source)] for source in self._sources]
            files.write_json(folder / "counts.json", [(len(leaks), sum(leaks)) for leaks in counts])

        counts = files.read_json(cache.get("census", self.fingerprint, build) / "counts.json")
        sources = list(zip(self._sources, counts, strict=True))
        short = (shortfall(source.name, found, _expected(source)) for source, (found, _) in sources)
        return {
            "sources": {source.name: found - removed for source, (found, removed) in sources},
            "removed": sum(removed for _, removed in counts),
            "held_out": [split.name for split in self.held_out],
            "partial": list(filter(None, short)),
            "large_split": self._has_large_split,
        }

    @property
    def _has_large_split(self) -> bool:
        return any(stream.card for stream in self.streams)

    @property
    def _sources(self) -> list[Split | Stream]:
        return [*self.splits, *self.streams]

    @cached_property
    def _tests(self) -> leakage.HeldOut:
        return leakage.HeldOut(e.document for split in self.held_out for e in split.examples)


def domain_name(card: Card) -> str:
    return card.domain or card.name


def load_domain(loader: DatasetLoader, card: Card, corpora: Sequence[Path], *, large: bool) -> Domain | None:
    """All of the card's domain that can be had, whichever datasets were asked for; None if nothing can.

    `large` adds the `train` splits that supervised systems do not otherwise learn from.
    """
    members = {c.name: c for c in bundled_cards().values() if c.domain == domain_name(card)} | {
        card.name: card
    }
    splits: dict[str, Split] = {}
    streams, held_out = [], []
    for member in members.values():
        with suppress(UnavailableError):
            held_out.append(loader.split(member, "test"))
        with suppress(UnavailableError):
            if learning := member.learning_split():
                split = loader.split(*learning)
                splits[split.name] = split
        with suppress(UnavailableError):
            if large and "train" in member.splits and member.learns_from != "train":
                path = loader.path(member, "train")
                streams.append(Stream(f"{member.name}/train", path, files.path_digest(path), member))
    by_content = {files.path_digest(path): path for path in corpora}
    streams += [Stream(path.name, path, digest) for digest, path in sorted(by_content.items())]
    return Domain(tuple(splits.values()), tuple(streams), tuple(held_out)) if splits or streams else None


def _documents(source: Split | Stream) -> Iterator[Document]:
    if isinstance(source, Split):
        return (example.document for example in source.examples)
    return read_documents(source.path, source.card or Reading())


def _expected(source: Split | Stream) -> int | None:
    if isinstance(source, Split):
        return source.expected
    return source.card.splits["train"].documents if source.card else None
