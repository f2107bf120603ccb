"""How a baseline spells systems, datasets, metrics and settings: with relative paths and without secrets."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from bench.core import labels
from bench.core.errors import InputError
from bench.core.plugins import load_member
from bench.core.registry import Recipe, find_class, registered
from bench.core.secrets import is_secret, redact, secrets_of, without_secrets
from bench.data.cards import Card, bundled_cards, groups
from bench.running import request

BASELINE, PREPARED = "{baseline}/", "{prepared}/"
"""A setting that starts with one of these is a path within that folder."""


class Stored(NamedTuple):
    """Settings, divided into those that a baseline holds and the names of the others."""

    public: dict[str, Any]
    secrets: list[str]
    withheld: list[str]
    """Those that have a secret inside them, such as an address with a password."""


@dataclass(frozen=True)
class Spelling:
    """Converts between what a user gives or a run needs, and what one baseline file holds."""

    folder: Path
    """The baseline's."""
    prepare: str | None
    scratch: Path

    def system(self, recipe: Recipe) -> str:
        """Spell a requested system as a label."""
        if not isinstance(recipe.reference, str):
            raise InputError("A baseline names its systems, so pass a class as 'file.py:Class'.")
        name = _move_file(recipe.reference, self._relative)
        if recipe.model and recipe.reference in registered():
            name, changes = self._relative(recipe.model), {}
        elif recipe.model:
            changes = {"saved": self._marked(recipe.model)}
        else:
            stored = self.stored(recipe, recipe.changes)
            if stored.withheld:
                raise InputError(
                    f"{stored.withheld[0]} has a secret in it. Give it with --set, not in a label."
                )
            changes = stored.public
        lender = recipe.trained_on
        if lender and lender not in bundled_cards():
            lender = self._marked(Path(lender))
        options = {"k": recipe.k, "trained_on": lender}
        return labels.spell(name, changes | {option: value for option, value in options.items() if value})

    def recipe(self, label: str, profile: str) -> Recipe:
        """Read what `system` spelled."""
        name, changes = labels.parse(label)
        if ".py:" in name:
            name = _move_file(name, self._absolute)
        elif name.startswith(("./", "../")):
            name = str(self._absolute(name))
        return request.with_changes(
            request.resolve_systems([name], profile, {})[0].item, self.located(changes)
        )

    def datasets(self, given: request.Dataset) -> list[str]:
        """Spell one dataset, or each of a group."""
        if isinstance(given, Card):
            raise InputError("A baseline names its datasets, so pass the path of a card, not a Card.")
        request.resolve_datasets([given])
        if isinstance(given, str) and given in groups():
            return [card.name for card in groups()[given]]
        return [given if isinstance(given, str) and _is_bundled(given) else self._relative(given)]

    def dataset(self, spelled: str) -> str | Path:
        return spelled if _is_bundled(spelled) else self._absolute(spelled)

    def metric(self, given: object) -> str:
        if not isinstance(given, str):
            raise InputError("A baseline names its metrics, so pass a class as 'file.py:Class'.")
        return _move_file(given.strip(), self._relative)

    def located_metric(self, spelled: str) -> str:
        return _move_file(spelled, self._absolute)

    def stored(self, recipe: Recipe, settings: Mapping[str, Any]) -> Stored:
        """Divide some of a recipe's settings, given as a user wrote them, by whether they may be stored."""
        configured = find_class(recipe.reference).configure(recipe.defaults() | dict(recipe.changes))
        values, hidden, stored = dict(configured), secrets_of(configured), Stored({}, [], [])
        for name, given in settings.items():
            plain = to_jsonable_python(given)
            if is_secret(name, values[name]):
                stored.secrets.append(name)
            elif redact(without_secrets(plain), hidden) != plain:
                stored.withheld.append(name)
            else:
                stored.public[name] = self._portable(plain, values[name])
        return stored

    def located(self, value: Any) -> Any:
        """Turn the marked paths in settings into those of this machine."""
        if isinstance(value, Mapping):
            return {name: self.located(own) for name, own in value.items()}
        if isinstance(value, list):
            return list(map(self.located, value))
        if isinstance(value, str) and value.startswith(BASELINE):
            return str(self._absolute(value.removeprefix(BASELINE)))
        if isinstance(value, str) and value.startswith(PREPARED):
            return str(self._prepared / value.removeprefix(PREPARED))
        return value

    def _portable(self, given: Any, configured: Any) -> Any:
        if isinstance(configured, Path):
            return self._marked(configured)
        if isinstance(given, list) and isinstance(configured, list | tuple) and len(given) == len(configured):
            return list(map(self._portable, given, configured))
        return given

    def _marked(self, path: Path) -> str:
        if path.is_relative_to(prepared := self.scratch / "prepared"):
            return PREPARED + path.relative_to(prepared).as_posix()
        return BASELINE + self._relative(path).removeprefix("./")

    @cached_property
    def _prepared(self) -> Path:
        if not self.prepare:
            raise InputError(f'A setting uses {PREPARED}, but the baseline has no "prepare" function.')
        file, _, name = self.prepare.rpartition(":")
        function: Any = load_member(self._absolute(file), name)
        (folder := self.scratch / "prepared").mkdir()
        function(folder)
        return folder

    def _relative(self, path: str | Path) -> str:
        relative = Path(os.path.relpath(Path(path).expanduser().resolve(), self.folder)).as_posix()
        # The leading "./" keeps a folder called "inspec" apart from the benchmark.
        return relative if relative.startswith("../") else f"./{relative}"

    def _absolute(self, path: str) -> Path:
        return (self.folder / path).resolve()


def _is_bundled(dataset: str) -> bool:
    return dataset.removesuffix("/valid") in bundled_cards()


def _move_file(reference: str, move: Callable[[str], object]) -> str:
    """Apply `move` to the file of a `FILE.py:NAME` reference, and leave any other reference as it is."""
    stem, found, name = reference.partition(".py:")
    return f"{move(f'{stem}.py')}:{name}" if found else reference
