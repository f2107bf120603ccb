"""Keeping in the cache what a long pass over a file has found."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bench.io import files
from bench.io.cache import Cache, lock


@contextmanager
def note(cache: Cache | None, kind: str, key: object) -> Iterator[dict[str, Any]]:
    """Yield what is known under `key`, and store what the block adds. Other processes wait meanwhile."""
    if cache is None:
        yield {}
        return
    entry = cache.path(kind, key)
    path = entry / "note.json"
    with lock(entry):
        try:
            stored = files.read_json(path)
            known = stored["known"] if stored["digest"] == files.digest(stored["known"]) else {}
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            known = {}  # A missing or damaged note only means that the pass is made again.
        size = len(known)
        yield known
        if len(known) > size:
            files.write_json(path, {"digest": files.digest(known), "known": known})
