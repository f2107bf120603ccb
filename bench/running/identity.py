"""What makes two runs of a system the same: its code or version, and its settings with their files."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from bench import text
from bench.core import labels
from bench.core.errors import InputError
from bench.core.registry import Recipe, find_class
from bench.core.secrets import without_secrets
from bench.core.system import System
from bench.io import files
from bench.io.cache import Cache
from bench.running.outside.code import Code
from bench.running.outside.inputs import MISSING, package_version
from bench.text.languages import CODES

DEFAULT_K = 10


def fingerprint(recipe: Recipe, system: System, code: Code | None, cache: Cache) -> str:
    """Hash all that is known before the work of what a system's output depends on, apart from the data.

    Secrets are left out, so that a new API key costs no new calls.
    """
    # Classes that declare nothing are left out, so that rearranging built-in ones costs no training.
    versions = [version for cls in type(system).__mro__ if (version := vars(cls).get("version"))]
    shared = [system.name, versions, code and code.digest, library_versions(system.libraries), text.VERSION]
    if recipe.model:
        return files.digest(shared, cache.digest(recipe.model))
    for _, value in system.settings:
        if isinstance(value, Path) and not value.exists():
            raise InputError(f"There is no file or folder {value}.")
    settings = _as_json(
        without_secrets(_in_use(system.settings), surely=True),
        lambda path: cache.digest(path) if path.exists() else MISSING,
    )
    return files.digest(shared, settings, system.revisions())


def label(recipe: Recipe, system: System, k: int | None, trained_on: str | None) -> str:
    """Name the system's column: its name, with whatever differs from the profile's defaults."""
    defaults, settings = dict(system.configure(recipe.defaults())), public_settings(system.settings)
    visible = public_settings(system.configure(recipe.defaults()))
    # A setting whose default depends on the language is a change on some dataset, whatever its value.
    varying = {name for language in CODES for name in system.language_settings(language, recipe.profile)}
    changed = {
        name: settings[name]
        for name, value in system.settings
        if name in recipe.changes and name in settings and (value != defaults[name] or name in varying)
        # Settings that differ only in a secret are the same, but two files of one name are not.
        if not (isinstance(value, dict) and settings[name] == visible.get(name))
    }
    options = {"k": None if k == DEFAULT_K else k, "trained_on": trained_on}
    if recipe.model:
        changed = {"saved": recipe.model.name}
    return labels.spell(system.shown_as, changed | {name: value for name, value in options.items() if value})


def public_settings(settings: BaseModel) -> dict[str, Any]:
    """Give settings as results record them: without secrets, and with each file by its name alone."""

    def shortened(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: shortened(own) for name, own in value.items()}
        if isinstance(value, list):
            return [shortened(member) for member in value]
        is_path = (
            isinstance(value, str) and value.isprintable() and len(value) < 255 and Path(value).is_absolute()
        )
        return (
            Path(value).name
            if is_path and Path(*Path(value).parts[:2]).exists() and Path(value).name
            else value
        )

    return shortened(_as_json(without_secrets(_in_use(settings)), lambda path: path.name))


def keyed_paths(recipe: Recipe, working_folder: Path) -> list[Path]:
    """List the files and folders whose whole content is in a system's fingerprint."""
    settings = find_class(recipe.reference).configure(recipe.defaults() | dict(recipe.changes))
    return [
        working_folder / path
        for path in ([recipe.model] if recipe.model else _paths(without_secrets(settings)))
    ]


def library_versions(names: tuple[str, ...]) -> dict[str, str]:
    return {name: package_version(name) or "not installed" for name in names}


def _in_use(settings: BaseModel) -> dict[str, Any]:
    """Leave out the settings whose field has an `exclude_if` that holds, as pydantic's dumps do.

    A system can gain such a setting without making its stored results stale.
    """
    unused = {name: field.exclude_if for name, field in type(settings).model_fields.items()}
    return {name: value for name, value in settings if not ((test := unused.get(name)) and test(value))}


def _paths(value: object) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, Mapping | list | set | frozenset):
        for member in value.values() if isinstance(value, Mapping) else value:
            yield from _paths(member)


def _as_json(value: Any, describe_path: Any) -> Any:
    if isinstance(value, Path):
        return describe_path(value)
    if isinstance(value, Mapping):
        return {str(name): _as_json(own, describe_path) for name, own in value.items()}
    if isinstance(value, list | set | frozenset):
        members = [_as_json(member, describe_path) for member in value]
        return members if isinstance(value, list) else sorted(members, key=str)
    return to_jsonable_python(value, fallback=repr)
