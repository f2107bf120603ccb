"""Recording what an outside system reads, as a build tool does, through Python's audit hooks.

A tracer cannot be taken out again, so it is only ever started in a worker that ends with its task.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import CodeType
from typing import Any, ClassVar

from bench.core import plugins
from bench.core.locations import module_owner, owner
from bench.core.secrets import is_secret
from bench.io import files
from bench.running.outside import callers
from bench.running.outside.file_use import FileUse
from bench.running.outside.inputs import Inputs, changed_meanwhile, distributions_of, variable_value
from bench.running.outside.ledger import LOG, UNTRACED, Ledger
from bench.running.outside.mentions import Mentions

_SET_FOR_WORKERS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PYTHONHASHSEED")
_PROGRAM_EVENTS = ("subprocess.Popen", "os.system", "os.spawn", "os.posix_spawn", "os.fork", "os.exec")


class Tracer:
    """Collects the value of each input at the moment when it is first read."""

    running: ClassVar[bool] = False

    def __init__(self, inputs: Inputs, system: str, *, vouched: bool) -> None:
        """`system` identifies the code. A `vouched` one declares a version, and answers for the untraced."""
        self.inputs = inputs
        self._ledger, self._mentions, self._vouched = Ledger(inputs), Mentions(), vouched
        self._files = FileUse(self._ledger, system, self._untraced)
        self._environment = dict(os.environ)
        self._preloaded = set(sys.modules)
        self._modules_seen: set[str] = set()
        self._local, self._lock = threading.local(), threading.RLock()

    def start(self) -> None:
        Tracer.running, use = True, self._files
        for path in plugins.pinned:
            use.read(path)
        handlers: dict[str, Callable[..., None]] = {
            "open": use.open,
            "exec": self.scan_code,
            "import": lambda _, file, *__: use.read(file),
            "ctypes.dlopen": lambda name: use.read(name if os.sep in str(name) else None),
            "sqlite3.connect": use.connect,
            "os.mkdir": lambda path, *_: use.make_folder(path),
            "os.rename": lambda _, target, *__: use.write(target),
            "glob.glob/2": lambda pattern, _, root, *__: use.match(root or "", pattern),
            "pathlib.Path.glob": use.match,
            "pathlib.Path.rglob": lambda folder, pattern: use.match(folder, f"**/{pattern}"),
            "socket.connect": self._on_connection,
            **dict.fromkeys(("os.listdir", "os.scandir"), use.list_folder),
            **dict.fromkeys(_PROGRAM_EVENTS, self._on_program),
        }

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if handler := handlers.get(event):
                self._handle(handler, *arguments)

        sys.addaudithook(audit)
        # These have no audit events.
        self._watch(type(os.environ), "__getitem__", lambda _, name: self._on_variable(name))
        self._watch(BaseProcess, "start", self._on_process)
        for holder, names in (
            (os.path, ("exists", "isfile", "isdir")),
            (Path, ("exists", "is_file", "is_dir")),
        ):
            for name in names:
                self._watch(holder, name, use.probe)

    def skip(self, paths: Iterable[Path]) -> None:
        """Leave out files and folders that the key covers already."""
        self._files.skipped += map(str, paths)

    def check_unchanged(self) -> None:
        """Refuse to go on with work that would mix two versions of a file."""
        if self._files.changed:
            raise changed_meanwhile(self._files.changed)

    def scan_code(self, code: CodeType, strings: Iterable[str] = ()) -> None:
        """Count the paths that a user's code names, since a compiled library opens files unseen."""
        if owner(code.co_filename) == "user" and not code.co_filename.startswith("<string"):
            with self._paused():
                for path in self._mentions.scan(code, strings):
                    self._files.mention(path)

    def values(self) -> dict[str, str]:
        """Give all the inputs so far, with the packages that have been imported."""
        with self._paused(), self._lock:
            for name in sys.modules.keys() - self._modules_seen:
                if name not in self._preloaded or name in self._mentions.used_names:
                    self._modules_seen.add(name)
                    self._note_module(name)
            self._files.settle()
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
                    self._untraced("uses an unreadable path")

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

    def _untraced(self, reason: str) -> None:
        if not self._vouched:
            self._ledger.record(UNTRACED, reason)

    def _on_variable(self, given: str | bytes) -> None:
        name = os.fsdecode(given)
        value = self._environment.get(name)
        if (
            name not in _SET_FOR_WORKERS
            and callers.is_users_lookup()
            and not is_secret(name, value, surely=True)
        ):
            self._ledger.record(f"variable:{name}", variable_value(value))

    def _on_connection(self, _: object, address: object) -> None:
        # The files of a model that the Hub's client fetches are traced when they are opened.
        if isinstance(address, tuple) and not callers.is_hub_download():
            self._untraced("uses the network")

    def _on_program(self, *_: object) -> None:
        if callers.is_user():
            self._untraced("runs another program")

    def _on_process(self, _: object) -> None:
        if not callers.is_within("sklearn"):  # Its processes only compute on what they are sent.
            self._untraced("starts other processes")

    def _note_module(self, name: str) -> None:
        if name == "bench.systems":
            self._ledger.record_once("package:keyphrase-bench")
        if name.isidentifier() and name[0] != "_" and module_owner(sys.modules.get(name)) == "library":
            for distribution in distributions_of(name):
                self._ledger.record_once(f"package:{distribution}")
