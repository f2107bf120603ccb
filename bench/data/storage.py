"""Where a split's file lies in the data folder, and downloading it to there."""

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from bench.core.errors import InputError, UnavailableError
from bench.data.cards import Card, Source
from bench.data.conversion import convert
from bench.data.formats import known_suffix
from bench.io import files
from bench.io.checksums import members_checksum, mismatch

_PLAIN_SUFFIXES = (".jsonl", ".jsonl.gz", ".jsonl.xz", ".jsonl.bz2", ".json")


class AbsentError(UnavailableError):
    """A split is not in the data folder and no run would download it, so its absence is no accident."""


class PendingDownloadError(UnavailableError):
    """A split is not in the data folder, and a run that is not a dry run would download it."""


class DataFolder:
    """The folder of local copies and downloads."""

    def __init__(self, path: Path, *, downloads: bool) -> None:
        self.path = path
        self.downloads = downloads
        self.pending: dict[Path, tuple[str, int | None]] = {}
        """The name and size of each download that a dry run has put off. A shared one counts once."""
        self._wanted: set[Path] = set()
        self._unreachable: dict[str, str] = {}

    def find(self, card: Card, split: str) -> Path | None:
        """Return the split's file if it is at hand, and is not a download from some other source."""
        source, target = card.source(split), self._target(card, split)
        if source.path:
            return source.path
        if card.origin and source.url and target.is_file():
            return target
        plain = _plain_file(self.path / card.name, split)
        if plain is None or source.url is None:
            return plain or (target if target.is_file() else None)
        if card.origin:
            # Any card of this name may have left the file, so only a checksum can vouch for it.
            pinned = source.sha256 or source.git_blob
            return plain if pinned and not mismatch(plain, source.git_blob, source.sha256) else None
        return None if _is_superseded(plain, source) else plain

    def fetch(self, card: Card, split: str, validate: Callable[[Path], None]) -> Path:
        """Download the split, or raise `UnavailableError` with the reason and a remedy."""
        source, name, target = card.source(split), f"{card.name}/{split}", self._target(card, split)
        if source.url is None:
            raise AbsentError(f"{name} is not in the data folder", f"Put it at {target}.")
        original = self._original(card, split)
        remedy = f"Save {source.url} as {original}."
        if not _writable(target):
            raise AbsentError(
                f"{name} is not in the data folder, which is read-only",
                f"{remedy} Or name a folder that can take downloads with --data-dir."
                if original == target
                else "Name a folder that can take downloads with --data-dir.",
            )
        if not self.downloads:
            shared = original != target and (original in self._wanted or original.exists())
            self.pending.setdefault(target, (name, 0 if shared else source.bytes))
            self._wanted.add(original)
            raise PendingDownloadError(
                f"{name} has not been downloaded", f"Run: bench data fetch {card.name}"
            )
        from bench.io.download import DownloadError, UnreachableError

        host = urlsplit(source.url).netloc
        try:
            if host in self._unreachable and not original.exists():
                raise UnreachableError(self._unreachable[host])
            if target.exists() and _is_superseded(target, source):
                target.unlink()
            _obtain(card, split, original, target, validate)
        except DownloadError as error:
            if isinstance(error, UnreachableError):
                self._unreachable[host] = str(error)
            raise UnavailableError(f"{name} could not be downloaded: {error}", remedy) from error
        if not card.origin:
            files.write_text(_receipt(target), f"{target.stat().st_size} {_source_key(source)}\n")
        return target

    def _target(self, card: Card, split: str) -> Path:
        if card.origin and card.source(split).url:
            return self._download(card, split)
        return self.path / card.name / f"{split}.jsonl"

    def _original(self, card: Card, split: str) -> Path:
        """Return where the split is kept as its host serves it."""
        return self._download(card, split) if card.is_converted(split) else self._target(card, split)

    def _download(self, card: Card, split: str) -> Path:
        """Name a download after its source, so that the splits of one archive share it."""
        source = card.source(split)
        assert source.url is not None
        return self.path / card.name / _source_key(source) / _file_name(source.url, source.format)


def _obtain(card: Card, split: str, original: Path, target: Path, validate: Callable[[Path], None]) -> None:
    """Download the split to `original`, and convert it to `target` if that is another file."""
    from bench.io.download import ContentError, Pins, download

    source, reading = card.source(split), card.source_reading(split)
    assert source.url is not None
    keywords = source.keywords and original.with_name(_file_name(source.keywords.url, None))

    def check_members(path: Path) -> None:
        try:
            found = source.members_sha256 and members_checksum(path, reading.members)
        except InputError as error:
            raise ContentError("what arrived is not the archive that the card describes") from error
        if found != source.members_sha256:
            raise ContentError(f"the checksum of its members is {found}, not {source.members_sha256}")

    def check(path: Path) -> None:
        check_members(path)
        if original == target:
            if keywords:  # The reader looks for the keywords beside the texts.
                shutil.copy(keywords, path.parent)
            validate(path)

    if original != target and original.exists():  # It may have been saved by hand.
        if fault := mismatch(original, source.git_blob, source.sha256):
            raise ContentError(fault)
        check_members(original)
    if source.keywords and keywords:
        download(source.keywords.url, keywords, Pins(sha256=source.keywords.sha256))
    download(source.url, original, Pins(source.git_blob, source.sha256, source.commit), check)
    if original != target:
        with files.atomic(target) as draft:
            convert(original, reading, draft)
            validate(draft)


def _source_key(source: Source) -> str:
    pins = [source.git_blob, source.sha256, source.commit, *filter(None, [source.members_sha256])]
    if source.keywords:
        pins += [source.keywords.url, source.keywords.sha256]
    return files.digest(source.url, *pins)[:10]


def _file_name(url: str, suffix: str | None) -> str:
    """Name a download so that its suffix says how to read it. JSON Lines is the default."""
    name = (
        re.sub(r"[^\w.-]+", "_", PurePosixPath(unquote(urlsplit(url).path)).name)[-80:].strip(".") or "data"
    )
    if suffix:
        ending = f".{suffix.lstrip('.')}"
        return name.removesuffix(ending) + ending
    return name if known_suffix(name) else f"{name}.jsonl"


def _plain_file(folder: Path, split: str) -> Path | None:
    found = [path for suffix in _PLAIN_SUFFIXES if (path := folder / f"{split}{suffix}").is_file()]
    if len(found) > 1:
        raise InputError(f"{folder} has both {found[0].name} and {found[1].name}. Remove one of them.")
    return found[0] if found else None


def _receipt(path: Path) -> Path:
    return path.with_name(f".{path.name}.source")


def _is_superseded(path: Path, source: Source) -> bool:
    """Tell whether we downloaded this very file, from a source that the card no longer names."""
    if not _receipt(path).is_file():
        return False
    size, _, key = _receipt(path).read_text().strip().partition(" ")
    return size == str(path.stat().st_size) and key != _source_key(source)


def _writable(path: Path) -> bool:
    # os.access lets root write anywhere, but a folder without write bits is meant to stay as it is.
    folder = next(parent for parent in path.parents if parent.exists())
    return os.access(folder, os.W_OK) and bool(folder.stat().st_mode & 0o222)
