"""The cache of trained models and other shared work. It lives outside any results folder."""

import logging
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from bench.io import files

if TYPE_CHECKING:
    from filelock import BaseFileLock

log = logging.getLogger("bench")
_REMEMBERED_BYTES = 1 << 24
"""The hash of a file of this size or more is remembered."""
_SETTLED_SECONDS = 2
"""A file that is newer than this could change again without a change of its time stamp."""


def default_root() -> Path:
    folder = os.environ.get("BENCH_CACHE_DIR") or user_cache_path("keyphrase-bench")
    return Path(folder).expanduser().absolute()


@dataclass(frozen=True)
class Cache:
    root: Path

    def path(self, kind: str, key: object) -> Path:
        """Where an entry is, or will be. `key` is any JSON value that covers all the entry depends on."""
        return self.root / kind / files.digest(key)

    def get(self, kind: str, key: object, build: Callable[[Path, Path], object]) -> Path:
        """Return the entry's folder, which `build(folder, scratch)` makes unless it is there and intact.

        One process builds while any others wait. `scratch` survives a kill, so that the next attempt
        can resume from it, and is removed once the entry is whole.
        """
        entry = self.path(kind, key)
        if _is_intact(entry):
            return entry
        with lock(entry):
            if _is_intact(entry):
                return entry
            if entry.exists():
                log.warning("%s is damaged. It is set aside and made again.", entry)
                files.set_aside(entry)
            scratch = entry.with_suffix(".scratch")
            scratch.mkdir(exist_ok=True)
            for abandoned in entry.parent.glob(f"{files.TEMPORARY}*-{entry.name}"):
                shutil.rmtree(abandoned)
            with files.atomic(entry) as draft:
                draft.mkdir()
                build(draft, scratch)
                files.write_json(entry.with_suffix(".sums"), _sums(draft))
            shutil.rmtree(scratch)
        return entry

    def discard(self, kind: str, key: object) -> None:
        """Remove an entry, if it is there."""
        entry = self.path(kind, key)
        if entry.exists():
            with lock(entry):
                files.remove(entry)
                entry.with_suffix(".sums").unlink(missing_ok=True)

    def digest(self, path: Path) -> str:
        """Give `files.path_digest(path)`, without reading again a large file that has not been touched."""
        if path.is_dir():
            return files.path_digest(path, self.digest)
        status = path.stat()
        if status.st_size < _REMEMBERED_BYTES or time.time() - status.st_ctime < _SETTLED_SECONDS:
            return files.path_digest(path)
        identity = [
            str(path.resolve()),
            status.st_ino,
            status.st_size,
            status.st_mtime_ns,
            status.st_ctime_ns,
        ]
        memo = self.path("hashes", identity)
        with suppress(OSError, ValueError):
            return str(files.read_json(memo))
        found = files.path_digest(path)
        with suppress(OSError):  # A cache that cannot be written to only costs time.
            files.write_json(memo, found)
        return found


def lock(entry: Path, timeout: float = -1) -> "BaseFileLock":
    """The lock that a process holds while it works on an entry or its scratch folder."""
    from filelock import FileLock

    entry.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(entry.with_suffix(".lock"), timeout=timeout)


def _sums(folder: Path) -> dict[str, tuple[int, int, str]]:
    found = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: (*_stamp(path), files.path_digest(path)) for name, path in found.items()}


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _is_intact(entry: Path) -> bool:
    """Tell whether an entry's files are as they were built. Those of release 0.1.0 have no sums to check."""
    sums = entry.with_suffix(".sums")
    try:
        listed = files.read_json(sums) if sums.exists() else {}
        return entry.is_dir() and all(
            _stamp(entry / name) == (size, changed) or files.path_digest(entry / name) == digest
            for name, (size, changed, digest) in listed.items()
        )
    except (OSError, ValueError):
        return False
