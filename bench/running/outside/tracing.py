"""Recording what an outside system reads, as a build tool does, through Python's audit hooks.

A tracer cannot be taken out again, so it is only ever started in a worker that ends with its task.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import source_from_cache
from pathlib import Path
from types import CodeType
from typing import Any

from bench.core import plugins
from bench.core.locations import module_owner, owner
from bench.core.secrets import is_secret, is_secret_file
from bench.io import files
from bench.running.outside import callers
from bench.running.outside.inputs import Inputs, changed_meanwhile, distributions_of, variable_value
from bench.running.outside.ledger import LOG, UNTRACED, Ledger
from bench.running.outside.mentions import code_objects, mentioned_files

_MOST_WORDS = 3
"""A missing path with more words than this is taken for text."""
_MOST_MARKS = 100
_NEVER_INPUTS = ("/proc/", "/sys/", "/dev/")
_OF_THE_MACHINE = ("/etc/", "/lib", "/usr/lib", "/usr/local/lib", "/usr/share/", "/usr/bin/", "/var/cache/")
"""Libraries read these for fonts, certificates and the like. They count only if a user's code opens them."""
_SET_FOR_WORKERS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PYTHONHASHSEED")


class Tracer:
    """Collects the value of each input at the moment when it is first read. The system's outputs are none."""

    def __init__(self, inputs: Inputs, *, vouched: bool) -> None:
        """A `vouched` system declares a version of its own, and so answers for what cannot be traced."""
        self.inputs = inputs
        self._changed: str | None = None
        """An input that was read again after someone else had changed it."""
        self._ledger = Ledger(inputs)
        self._vouched = vouched
        self._skipped = [str(inputs.cache.root)]
        self._stamps: dict[str, object] = {}
        self._outputs: set[str] = set()
        self._names: dict[str, set[str]] = {}
        """The names of each absolute path, which has two if it was also given as a relative one."""
        self._databases: set[str] = set()
        self._environment = dict(os.environ)
        self._preloaded = set(sys.modules)
        self._named_modules: set[str] = set()
        self._modules_seen: set[str] = set()
        self._local, self._lock = threading.local(), threading.RLock()

    def start(self) -> None:
        for path in plugins.pinned:
            self._read(path)
        handlers: dict[str, Callable[..., None]] = {
            "open": self._on_open,
            "exec": self.scan_code,
            "import": lambda _, file, *__: self._read(file),
            "ctypes.dlopen": lambda name: self._read(name if os.sep in str(name) else None),
            "sqlite3.connect": self._on_database,
            "os.mkdir": self._on_new_folder,
            "os.rename": lambda _, target, *__: self._write(target),
            "socket.connect": self._on_connection,
            **dict.fromkeys(("os.listdir", "os.scandir"), self._on_listing),
            **dict.fromkeys(
                ("subprocess.Popen", "os.system", "os.spawn", "os.posix_spawn"), self._on_program
            ),
            **dict.fromkeys(("os.fork", "os.exec"), self._on_program),
        }

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if handler := handlers.get(event):
                self._handle(handler, *arguments)

        sys.addaudithook(audit)
        # These have no audit events.
        self._watch(type(os.environ), "__getitem__", lambda _, name: self._on_variable(name))
        for holder, names in (
            (os.path, ("exists", "isfile", "isdir")),
            (Path, ("exists", "is_file", "is_dir")),
        ):
            for name in names:
                self._watch(holder, name, self._on_probe)

    def skip(self, paths: Iterable[Path]) -> None:
        """Leave out files and folders that the key covers already."""
        self._skipped += map(str, paths)

    def check_unchanged(self) -> None:
        """Refuse to go on with work that would mix two versions of a file."""
        if self._changed:
            raise changed_meanwhile(self._changed)

    def scan_code(self, code: CodeType, strings: Iterable[str] = ()) -> None:
        """Count the files that a user's code names, since a compiled library opens files unseen."""
        if owner(code.co_filename) == "user" and not code.co_filename.startswith("<string"):
            with self._paused():
                self._named_modules.update(name for own in code_objects(code) for name in own.co_names)
                for path in mentioned_files(code, strings):
                    if not self._output_mark(path).exists():
                        self._read(path, certain=False)

    def values(self) -> dict[str, str]:
        """Give all the inputs so far, with the packages that have been imported."""
        with self._paused(), self._lock:
            for name in sys.modules.keys() - self._modules_seen:
                self._modules_seen.add(name)
                self._note_module(name)
            for name in self._databases:
                if name in self._ledger.values and self.inputs.value(name) != self._ledger.values[name]:
                    self._drop(name, rewritten=True)
            return dict(sorted(self._ledger.values.items()))

    def adopt(self, log: Path) -> bool:
        """Take over the inputs of finished work if they are all unchanged, and say whether they are."""
        with self._paused(), self._lock:
            return self._ledger.adopt(log, unfinished=False)

    def resume_in(self, folder: Path) -> None:
        """Empty a folder of unfinished work unless its inputs are unchanged, and log this task's there."""
        self.values()
        with self._paused(), self._lock:
            if not self._ledger.adopt(folder / LOG, unfinished=True):
                for member in folder.iterdir():
                    files.remove(member)
            self._ledger.keep_log(folder / LOG)

    def as_log(self) -> str:
        self.values()
        return self._ledger.as_log()

    def _handle(self, handler: Callable[..., object], *arguments: Any) -> None:
        if not getattr(self._local, "paused", False):
            with self._paused(), self._lock:
                try:
                    handler(*arguments)
                except OSError:  # An error here would surface in the system's own call.
                    self._ledger.record(UNTRACED, "uses a file that cannot be examined")

    @contextmanager
    def _paused(self) -> Iterator[None]:
        """Keep the tracer's own reading out of the record."""
        before, self._local.paused = getattr(self._local, "paused", False), True
        try:
            yield
        finally:
            self._local.paused = before

    def _watch(self, holder: Any, name: str, handler: Callable[..., object]) -> None:
        original = getattr(holder, name)

        def watched(*arguments: Any, **keywords: Any) -> Any:
            if arguments:
                self._handle(handler, *arguments)
            return original(*arguments, **keywords)

        setattr(holder, name, watched)

    def _on_open(self, given: object, _: object, flags: int) -> None:
        access = flags & (os.O_WRONLY | os.O_RDWR)
        if access != os.O_WRONLY and not flags & (os.O_TRUNC | os.O_EXCL):
            self._read(given)
        if access:
            self._write(given)

    def _on_database(self, given: object) -> None:
        path = os.fsdecode(given).removeprefix("file:").partition("?")[0]  # type: ignore[arg-type]
        if path not in ("", ":memory:") and (name := self._name(path)):
            self._databases.add(f"file:{name}")
            self._read(path)

    def _on_new_folder(self, given: Any, *_: object) -> None:
        if not os.path.lexists(given) and (name := self._name(given)):
            self._skipped.append(os.path.abspath(os.fsdecode(given)))  # noqa: PTH100
            self._drop(f"exists:{name}")

    def _on_listing(self, given: object) -> None:
        if callers.is_user() and (name := self._name("." if given is None else given)):
            self._ledger.record_once(f"folder:{name}")

    def _on_probe(self, given: object) -> None:
        if callers.is_user() and (name := self._name(given)):
            self._ledger.record(f"exists:{name}", self.inputs.value(f"exists:{name}"))

    def _on_variable(self, given: str | bytes) -> None:
        name = os.fsdecode(given)
        if (
            name not in _SET_FOR_WORKERS
            and not is_secret(name, self._environment.get(name, ""))
            and callers.is_users_lookup()
        ):
            self._ledger.record(f"variable:{name}", variable_value(self._environment.get(name)))

    def _on_connection(self, _: object, address: object) -> None:
        # The files of a model that the Hub's client fetches are traced when they are opened.
        if isinstance(address, tuple) and not self._vouched and not callers.is_hub_download():
            self._ledger.record(UNTRACED, "uses the network")

    def _on_program(self, *_: object) -> None:
        if not self._vouched and callers.is_user():
            self._ledger.record(UNTRACED, "runs another program")

    def _read(self, given: object, *, certain: bool = True) -> None:
        if isinstance(given, str) and given.endswith(".pyc") and "__pycache__" in given:
            with suppress(ValueError):
                given = source_from_cache(given)
        if not (name := self._name(given)) or callers.is_training_data():
            return
        path = Path(os.fsdecode(given))  # type: ignore[arg-type]
        if is_secret_file(path) or path.is_dir():
            return
        status = path.stat() if os.access(path, os.R_OK) else None
        stamp = status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if name not in self._stamps:
            self._ledger.record_once(f"file:{name}")
        elif self._stamps[name] != stamp and f"file:{name}" not in self._databases:
            self._changed = self._changed or self.inputs.changed(
                {f"file:{name}": self._ledger.values[f"file:{name}"]}
            )
        if certain:
            self._stamps[name] = stamp

    def _write(self, given: Any) -> None:
        if self._name(given):
            path, by_user = os.path.abspath(os.fsdecode(given)), callers.is_user()  # noqa: PTH100
            self._outputs.add(path)
            for name in self._names[path]:
                self._drop(f"file:{name}", rewritten=name in self._stamps and by_user)
                self._drop(f"exists:{name}")
            with suppress(OSError):  # Without the note, a later run may only compute again needlessly.
                if by_user and len(self._outputs) < _MOST_MARKS and not self._output_mark(path).exists():
                    files.write_text(self._output_mark(path), "")

    def _output_mark(self, path: str) -> Path:
        """Locate the cache's note that systems write this file, so that naming it makes it no input."""
        return self.inputs.cache.path("outputs", os.path.abspath(path))  # noqa: PTH100

    def _name(self, given: object) -> str | None:
        """Name a path, or return None if it cannot be an input."""
        if not isinstance(given, str | bytes | os.PathLike) or "\0" in (spelled := os.fsdecode(given)):
            return None
        path = os.path.abspath(spelled)  # noqa: PTH100
        if owner(path + os.sep) != "user" or path.startswith(_NEVER_INPUTS) or "__pycache__" in path:
            return None
        if any(path == own or path.startswith(own + os.sep) for own in self._skipped):
            return None
        if path.startswith(_OF_THE_MACHINE) and not callers.is_user():
            return None
        # Some systems try whether their text is the name of a file, and no text may be stored.
        if path in self._outputs or (len(spelled.split()) > _MOST_WORDS and not os.path.lexists(path)):
            return None
        name = self.inputs.name(spelled)
        self._names.setdefault(path, set()).add(name)
        return name

    def _note_module(self, name: str) -> None:
        if name == "bench.systems":
            self._ledger.record_once("package:keyphrase-bench")
        used = name not in self._preloaded or name in self._named_modules
        if not used:
            self._modules_seen.remove(name)  # Code that is imported later may yet name it.
        elif name.isidentifier() and name[0] != "_" and module_owner(sys.modules.get(name)) == "library":
            for distribution in distributions_of(name):
                self._ledger.record_once(f"package:{distribution}")

    def _drop(self, name: str, *, rewritten: bool = False) -> None:
        if self._ledger.drop(name) and rewritten and not self._vouched:
            self._ledger.record(UNTRACED, f"reads and rewrites {name.rpartition('/')[2]}")
