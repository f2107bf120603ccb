"""Showing and clearing what the cache keeps."""

from dataclasses import dataclass
from pathlib import Path

from bench.core.errors import InputError, unknown
from bench.io import files
from bench.io.cache import Cache, lock

DATA, ANSWERS = "data", "answers"
"""These are cleared only when named: users put datasets of their own there, and answers may be paid for."""
_ENTRY = "[0-9a-f]" * 16


@dataclass(frozen=True)
class Usage:
    """What one folder of the cache holds, or what was cleared from it."""

    kind: str
    entries: int
    bytes: int


def usage(cache: Cache) -> list[Usage]:
    """List the kinds of entry, the largest first."""
    found = [_usage(kind, paths) for kind, paths in _contents(cache).items()]
    return sorted(found, key=lambda own: -own.bytes)


def clear(cache: Cache, kinds: list[str]) -> list[Usage]:
    """Remove the entries of these kinds, or else of all but data and answers, unless a run is making them."""
    contents = _contents(cache)
    for kind in kinds:
        if kind not in contents:
            raise unknown("kind of cache entry", kind, contents)
    if DATA in kinds and (cache.root / DATA).is_symlink():
        raise InputError(f"{cache.root / DATA} is a link to a folder outside the cache. Clear that yourself.")
    cleared = []
    for kind in kinds or [kind for kind in contents if kind not in (DATA, ANSWERS)]:
        sizes = {path: _size(path) for path in contents[kind]}
        removed = [path for path in sizes if remove_unless_in_use(path)]
        cleared.append(Usage(kind, _count(removed), sum(sizes[path] for path in removed)))
    return cleared


def remove_unless_in_use(path: Path) -> bool:
    """Remove a part of an entry unless another process holds the entry's lock, and say whether it did."""
    from filelock import Timeout

    entry = path.with_name(_entry_name(path))
    if not entry.with_suffix(".lock").exists():
        files.remove(path)
        return True
    try:
        with lock(entry, timeout=0):
            files.remove(path)
    except Timeout:
        return False
    return True


def _contents(cache: Cache) -> dict[str, list[Path]]:
    """Find what this program wrote, by its names: a user may keep other files in the cache's folder."""
    contents = {}
    for folder in sorted(filter(Path.is_dir, cache.root.glob("*"))):
        patterns = ["*"] if folder.name == DATA else [_ENTRY, f"{_ENTRY}.*", f"{files.TEMPORARY}*"]
        paths = {path for pattern in patterns for path in folder.glob(pattern) if path.suffix != ".lock"}
        if paths:
            contents[folder.name] = sorted(paths)
    return contents


def _usage(kind: str, paths: list[Path]) -> Usage:
    return Usage(kind, _count(paths), sum(map(_size, paths)))


def _count(paths: list[Path]) -> int:
    return len(set(map(_entry_name, paths)))


def _entry_name(path: Path) -> str:
    name = path.name.split("-", 2)[-1] if path.name.startswith(files.TEMPORARY) else path.name
    return name.partition(".")[0] or name


def _size(path: Path) -> int:
    members = path.rglob("*") if path.is_dir() and not path.is_symlink() else [path]
    return sum(member.lstat().st_size for member in members if member.is_file())
