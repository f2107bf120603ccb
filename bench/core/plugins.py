"""Importing a user's file, so that the modules beside it are its own and no other plug-in's."""

import functools
import inspect
import os
import sys
import threading
from collections.abc import Callable, Sequence
from importlib import import_module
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

    Used as a context, it gives the process its modules, path, environment and working folder, as if the file
    had been run as a script, and afterwards restores the caller's. It is also its modules' import finder.
    """

    module: ModuleType

    def __init__(self, file: Path) -> None:
        self.file = file
        self.sources: dict[str, bytes] = {}
        parts, root = [file.stem], file.parent
        while (root / "__init__.py").is_file() and root.name.isidentifier():
            parts, root = [root.name, *parts], root.parent
        self._name = ".".join(parts)
        self._folders = list(dict.fromkeys(map(str, (file.parent, root))))
        self._names = {
            path.name.removesuffix(".py") for folder in {file.parent, root} for path in folder.iterdir()
        }
        """The top-level names that it may provide."""
        self._modules: dict[str, ModuleType] = {}
        self._variables: dict[str, str] = {}
        self._working_folder: str | None = None
        self._depth = 0
        self._adapted: set[type] = set()

    def load(self) -> None:
        """Import the file under its own name, so that its pickles and child processes can find it again."""
        private = f"bench_user_{files.digest(str(self.file))}"
        top = self._name.partition(".")[0]
        with self:
            if top not in sys.modules and "." not in self.file.stem and self._find(top):
                self.module = import_module(self._name)
            else:  # It has the name of a library, which it probably wraps.
                self.module = sys.modules[private] = ModuleType(private)
                self.module.__file__ = str(self.file)
                exec(self.compile(str(self.file)), vars(self.module))
            # Models that release 0.1.0 pickled know the module by its private name.
            self._modules[private] = sys.modules[private] = self.module

    def adapt(self, cls: type) -> None:
        """Let the methods of one of its classes run in this context whenever they are called."""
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
            spec = self._find(name)
        else:
            spec = PathFinder.find_spec(name, path) if name.rpartition(".")[0] in self._modules else None
        if spec:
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
            self._callers = list(sys.path), dict(os.environ), str(Path.cwd())
            clashes = {name for name in self._names & sys.modules.keys() if self._would_replace(name)}
            names = [name for name in sys.modules if name.partition(".")[0] in clashes] if clashes else []
            self._displaced = {name: sys.modules.pop(name) for name in names}
            sys.modules.update(self._modules)
            sys.path += [folder for folder in self._folders if folder not in sys.path]
            sys.meta_path.insert(0, self)
            os.environ.update(self._variables)
            if self._working_folder:
                os.chdir(self._working_folder)

    def __exit__(self, *_: object) -> None:
        with _lock:
            self._depth -= 1
            if self._depth:
                return
            path, variables, working_folder = self._callers
            self._folders = self._own_folders()
            self._modules = {name: sys.modules.pop(name) for name in self._modules if name in sys.modules}
            sys.modules.update(self._displaced)
            sys.path[:] = path
            sys.meta_path.remove(self)
            self._variables |= dict(os.environ.items() - variables.items())
            for name in self._variables.keys() - variables.keys():
                os.environ.pop(name, None)
            os.environ.update(variables.items() - os.environ.items())
            if str(Path.cwd()) != working_folder:
                self._working_folder = str(Path.cwd())
                os.chdir(working_folder)

    def _own_folders(self) -> list[str]:
        """List its folders in the order of search. Those that it added to the path come first."""
        added = [folder for folder in sys.path if folder not in self._callers[0]]
        return list(dict.fromkeys([*added, *self._folders]))

    def _find(self, name: str) -> ModuleSpec | None:
        """Find a top-level module in its folders, where it hides a library as it would for a script."""
        spec = PathFinder.find_spec(name, self._own_folders())
        if spec is None or name in (*sys.stdlib_module_names, "bench", "__main__"):
            return None
        if spec.origin is None or spec.origin == str(self.file):
            # But a bare folder, such as `data`, hides none, and neither does the plug-in's own file.
            return None if any(_finds_library(finder, name) for finder in sys.meta_path) else spec
        return spec if owner(spec.origin) != "bench" else None

    def _would_replace(self, name: str) -> bool:
        """Tell whether the caller has loaded a module under a name that this plug-in has one for."""
        if name in self._modules:
            return True
        spec = self._find(name)
        return bool(spec and (spec.origin or module_owner(sys.modules[name]) != "library"))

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


def _finds_library(finder: Any, name: str) -> bool:
    spec = None if isinstance(finder, Plugin) else finder.find_spec(name, None)
    places = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
    return any(owner(place) == "library" for place in filter(None, places))


def load_plugin(path: Path, *, fresh: bool = False) -> Plugin:
    """Import a file, unless it is loaded and unchanged. `fresh` always imports it, into a clean state."""
    file = path.expanduser().resolve()
    if not file.is_file():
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
    if isinstance(members[name], type) and str(plugin.file) not in pinned:  # A worker stays in the context.
        plugin.adapt(members[name])
    return members[name]
