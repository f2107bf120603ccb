"""Importing a user's file, so that the modules beside it are its own and no other plug-in's."""

import functools
import inspect
import sys
import threading
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from bench.core.errors import InputError, unknown
from bench.core.locations import module_owner, owner
from bench.io import files

pinned: dict[str, bytes] = {}
"""Sources by path. A worker imports these in place of the files, which may have been edited since."""
_loaded: dict[Path, "Plugin"] = {}
_lock = threading.RLock()


class Plugin:
    """A user's file, and the modules that it imports from its folder or from folders that it adds.

    Used as a context, it puts those modules in `sys.modules`, and afterwards restores what was there. It is
    also the import finder for them.
    """

    def __init__(self, file: Path) -> None:
        self.file = file
        self.module = ModuleType(f"bench_user_{files.digest(str(file))}")
        self.sources: dict[str, bytes] = {}
        self._folders = [str(file.parent)]
        self._names = {path.name.removesuffix(".py") for path in file.parent.iterdir()}
        """The top-level names that it may provide."""
        self._modules: dict[str, ModuleType] = {}
        self._displaced: dict[str, ModuleType] = {}
        self._callers_path: list[str] = []
        self._depth = 0
        self._adapted: set[type] = set()

    def load(self) -> None:
        self.module.__file__ = str(self.file)
        with self:
            exec(self.compile(str(self.file)), vars(self.module))

    def adapt(self, cls: type) -> None:
        """Let the methods of one of its classes import the plug-in's modules whenever they are called."""
        for own in set(cls.__mro__) - self._adapted:
            self._adapted.add(own)
            for name, method in list(vars(own).items()):
                inner = inspect.unwrap(method) if inspect.isfunction(method) else None
                if inspect.isfunction(inner) and inner.__code__.co_filename in self.sources:
                    setattr(own, name, self._within(method))

    def compile(self, path: str) -> CodeType:
        # Python's bytecode cache would miss an edit that was made within the same second.
        self.sources[path] = pinned[path] if path in pinned else Path(path).read_bytes()
        return compile(self.sources[path], path, "exec", dont_inherit=True)

    @property
    def is_current(self) -> bool:
        return all(
            path in pinned or (Path(path).is_file() and Path(path).read_bytes() == source)
            for path, source in self.sources.items()
        )

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if path is None:
            spec = PathFinder.find_spec(name)
            if name in sys.stdlib_module_names or (spec and spec.origin and owner(spec.origin) == "library"):
                return None
            spec = PathFinder.find_spec(name, self._own_folders())
        else:
            spec = PathFinder.find_spec(name, path) if name.rpartition(".")[0] in self._modules else None
        if spec is None or (spec.origin and owner(spec.origin) != "user"):
            return None
        if spec.origin is None and path is None and any(_finds_package(f, name) for f in sys.meta_path):
            return None  # A bare folder, such as `data`, hides no real package.
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path, self)
        self._names.add(name.partition(".")[0])
        self._modules[name] = ModuleType(name)  # Replaced by the real one when the context ends.
        return spec

    def __enter__(self) -> None:
        with _lock:
            self._depth += 1
            if self._depth > 1:
                return
            clashes = {n for n in self._names if n in sys.modules and self._would_replace(sys.modules[n])}
            names = [name for name in sys.modules if name.partition(".")[0] in clashes] if clashes else []
            self._displaced = {name: sys.modules.pop(name) for name in names}
            sys.modules.update(self._modules | {self.module.__name__: self.module})
            self._callers_path = list(sys.path)
            sys.path += [folder for folder in self._folders if folder not in sys.path]
            sys.meta_path.insert(0, self)

    def __exit__(self, *_: object) -> None:
        with _lock:
            self._depth -= 1
            if self._depth:
                return
            self._folders = self._own_folders()
            self._modules = {name: sys.modules.pop(name) for name in self._modules if name in sys.modules}
            sys.modules.update(self._displaced)
            sys.path[:] = self._callers_path
            sys.meta_path.remove(self)

    def _own_folders(self) -> list[str]:
        """Its folders in the order of search: what it put before the caller's path comes first."""
        added = [folder for folder in sys.path if folder not in self._callers_path]
        return list(dict.fromkeys([*added, *self._folders]))

    def _would_replace(self, module: ModuleType) -> bool:
        """Tell whether a loaded module is another's, under a name that this plug-in has a module for."""
        if module.__name__ == "__main__" or module_owner(module) not in ("user", "bench"):
            return False
        if module.__name__ in self._modules:
            return True
        spec = PathFinder.find_spec(module.__name__, self._folders)
        return bool(spec and spec.origin and owner(spec.origin) == "user" and spec.origin != module.__file__)

    def _within(self, method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def within(*args: Any, **keywords: Any) -> Any:
            with self:
                return method(*args, **keywords)

        if unguarded := getattr(method, "unguarded", None):  # `System` offers `extract` in this form too.
            vars(within)["unguarded"] = self._within(unguarded)
        return method if inspect.iscoroutinefunction(method) else within


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, plugin: Plugin) -> None:
        super().__init__(name, path)
        self._plugin = plugin

    def get_code(self, fullname: str) -> CodeType:
        return self._plugin.compile(self.path)


def _finds_package(finder: Any, name: str) -> bool:
    spec = None if isinstance(finder, Plugin) else finder.find_spec(name, None)
    return bool(spec and (spec.origin or any(owner(p) == "library" for p in spec.submodule_search_locations)))


def load_plugin(path: Path, *, fresh: bool = False) -> Plugin:
    """Import a file, unless it is loaded and unchanged. `fresh` always imports it, into a clean state."""
    file = path.expanduser().resolve()
    if str(file) not in pinned and not file.is_file():
        raise InputError(f"There is no file {path}.")
    if fresh or file not in _loaded or not _loaded[file].is_current:
        plugin = Plugin(file)
        try:
            plugin.load()
        except (Exception, SystemExit) as error:
            raise InputError(f"{path} could not be imported: {type(error).__name__}: {error}") from error
        _loaded[file] = plugin
    return _loaded[file]


def load_member(path: Path, name: str) -> object:
    """Get a class or another member of a user's file."""
    plugin = load_plugin(path)
    module, members = plugin.module, vars(plugin.module)
    if name not in members:
        own = [key for key, value in members.items() if getattr(value, "__module__", None) == module.__name__]
        raise unknown(f"class in {path}", name, own)
    if isinstance(members[name], type):
        plugin.adapt(members[name])
    return members[name]
