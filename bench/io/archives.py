"""Folders and zip or tar archives as one kind of thing: named files, chosen by patterns.

Nothing in an archive is ever written to disk under its own name, so no name can lead outside a folder.
"""

import fnmatch
import os
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from bench.core.errors import InputError
from bench.io.streams import BLOCK, File, format_suffix, reading_errors, room_for, too_expanded
from bench.io.terminal import printable

ARCHIVES = (".zip", ".tar")
_LITTER = re.compile(r"(?:^|/)(?:\.|~\$|__MACOSX(?:/|$)|__pycache__(?:/|$))")
"""Hidden files, and what Office, macOS and Python leave beside a user's files."""


@dataclass(frozen=True)
class Listing:
    """The chosen files of a folder or an archive."""

    names: Sequence[str]
    """Their relative paths, with `/` between folders, in order."""
    file: Callable[[str], File]


def is_archive(path: Path) -> bool:
    return format_suffix(path) in ARCHIVES and not path.is_dir()


@contextmanager
def open_listing(path: Path, patterns: Sequence[str] = ()) -> Iterator[Listing]:
    """List a folder's or an archive's files. Those of an archive can be read until the block ends."""
    if path.is_dir():
        yield Listing(_choose(path, _walk(path), patterns), lambda name: File.at(path / name))
        return
    with ExitStack() as stack:
        with reading_errors(str(path)):
            members, open_member = (_open_zip if format_suffix(path) == ".zip" else _open_tar)(path, stack)
            room = room_for(path.stat().st_size)
        names = _choose(path, members, patterns)
        total = sum(members[name][1] for name in names)
        if total > room:
            raise too_expanded(str(path), room)

        def file(name: str) -> File:
            member, size = members[name]
            # Members that are themselves compressed share the archive's room.
            share = room * size // max(total, 1)
            label = printable(f"{path}/{name}")
            return File(PurePosixPath(name), label, lambda: open_member(member), lambda: share)

        yield Listing(names, file)


_Archive = tuple[Mapping[str, tuple[Any, int]], Callable[[Any], IO[bytes]]]
"""Each member and its size by its name, and a function that opens a member."""


def _open_zip(path: Path, stack: ExitStack) -> _Archive:
    @contextmanager
    def supported() -> Iterator[None]:
        try:
            yield
        except (RuntimeError, ValueError) as error:
            raise zipfile.BadZipFile(
                "it needs a password" if "encrypted" in str(error) else str(error)
            ) from None

    def open_member(member: zipfile.ZipInfo) -> IO[bytes]:
        with supported():
            return archive.open(member)

    with supported():
        archive = stack.enter_context(zipfile.ZipFile(path))
    members = {_tidy(m.filename): (m, m.file_size) for m in archive.infolist() if m.filename[-1:] != "/"}
    return members, open_member


def _open_tar(path: Path, stack: ExitStack) -> _Archive:
    file = File.at(path)
    if file.compressed:
        # Going back in a compressed stream means starting it again, so it is unpacked to a nameless file.
        content: IO[bytes] = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with file.open() as packed:
            shutil.copyfileobj(packed, content, BLOCK)
        content.seek(0)
    else:
        content = stack.enter_context(path.open("rb"))
    archive = stack.enter_context(tarfile.TarFile(fileobj=content))

    def open_member(member: tarfile.TarInfo) -> IO[bytes]:
        opened = archive.extractfile(member)
        assert opened is not None
        return opened

    return {_tidy(m.name): (m, m.size) for m in archive if m.isfile()}, open_member


def _tidy(name: str) -> str:
    return "/".join(part for part in name.replace("\\", "/").split("/") if part not in ("", ".", ".."))


def _walk(folder: Path) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        here = Path(parent)
        above = {place.resolve() for place in (here, *here.parents)}  # A link to one of these is a loop.
        folders[:] = [n for n in folders if not _LITTER.search(n) and (here / n).resolve() not in above]
        prefix = "" if here == folder else f"{here.relative_to(folder).as_posix()}/"
        yield from (prefix + name for name in names if (here / name).is_file())


def _choose(path: Path, names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    every = sorted(name for name in names if name and not _LITTER.search(name))
    if not patterns:
        return every
    wanted = _matcher([pattern for pattern in patterns if not pattern.startswith("!")] or ["*"])
    unwanted = _matcher([pattern[1:] for pattern in patterns if pattern.startswith("!")])
    chosen = [name for name in every if wanted(name) and not unwanted(name)]
    if not chosen:
        raise InputError(f"No file in {path} matches {' '.join(patterns)}. It holds {some_names(every)}.")
    return chosen


def _matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """Match names that end like a pattern or lie in a folder that does. A leading `/` means the top."""
    globs = [(p if p.startswith("/") else f"*/{p.removeprefix('./')}").rstrip("/") for p in patterns]
    expression = re.compile("|".join(fnmatch.translate(f"{glob}/*") for glob in globs) or "(?!)")
    return lambda name: bool(expression.match(f"/{name}/"))


def some_names(names: Sequence[str]) -> str:
    """Name the first few files, for a message."""
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return printable(", ".join(names[:5])) + more or "no files"
