"""What makes two runs of a system the same: its settings, its libraries, and its version or source."""

import ast
import json
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from bench import text
from bench.core.errors import InputError
from bench.core.registry import Recipe
from bench.core.system import System
from bench.io import files

_BUILT_IN = ("bench", "builtins", "abc", "typing")


def fingerprint(system: System) -> str:
    """Changes whenever the system's output may."""
    classes = type(system).__mro__
    code = [_source(cls) if _is_outside(cls) else vars(cls).get("version") for cls in classes]
    contents = {name: _content(value) for name, value in system.settings if isinstance(value, Path)}
    settings = system.settings.model_dump(mode="json") | contents
    # Classes that declare nothing are left out, so that rearranging built-in ones costs no training.
    declared = [part for part in code if part]
    return files.digest(system.name, declared, settings, library_versions(system.libraries), text.VERSION)


def label(recipe: Recipe, system: System, k: int | None) -> str:
    """The system's column: its name, with whatever differs from the profile's defaults."""
    defaults, settings = dict(system.configure(recipe.defaults())), public_settings(system)
    changed = {
        name: settings[name]
        for name, value in system.settings
        if name in recipe.changes and value != defaults[name]
    }
    if k not in (None, 10):
        changed["k"] = k
    spelled = [
        f"{name}={value if isinstance(value, str) else json.dumps(value, separators=(',', ':'))}"
        for name, value in changed.items()
    ]
    return f"{system.shown_as}[{','.join(spelled)}]" if spelled else system.shown_as


def public_settings(system: System) -> dict[str, Any]:
    """The settings as results record them: a file by its name, not by where it lay."""
    names = {name: value.name for name, value in system.settings if isinstance(value, Path)}
    return system.settings.model_dump(mode="json") | names


def library_versions(names: tuple[str, ...]) -> dict[str, str]:
    versions = {}
    for name in names:
        try:
            versions[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            versions[name] = "not installed"
    return versions


def _content(path: Path) -> str:
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    return files.path_digest(path)


def _is_outside(cls: type) -> bool:
    package = cls.__module__.partition(".")[0]
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    return package not in _BUILT_IN or bool(file and package == "systems" and not _is_ours(Path(file)))


def _is_ours(file: Path) -> bool:
    return file.is_relative_to(Path(files.__file__).parents[1] / "systems")


def _source(cls: type) -> str:
    """A hash of the class's package, or of its file and the files beside it that it imports."""
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    if file is None or not Path(file).is_file() or "<locals>" in cls.__qualname__:
        import cloudpickle

        # A class from a notebook or a closure has no file that says it all, so it is new in each process.
        return files.digest(cloudpickle.dumps(cls).hex())
    package = getattr(sys.modules.get(cls.__module__.partition(".")[0]), "__path__", None)
    paths = (
        [path for folder in package for path in Path(folder).rglob("*.py")]
        if package
        else _imported(Path(file))
    )
    return files.digest(cls.__qualname__, sorted(map(files.path_digest, paths)))


def _imported(file: Path) -> list[Path]:
    found = [file]
    for path in found:
        for name in _imported_names(path):
            neighbour = file.with_name(name)
            own = [neighbour.with_suffix(".py"), *(neighbour.rglob("*.py") if name not in _BUILT_IN else ())]
            found += [module for module in own if module.is_file() and module not in found]
    return found


def _imported_names(path: Path) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except SyntaxError:
        return set()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    return {name.partition(".")[0] for name in names}
