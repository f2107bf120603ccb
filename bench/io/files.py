"""Writing files whole or not at all, and naming things by their content."""

import gzip
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from bench.core.errors import InputError

TEMPORARY = ".tmp-"
DAMAGED = ".damaged"


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a path to build a file or a new folder at; it becomes `target` only if the block ends well."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{TEMPORARY}{uuid.uuid4().hex[:12]}-{target.name}")
    try:
        yield draft
        for path in draft.rglob("*") if draft.is_dir() else [draft]:
            if path.is_file():
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
        draft.replace(target)
    finally:
        remove(draft)


def nearest_existing(path: Path) -> Path:
    return next(own for own in (path, *path.absolute().parents) if os.path.lexists(own))


def require_writable(folder: Path) -> None:
    """Refuse, before any work, a folder that could not be made or written to."""
    existing = nearest_existing(folder)
    if not existing.is_dir():
        raise InputError(f"{existing} is not a folder, so nothing can be written to {folder}.")
    if not os.access(existing, os.W_OK):
        raise InputError(f"{existing} is read-only, so nothing can be written to {folder}.")


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there. A link is deleted, and not followed."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def set_aside(path: Path) -> None:
    """Rename a damaged file or folder, so that it is no longer read but can still be looked at."""
    aside = path.with_name(path.name + DAMAGED)
    remove(aside)
    with suppress(FileNotFoundError):
        path.replace(aside)


def write_text(path: Path, content: str) -> None:
    """Write UTF-8 atomically, gzipped if the name says so. Equal content gives equal bytes."""
    data = content.encode()
    with atomic(path) as draft:
        draft.write_bytes(gzip.compress(data, compresslevel=6, mtime=0) if path.suffix == ".gz" else data)


def read_bytes(path: Path) -> bytes:
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=None if path.suffix == ".gz" else 1) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(read_bytes(path))


def digest(*parts: object) -> str:
    """A short hash of JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def files_in(folder: Path) -> Iterator[Path]:
    """Yield all the files below a folder, following each link once."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders.sort()
        yield from filter(Path.is_file, (Path(parent, name) for name in sorted(names)))


def path_digest(path: Path, of_member: Callable[[Path], str] | None = None) -> str:
    """A short hash of a file's bytes, or of all the files in a folder, each hashed by `of_member`."""
    if path.is_dir():
        return digest(
            {file.relative_to(path).as_posix(): (of_member or path_digest)(file) for file in files_in(path)}
        )
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
