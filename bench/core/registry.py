"""Finding systems: by registered name, by group, or as `path/to/file.py:Class`."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from bench.core.errors import BenchError, InputError, unknown
from bench.core.system import System
from bench.io import files
from bench.text.languages import ENGLISH

ENTRY_POINTS = "bench.systems"
Reference = str | type[System]


@cache
def registered() -> dict[str, EntryPoint]:
    return {
        entry.name: entry for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: entry.name)
    }


def groups() -> dict[str, list[str]]:
    """The names in each group. A plug-in that cannot be imported is in `all`, where it fails on its own."""
    members: dict[str, list[str]] = {"all": []}
    for name in registered():
        try:
            cls = find_class(name)
            joined = () if cls.argument else ("all", *cls.groups)
        except BenchError:
            joined = ("all",)
        for group in joined:
            members.setdefault(group, []).append(name)
    return members


def find_class(reference: Reference) -> type[System]:
    found: object = reference
    if isinstance(reference, str):
        if file := split_file_reference(reference):
            found = _class_in_file(*file)
        else:
            found = _registered_class(reference.partition(":")[0])
    if not (isinstance(found, type) and issubclass(found, System)):
        raise InputError(f"{reference} is not a subclass of bench.System.")
    if found.extract is System.extract:
        raise InputError(f"{found.__name__} has to define extract(self, doc, k).")
    return found


def split_file_reference(reference: str) -> tuple[Path, str] | None:
    path, _, name = reference.rpartition(":")
    if reference.endswith(".py"):
        raise InputError(f"Name the class too, as in {reference}:MySystem.")
    return (Path(path).expanduser(), name) if path.endswith(".py") else None


def _registered_class(name: str) -> object:
    if name not in registered():
        raise unknown("system", name, [*registered(), *groups()])
    try:
        return registered()[name].load()
    except Exception as error:
        raise BenchError(
            f"The system {name} could not be imported: {type(error).__name__}: {error}"
        ) from error


def _class_in_file(path: Path, name: str) -> object:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    members = vars(_import_file(path.resolve(), path.read_bytes()))
    if name not in members:
        own = [key for key, value in members.items() if isinstance(value, type) and issubclass(value, System)]
        raise unknown(f"class in {path}", name, own)
    return members[name]


@cache
def _import_file(path: Path, source: bytes) -> ModuleType:
    # Compiled from source, because Python's bytecode cache misses an edit made within the same second.
    module = ModuleType(f"bench_user_{files.digest(str(path))}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        raise InputError(f"{path} could not be imported: {type(error).__name__}: {error}") from error
    return module


@dataclass(frozen=True)
class Recipe:
    """All that it takes to build a system, in any process."""

    reference: Reference
    profile: str
    changes: Mapping[str, Any] = field(default_factory=dict)
    language: str = ENGLISH

    @property
    def name(self) -> str:
        if isinstance(self.reference, str) and not split_file_reference(self.reference):
            return self.reference
        cls = find_class(self.reference)
        return vars(cls).get("name") or cls.__name__

    def build(self, device: str = "cpu") -> System:
        cls = find_class(self.reference)
        settings = self.defaults() | dict(self.changes)
        configured, system = cls.configure(settings), cls(**settings)
        vars(system).setdefault("settings", configured)  # Its own __init__ may not have called System's.
        system.name, system.device, system.language = self.name, device, self.language
        return system

    def defaults(self) -> dict[str, Any]:
        """The settings that the profile and the name's argument stand for."""
        cls = find_class(self.reference)
        settings = dict(cls.profiles.get(self.profile, {}))
        base, colon, argument = self.name.partition(":")
        if cls.argument and argument:
            settings[cls.argument] = argument
        elif base in registered() and (cls.argument or colon):
            form = f"{base}:{cls.argument.upper()}" if cls.argument else base
            raise InputError(f"Write {form}, not {self.name}.")
        return settings
