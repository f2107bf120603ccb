"""An outside system's code as it was when the run was planned, which is what its key names."""

import multiprocessing
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle

from bench.core import plugins
from bench.core.errors import InputError
from bench.core.locations import module_owner
from bench.core.registry import Recipe, find_class
from bench.core.system import System
from bench.io import files
from bench.io.cache import Cache, default_root
from bench.running.outside.class_state import ClassState, Value
from bench.running.outside.inputs import Inputs
from bench.running.outside.tracing import Tracer


@dataclass(frozen=True)
class Code:
    digest: str
    folder: Path | None
    """The folder of its file, from which the files that it reads are named."""
    working_folder: Path
    vouched: bool
    """Whether it declares a `version`, and so answers for what cannot be traced."""
    sources: dict[str, bytes]
    """For `file.py:Class`, the file and then the helpers that it imported."""
    pickled: bytes
    """The reference to the class, or the class itself, and the values to give it."""

    @classmethod
    def of(cls, recipe: Recipe) -> "Code | None":
        """Capture a system's code, or return None for a built-in one."""
        system = find_class(recipe.reference)
        if is_built_in(system):
            return None
        file = getattr(sys.modules.get(system.__module__), "__file__", None)
        sources: dict[str, bytes] = {}
        values: list[Value] = []
        if recipe.file:
            plugin = plugins.load_plugin(recipe.file)
            file = str(plugin.file)
            sources = {file: b""} | plugin.sources
            digest = files.digest(system.__qualname__, sources[file].hex())
        elif isinstance(recipe.reference, str) or _owner(system) == "library":
            digest = _package_digest(system)
        else:
            state = ClassState(system)
            digest, values = state.digest, state.values
        try:
            pickled = cloudpickle.dumps((recipe.reference, values))
        except Exception as error:
            raise InputError(
                f"{system.__name__} cannot be sent to a worker process ({error}). Make that object in "
                "__init__ or fit, or move the class to a file and name it as FILE.py:CLASS."
            ) from error
        vouched = any(vars(own).get("version") for own in system.__mro__ if _owner(own) != "bench")
        return cls(
            digest, Path(file).absolute().parent if file else None, Path.cwd(), vouched, sources, pickled
        )

    def inputs(self, cache: Cache) -> Inputs:
        return Inputs(self.folder, self.working_folder, cache)

    def restore(self, cache: Cache) -> tuple[Any, Tracer]:
        """Set a new worker up to run this code under a tracer, and return the reference to the class."""
        os.chdir(self.working_folder)
        plugins.pinned.update(self.sources)
        tracer = Tracer(self.inputs(cache), self.digest, vouched=self.vouched)
        tracer.skip(map(Path, list(self.sources)[:1]))
        # A plug-in's own pools start their processes as they would outside a worker.
        multiprocessing.set_start_method(multiprocessing.get_all_start_methods()[0], force=True)
        tracer.start()
        reference, values = cloudpickle.loads(self.pickled)
        for value in values:
            value.restore()
        if self.sources:
            plugins.load_plugin(Path(next(iter(self.sources)))).__enter__()
        return reference, tracer


def is_built_in(system: type[System]) -> bool:
    return all(_owner(own) in ("bench", "python") for own in system.__mro__)


def scan_system(system: System, tracer: Tracer) -> None:
    """Show the tracer the system's methods, and the paths in its attributes, settings and globals."""
    methods = [m for own in type(system).__mro__ for m in vars(own).values() if isinstance(m, FunctionType)]
    attributes = [*vars(system).values(), *dict(system.settings).values()]
    attributes += [member for own in type(system).__mro__[:-2] for member in vars(own).values()]
    for method in methods:
        while isinstance(inner := getattr(method, "__wrapped__", None), FunctionType):
            method = inner
        used = [method.__globals__.get(name) for name in method.__code__.co_names]
        tracer.scan_code(method.__code__, _paths([*attributes, *used]))


def _paths(values: list[object]) -> Iterator[str]:
    return (str(value) for value in values if isinstance(value, str | Path))


def _owner(cls: type) -> str:
    module = sys.modules.get(cls.__module__)
    return module_owner(module) if module else "user"


def _package_digest(cls: type) -> str:
    """Hash the package that a class is in, which may change with no new version.

    The other files of an installed package are hashed too, since a tracer leaves libraries' files out.
    """
    package, installed = sys.modules[cls.__module__.partition(".")[0]], _owner(cls) == "library"
    found = [path for folder in getattr(package, "__path__", ()) for path in files.files_in(Path(folder))]
    paths = [path for path in found if path.suffix == ".py" or (installed and path.suffix != ".pyc")]
    return files.digest(
        cls.__qualname__, sorted(map(Cache(default_root()).digest, paths or [Path(str(package.__file__))]))
    )
