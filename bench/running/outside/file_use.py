"""Sorting the files that a system touches into its inputs, its outputs, and those that do not matter."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from importlib.util import source_from_cache
from itertools import islice
from pathlib import Path
from typing import Any

from bench.core.locations import owner
from bench.core.secrets import is_secret_file
from bench.io import files
from bench.running.outside import callers
from bench.running.outside.ledger import Ledger

_NEVER_INPUTS = ("/proc/", "/sys/", "/dev/")
_OF_THE_MACHINE = ("/etc/", "/lib", "/usr/lib", "/usr/local/lib", "/usr/share/", "/usr/bin/", "/var/cache/")
"""Libraries read these for fonts, certificates and the like. They count only if a user's code opens them."""
_CACHE_ENTRY = re.compile(rf"[\\/][^\\/]+[\\/](?:[0-9a-f]{{16}}|{re.escape(files.TEMPORARY)})")
_MOST_WORDS = 3
"""A missing path with more words than this is taken for text."""
_MOST_MARKS = 100
_MOST_FILES = 1_000
"""A folder with more files than this is not hashed merely because the code names it."""


class FileUse:
    def __init__(self, ledger: Ledger, system: str, untraced: Callable[[str], None]) -> None:
        self.skipped: list[str] = []
        self.changed: str | None = None
        """An input that was read again after someone else had changed it."""
        self._ledger, self._inputs, self._system, self._untraced = ledger, ledger.inputs, system, untraced
        self._stamps: dict[str, object] = {}
        self._outputs: set[str] = set()
        self._databases: set[str] = set()
        self._names: dict[str, set[str]] = {}
        """The names of each absolute path, which has two if it was also given as a relative one."""
        self._explained: set[str] = set()
        """The folders in which Python was seen to work, so that naming them needs no other explanation."""

    def open(self, given: object, _: object, flags: int) -> None:
        access = flags & (os.O_WRONLY | os.O_RDWR)
        if access != os.O_WRONLY and not flags & (os.O_TRUNC | os.O_EXCL):
            self.read(given)
        if access:
            self.write(given)

    def read(self, given: Any) -> None:
        if isinstance(given, str) and given.endswith(".pyc") and "__pycache__" in given:
            with suppress(ValueError):
                given = source_from_cache(given)
        if not (name := self._name(given)) or callers.is_training_data():
            return
        path, key = Path(os.fsdecode(given)), f"file:{name}"
        if is_secret_file(path) or path.is_dir():
            return
        status = path.stat() if os.access(path, os.R_OK) else None
        stamp = status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if name not in self._stamps and self._writer(given) == self._system:
            self._stamps[name] = stamp
            self.write(given)
            self._untraced(f"reads and rewrites {path.name}")
        elif name not in self._stamps:
            self._ledger.record_once(key)
            # A model's configuration is read by Python, and its weights beside it often by compiled code.
            if path.name != "config.json" and not callers.is_library():
                self._explain(given)
        elif self._stamps[name] != stamp and key not in self._databases:
            self.changed = self.changed or self._inputs.changed({key: self._ledger.values[key]})
        self._stamps[name] = stamp

    def write(self, given: Any) -> None:
        if not self._name(given):
            return
        path, by_user = _absolute(given), callers.is_user()
        self._outputs.add(path)
        self._explain(given)
        for name in self._names[path]:
            self._ledger.drop(f"exists:{name}")
            if self._ledger.drop(f"file:{name}") and name in self._stamps and by_user:
                self._untraced(f"reads and rewrites {Path(path).name}")
        with suppress(OSError):  # Without the note, a later run may only compute again needlessly.
            if by_user and len(self._outputs) < _MOST_MARKS and self._writer(given) != self._system:
                files.write_text(self._inputs.cache.path("outputs", path), self._system)

    def mention(self, given: str) -> None:
        """Count a file or a small folder that the code names, unless it is known to be something else."""
        path, name = Path(_absolute(given)), self._name(given)
        if not name or self._writer(given) or is_secret_file(path):
            return
        if path.is_file():
            self._ledger.record_once(f"file:{name}")
        elif str(path) not in self._explained and not self._holds_the_run(path) and _is_small(path):
            self._ledger.record_once(f"tree:{name}")

    def connect(self, given: Any) -> None:
        path = os.fsdecode(given).removeprefix("file:").partition("?")[0]
        if path not in ("", ":memory:") and (name := self._name(path)):
            self._databases.add(f"file:{name}")
            self.read(path)

    def settle(self) -> None:
        """Take a database that has changed for an output, since its writing cannot be seen."""
        for key in self._databases & self._ledger.values.keys():
            if self._inputs.value(key) != self._ledger.values[key]:
                self._ledger.drop(key)
                self._outputs |= {path for path, names in self._names.items() if key[len("file:") :] in names}
                self._untraced(f"reads and rewrites {key.rpartition('/')[2]}")

    def make_folder(self, given: Any) -> None:
        if callers.is_user() and (name := self._name(given)):
            self._ledger.drop(f"exists:{name}")
            self._explain(Path(os.fsdecode(given), "member"))
        if self._name(given) and not os.path.lexists(given):
            self.skipped.append(_absolute(given))

    def list_folder(self, given: object) -> None:
        if (
            callers.is_user()
            and not callers.is_glob()
            and (name := self._name("." if given is None else given))
        ):
            self._ledger.record_once(f"folder:{name}")

    def match(self, folder: Any, pattern: Any) -> None:
        if callers.is_user() and (name := self._name(Path(os.fsdecode(folder), os.fsdecode(pattern)))):
            self._ledger.record_once(f"glob:{name}")

    def probe(self, given: Any) -> None:
        if callers.is_user() and (name := self._name(given)) and self._writer(given) != self._system:
            self._ledger.record(f"exists:{name}", self._inputs.value(f"exists:{name}"))

    def _explain(self, given: Any) -> None:
        for folder in set(map(str, Path(_absolute(given)).parents)) - self._explained:
            self._explained.add(folder)
            for name in self._names.get(folder, ()):
                self._ledger.drop(f"tree:{name}")

    def _holds_the_run(self, folder: Path) -> bool:
        places = [self._inputs.working_folder, self._inputs.system_folder, self._inputs.cache.root]
        return (folder / "cells").is_dir() or any(own.is_relative_to(folder) for own in places if own)

    def _writer(self, given: object) -> str | None:
        """Identify the system that was last seen to write a file, by a note in the cache."""
        note = self._inputs.cache.path("outputs", _absolute(given))
        return note.read_text() if os.access(note, os.R_OK) else None

    def _name(self, given: object) -> str | None:
        """Name a path, or return None if it cannot be an input."""
        if not isinstance(given, str | bytes | os.PathLike) or "\0" in (spelled := os.fsdecode(given)):
            return None
        path, cache = _absolute(spelled), str(self._inputs.cache.root)
        if owner(path + os.sep) != "user" or path.startswith(_NEVER_INPUTS) or "__pycache__" in path:
            return None
        if path in self._outputs or any(path == own or path.startswith(own + os.sep) for own in self.skipped):
            return None
        if path.startswith(cache) and _CACHE_ENTRY.match(path, len(cache)):
            return None
        if path.startswith(_OF_THE_MACHINE) and not callers.is_user():
            return None
        # Some systems try whether their text is the name of a file, and no text may be stored.
        if len(spelled.split()) > _MOST_WORDS and not os.path.lexists(path):
            return None
        name = self._inputs.name(spelled)
        self._names.setdefault(path, set()).add(name)
        return name


def _is_small(folder: Path) -> bool:
    return next(islice(files.files_in(folder), _MOST_FILES, None), None) is None


def _absolute(given: Any) -> str:
    return os.path.abspath(os.fsdecode(given))  # noqa: PTH100 (a link is to be followed anew on each check)
