"""The system of an extraction: choosing it, copying it to workers, and knowing it again."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from bench.core import labels, registry
from bench.core.errors import InputError, UnavailableError
from bench.core.registry import Recipe, Reference
from bench.core.system import System
from bench.io import files
from bench.io.cache import Cache, default_root
from bench.running import identity
from bench.running.outside.code import Code


@dataclass(frozen=True)
class Request:
    """The arguments with which `bench.load_system` gives the system, in any process."""

    load_system: Callable[..., System]
    system: Reference | Path | None
    options: Mapping[str, Any]

    @property
    def reference(self) -> Reference | Path:
        return default_system() if self.system is None else self.system

    def load(self) -> System:
        try:
            return self.load_system(self.reference, **self.options)
        except UnavailableError as error:
            if self.system is not None:
                raise
            raise UnavailableError(
                f"The default system, {self.reference}, cannot run: {error.reason}",
                f"{error.remedy} Or use one with no model, such as --system {_self_contained()}.".strip(),
            ) from error

    @property
    def label(self) -> dict[str, Any]:
        """What the system's name has in brackets, as `kea[k=5,trained_on=inspec]` does."""
        return labels.parse(self.system)[1] if isinstance(self.system, str) else {}

    @property
    def saved_model(self) -> Path | None:
        """The folder of the saved model that was asked for, if one was."""
        if model := self.options.get("model") or self.label.get("saved"):
            return Path(str(model)).expanduser()
        named = self.reference
        if isinstance(named, type) or named in registry.registered():
            return None
        return Path(named).expanduser() if Path(named).expanduser().is_dir() else None

    def class_reference(self) -> Reference | None:
        """Return how the system's class is found, or None if a saved model's name for it is enough."""
        named = self.reference
        if isinstance(named, type):
            return named
        name = labels.parse(str(named))[0]
        return name if registry.split_file_reference(name) else None

    def loader(self, system: System, state: Path | None) -> Callable[[], System]:
        """Return what loads the same system in a worker. `state` is where it was saved after it learnt."""
        if state is None:
            return partial(self.load_system, self.reference, **(dict(self.options) | {"device": "cpu"}))
        secrets = {name: value for name, value in system.settings if name not in system.saved_settings()}
        reference = self.class_reference()
        return partial(
            self.load_system,
            reference or state,
            model=state if reference else None,
            device="cpu",
            settings=secrets,
        )

    def fingerprint(self, system: System, state: Path | None) -> str | None:
        """Hash the system's code, settings and what it has learnt, or return None if that is not possible."""
        recipe = Recipe(self.class_reference() or type(system), "", model=state or self.saved_model)
        try:
            code = Code.of(recipe)
        except InputError:
            return None
        helpers = sorted(source.hex() for source in code.sources.values()) if code else []
        own = identity.fingerprint(recipe, system, code, Cache(default_root()))
        return files.digest(own, helpers, system.language, self.options["seed"], version("keyphrase-bench"))


def default_system() -> str:
    for name in registry.groups().get(registry.DEFAULT_GROUP, ()):
        return name
    raise InputError(f"No default system is installed. Name one, such as --system {_self_contained()}.")


def learns_from_text(system: System) -> bool:
    return type(system).fit_text is not System.fit_text


def saves_state(system: System) -> bool:
    return type(system).save_state is not System.save_state


def _self_contained() -> str:
    """Name a system that needs neither a download nor training, preferring one that knows any language."""
    classes = {name: registry.find_class(name) for name in registry.groups().get("classical", ())}
    ready = [name for name, cls in classes.items() if cls.fit is System.fit]
    return max(ready, key=lambda name: (classes[name].languages is None, name), default="NAME")
