"""The data folder: finding, downloading and reading splits, each once."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bench.core.documents import Example
from bench.core.errors import InputError, UnavailableError, unknown
from bench.data.cards import Card, Source, find_split_file
from bench.data.readers import read_examples
from bench.io import cache, files
from bench.text.languages import ENGLISH

COMPLETE = 0.95
"""A split with less than this share of the documents on its card is partial."""


class PendingDownloadError(UnavailableError):
    """A split that a real run would try to download."""


@dataclass(frozen=True)
class Split:
    name: str
    """As `inspec/test`."""
    examples: tuple[Example, ...]
    expected: int | None

    @cached_property
    def hash(self) -> str:
        return examples_digest(self.examples)

    @cached_property
    def commonest_id(self) -> tuple[str, int]:
        return Counter(example.document.id for example in self.examples).most_common(1)[0]

    @property
    def shortfall(self) -> str | None:
        return shortfall(self.name, len(self.examples), self.expected)


def examples_digest(examples: Iterable[Example]) -> str:
    """A hash of content alone, so that compressing or re-saving a file makes nothing stale."""
    return files.digest([_content(example) for example in examples])


def _content(example: Example) -> list[object]:
    document, language = example.document, [example.language] * (example.language != ENGLISH)
    return [document.id, *document.original, example.gold, example.stemmed, *language]


def shortfall(name: str, found: int, expected: int | None) -> str | None:
    """A description of a partial split, or None for a whole one."""
    partial = expected is not None and found < COMPLETE * expected
    return f"{name} has {found:,} of {expected:,} documents" if partial else None


class DatasetLoader:
    def __init__(self, data_dir: str | Path | None = None, *, download: bool = True) -> None:
        folder = data_dir or os.environ.get("BENCH_DATA_DIR") or cache.default_root() / "data"
        self.folder = Path(folder).expanduser().absolute()
        if self.folder.is_file():
            raise InputError(f"The data folder {self.folder} is a file. A single file goes in --datasets.")
        self.downloads = download
        self._splits: dict[tuple[str, str], Split] = {}
        self._missing: dict[tuple[str, str], UnavailableError] = {}

    def local_path(self, card: Card, split: str) -> Path | None:
        return _source(card, split).path or find_split_file(self.folder / card.name, split)

    def path(self, card: Card, split: str) -> Path:
        """The split's file, downloaded if need be. A download that failed is not tried twice."""
        if found := self.local_path(card, split):
            return found
        if (card.name, split) not in self._missing:
            try:
                return self._fetch(card, split)
            except UnavailableError as error:
                self._missing[card.name, split] = error
        raise self._missing[card.name, split]

    def split(self, card: Card, split: str) -> Split:
        path = self.path(card, split)
        if (card.name, split) not in self._splits:
            examples = tuple(read_examples(path, card))
            if not examples:
                raise InputError(f"{path} has no documents.")
            self._splits[card.name, split] = Split(
                f"{card.name}/{split}", examples, _source(card, split).documents
            )
        return self._splits[card.name, split]

    def test(self, card: Card) -> Split:
        """The test split, whose ids have to be distinct because predictions are joined on them."""
        split = self.split(card, "test")
        identifier, count = split.commonest_id
        if count > 1:
            raise InputError(
                f"{self.path(card, 'test')} has {count} documents with the id {identifier!r}. "
                "Give each its own, or name another column with --columns id=NAME."
            )
        return split

    def pending(self) -> list[str]:
        """The splits that were asked for and would have been downloaded."""
        return [
            "/".join(name) for name, why in self._missing.items() if isinstance(why, PendingDownloadError)
        ]

    def _fetch(self, card: Card, split: str) -> Path:
        source, name = _source(card, split), f"{card.name}/{split}"
        target = self.folder / card.name / f"{split}.jsonl"
        if source.url is None:
            raise UnavailableError(f"{name} is not in the data folder", f"Put it at {target}.")
        remedy = f"Save {source.url} as {target}."
        if not _writable(target):
            raise UnavailableError(
                f"{name} is not in the data folder, which is read-only",
                f"{remedy} Or name a folder that can take downloads with --data-dir.",
            )
        if not self.downloads:
            raise PendingDownloadError(
                f"{name} has not been downloaded", f"Run: bench data fetch {card.name}"
            )
        from bench.io.download import DownloadError, TransientError, download

        def validate(path: Path) -> None:
            try:
                found = sum(1 for _ in read_examples(path, card))
            except InputError as error:
                raise TransientError("what arrived is not a file of documents") from error
            if short := shortfall("what arrived", found, source.documents or 1):
                raise TransientError(short)

        try:
            download(
                source.url,
                target,
                git_blob=source.git_blob,
                sha256=source.sha256,
                commit=source.commit,
                validate=validate,
            )
        except DownloadError as error:
            raise UnavailableError(f"{name} could not be downloaded: {error}", remedy) from error
        return target


def _source(card: Card, split: str) -> Source:
    for name, source in card.splits.items():
        if name == split:
            return source
    raise unknown(f"split of {card.name}", split, card.splits)


def _writable(path: Path) -> bool:
    # os.access lets root write anywhere, but a folder without write bits is meant to stay as it is.
    folder = next(parent for parent in path.parents if parent.exists())
    return os.access(folder, os.W_OK) and bool(folder.stat().st_mode & 0o222)
