"""Large values that many tasks share. Each is written once, and read only by a task that needs it."""

import pickle
import uuid
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from bench.io import files
from bench.io.cache import Cache, lock
from bench.io.housekeeping import remove_unless_in_use

T = TypeVar("T")
PARCELS = "running"


@dataclass(frozen=True)
class Parcel(Generic[T]):
    """A value, or the file that holds it."""

    content: Any
    path: Path | None = None

    @cached_property
    def value(self) -> T:
        return pickle.loads(self.path.read_bytes()) if self.path else self.content


class Parcels:
    """One run's parcels. They lie in the cache, which the workers of a cluster can see too."""

    def __init__(self, cache: Cache, cleanup: ExitStack) -> None:
        self._cache, self._cleanup = cache, cleanup
        self._written: dict[Hashable, Parcel[Any]] = {}

    def put(self, key: Hashable, value: T) -> Parcel[T]:
        """Write a value, unless one with the same key has been written."""
        if key not in self._written:
            path = self._folder / str(len(self._written))
            path.write_bytes(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
            self._written[key] = Parcel(None, path)
        return self._written[key]

    @cached_property
    def _folder(self) -> Path:
        folder = self._cache.path(PARCELS, uuid.uuid4().hex)
        for abandoned in filter(Path.is_dir, folder.parent.glob("*")):
            remove_unless_in_use(abandoned)
        self._cleanup.callback(folder.with_suffix(".lock").unlink, missing_ok=True)
        self._cleanup.enter_context(lock(folder))
        folder.mkdir(mode=0o700)
        self._cleanup.callback(files.remove, folder)
        return folder


@contextmanager
def open_parcels(cache: Cache) -> Iterator[Parcels]:
    with ExitStack() as cleanup:
        yield Parcels(cache, cleanup)
