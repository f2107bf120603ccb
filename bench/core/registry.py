"""Finding systems: by registered name, by group, or as `path/to/file.py:Class`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from bench.core.errors import BenchError, InputError, unknown
from bench.core.plugins import load_member
from bench.core.system import System
from bench.text.languages import ENGLISH

ENTRY_POINTS = "bench.systems"
DEFAULT_GROUP = "default"
"""It marks the system that `bench extract` uses when none is named, and is no kind of system."""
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
            joined = () if cls.argument else ("all", *cls.groups) if cls.in_all else cls.groups
        except BenchError:
            joined = ("all",)
        for group in joined:
            members.setdefault(group, []).append(name)
    return members


def find_class(reference: Reference) -> type[System]:
    found: object = reference
    if isinstance(reference, str):
        if file := split_file_reference(reference):
            found = load_member(*file)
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


@dataclass(frozen=True)
class Recipe:
    """All that it takes to build a system, in any process."""

    reference: Reference
    profile: str
    changes: Mapping[str, Any] = field(default_factory=dict)
    language: str = ENGLISH
    model: Path | None = None
    """A saved model to load, in place of training."""
    k: int | None = None
    trained_on: str | None = None
    """These two take the place of a run's own options for this system, as in `kea[k=5]`."""

    @property
    def file(self) -> Path | None:
        """The user's file that the system is in, if it is named by one."""
        found = split_file_reference(self.reference) if isinstance(self.reference, str) else None
        return found[0] if found else None

    @property
    def name(self) -> str:
        if isinstance(self.reference, str) and not self.file:
            return self.reference
        cls = find_class(self.reference)
        return vars(cls).get("name") or cls.__name__

    def build(self, device: str = "cpu", seed: int = 0) -> System:
        """Make the system, not yet fitted and without a saved model's state."""
        cls = find_class(self.reference)
        settings = self.defaults() | dict(self.changes)
        configured, system = cls.configure(settings), cls.__new__(cls)
        given = {"name": self.name, "device": device, "language": self.language}
        vars(system).update(given)
        if not any("seed" in vars(own) for own in cls.__mro__ if own is not System):
            system.seed = seed
        cls.__init__(system, **settings)
        vars(system).setdefault("settings", configured)  # Its own __init__ may not have called System's.
        vars(system).update(given)
        return system

    def defaults(self) -> dict[str, Any]:
        """The settings that the profile, the language and the name's argument stand for."""
        cls = find_class(self.reference)
        settings = {
            **cls.profiles.get(self.profile, {}),
            **cls.language_settings(self.language, self.profile),
        }
        base, colon, argument = self.name.partition(":")
        if cls.argument and argument:
            settings[cls.argument] = argument
        elif base in registered() and (cls.argument or colon):
            form = f"{base}:{cls.argument.upper()}" if cls.argument else base
            raise InputError(f"Write {form}, not {self.name}.")
        return settings
