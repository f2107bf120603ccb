"""A reports folder may hold a user's own files, so only what an earlier report wrote is replaced or removed.

A manifest lists those files with their hashes. A file that was edited since then counts as the user's.
"""

import os
import shutil
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path

from bench.core.errors import InputError
from bench.io import cache, files
from bench.reporting.first_release import written_by_first_release

MANIFEST = ".bench-reports.json"
Manifest = dict[str, list[str]]
"""The hashes that a file may have, by its path in the folder. It has two while it is being replaced."""


def require_free(folder: Path, names: Collection[str]) -> Manifest:
    """Refuse a folder in which a report could not write these files, and return what in it is ours."""
    for needed in {folder, *((folder / name).parent for name in names)}:
        nearest = next(path for path in (needed, *needed.parents) if os.path.lexists(path))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise InputError(f"Reports cannot be written to {folder}: {nearest} is not a writable folder.")
    ours = _ours(folder, names)
    if clashes := [name for name in names if name not in ours and os.path.lexists(folder / name)]:
        ours |= _ours(folder, names)  # Another run may have been replacing them just then.
        clashes = [name for name in clashes if name not in ours and os.path.lexists(folder / name)]
    if clashes:
        raise InputError(
            f"Reports would replace files in {folder} that they did not write, or that were edited since: "
            f"{', '.join(clashes)}. Move those files, or choose another folder with --reports."
        )
    return ours


def publish(draft: Path, folder: Path, names: Collection[str]) -> None:
    """Move a finished report into its folder, and remove what is left there of an earlier one."""
    from filelock import FileLock

    written = (path for path in sorted(draft.rglob("*")) if path.is_file())
    new = {path.relative_to(draft).as_posix(): [files.path_digest(path)] for path in written}
    with ExitStack() as stack:
        with suppress(OSError):  # Without a cache to lock in, only runs that write at once can clash.
            lock = cache.Cache(cache.default_root()).path("reports", str(folder.resolve()))
            lock.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(lock.with_suffix(".lock")))
        old = require_free(folder, names)
        # If this is killed halfway, both the old files and the new ones are still known to be ours.
        files.write_json(
            folder / MANIFEST, {name: old.get(name, []) + new.get(name, []) for name in old | new}
        )
        for name in new:
            if old.get(name) != new[name]:
                with files.atomic(folder / name) as target:
                    shutil.copyfile(draft / name, target)
        for name in old.keys() - new.keys():
            (folder / name).unlink()
        for emptied in {(folder / name).parent for name in old.keys() - new.keys()} - {folder}:
            with suppress(OSError):  # It still holds something.
                emptied.rmdir()
        files.write_json(folder / MANIFEST, new)


def _ours(folder: Path, names: Collection[str]) -> Manifest:
    if not (folder / MANIFEST).exists():
        return {name: [files.path_digest(folder / name)] for name in written_by_first_release(folder, names)}
    try:
        listed = dict(files.read_json(folder / MANIFEST))
    except (OSError, ValueError, TypeError):
        return {}
    inside = (name for name in listed if (folder / name).resolve().is_relative_to(folder.resolve()))
    found = {name: files.path_digest(folder / name) for name in inside if (folder / name).is_file()}
    return {name: [digest] for name, digest in found.items() if digest in str(listed[name])}
