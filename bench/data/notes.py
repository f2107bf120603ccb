"""Keeping in the cache what a long pass over a file has found."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from bench.io import files
from bench.io.cache import Cache, lock


@contextmanager
def note(cache: Cache | None, kind: str, key: object) -> Iterator[dict[str, Any]]:
    """Yield what is known under `key`, and store what the block adds. Other processes wait meanwhile.

    A note that is missing, damaged or cannot be written only means that the pass is made again.
    """
    known: dict[str, Any] = {}
    if cache is None:
        yield known
        return
    entry = cache.path(kind, key)
    with ExitStack() as held:
        with suppress(OSError):
            held.enter_context(lock(entry))
        with suppress(OSError, ValueError, LookupError, TypeError):
            stored = files.read_json(entry / "note.json")
            if stored["digest"] == files.digest(stored["known"]):
                known = stored["known"]
        size = len(known)
        yield known
        if len(known) > size:
            with suppress(OSError):
                files.write_json(entry / "note.json", {"digest": files.digest(known), "known": known})
