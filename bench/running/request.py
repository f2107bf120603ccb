"""What a user asked to run, with names and groups resolved and mistakes found before any work."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from bench.core import labels, registry
from bench.core.errors import InputError, unknown
from bench.core.registry import Recipe, Reference
from bench.core.saved import is_saved_model, saved_recipe
from bench.data import cards
from bench.data.cards import Card
from bench.data.domain import domain_name

T = TypeVar("T")
Systems = Reference | Path | Iterable[Reference | Path | Recipe]
Dataset = str | Path | Card
Datasets = Dataset | Iterable[Dataset]
Corpora = Mapping[str, str | Path | Iterable[str | Path]]
_MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class Requested(Generic[T]):
    item: T
    by_name: bool
    """If it is unavailable, its cells fail when it was named, and are skipped when a group selected it."""


def resolve_systems(
    systems: Systems, profile: str, settings: Mapping[str, Mapping[str, Any]]
) -> list[Requested[Recipe]]:
    """Expand groups and labels into recipes. `settings` apply to every requested system of their name."""
    found = [requested for given in _some("systems", systems) for requested in _expand_system(given, profile)]
    known = dict.fromkeys(requested.item.name for requested in found)
    for name in settings:
        if name not in known:
            raise unknown("system of this run", name, known)
    return [Requested(changed(own.item, settings.get(own.item.name, {})), own.by_name) for own in found]


def changed(recipe: Recipe, settings: Mapping[str, Any]) -> Recipe:
    """Add settings to a recipe that does not have them yet."""
    if recipe.model and settings:
        saved = saved_recipe(recipe.model, recipe.reference, settings)
        return replace(recipe, changes={**saved.changes, **recipe.changes, **settings})
    for name in settings.keys() & recipe.changes.keys():
        raise InputError(f"The setting {name} of {recipe.name} is given twice. Keep one of them.")
    return replace(recipe, changes={**recipe.changes, **settings})


def resolve_datasets(datasets: Datasets) -> list[Requested[Card]]:
    found: dict[tuple[str, str], Requested[Card]] = {}
    for given in _some("datasets", datasets):
        group = cards.groups().get(given) if isinstance(given, str) else None
        for card in group or [cards.find_card(given)]:
            earlier = found.get((card.name, card.origin))
            if earlier and earlier.item != card:
                raise InputError(f"Two datasets are called {card.name!r}. Rename one of them.")
            found[card.name, card.origin] = Requested(card, not group or bool(earlier and earlier.by_name))
    return list(found.values())


def resolve_corpora(corpora: Corpora, datasets: Iterable[Card]) -> dict[str, list[Path]]:
    domains = dict.fromkeys(domain_name(card) for card in (*cards.bundled_cards().values(), *datasets))
    resolved = {}
    for domain, given in corpora.items():
        if domain not in domains:
            raise unknown("domain", domain, domains)
        resolved[domain] = [
            Path(path).expanduser().absolute()
            for path in ([given] if isinstance(given, str | Path) else given)
        ]
        for path in resolved[domain]:
            if not path.is_file():
                raise InputError(f"There is no corpus file {path}.")
    return resolved


def names(given: Any) -> list[Any]:
    """List the items of a list, of a string with commas, or of a single path or class."""
    if isinstance(given, str) and not os.path.exists(given):  # noqa: PTH110 (Path.exists raises on a long list)
        return labels.split_commas(given)
    return [given] if isinstance(given, str | Path | type | Card | Recipe) else list(given)


def _some(kind: str, given: Any) -> list[Any]:
    if not (found := names(given)):
        raise InputError(f"No {kind} were named. `bench list` shows what there is.")
    return found


def _expand_system(given: Reference | Path | Recipe, profile: str) -> list[Requested[Recipe]]:
    if isinstance(given, Recipe):
        return [Requested(given if given.model else replace(given, profile=profile), True)]
    reference, changes = (given, {}) if isinstance(given, type) else labels.parse(str(given))
    if isinstance(reference, str) and reference not in registry.registered():
        if members := registry.groups().get(reference):
            if changes:
                raise InputError(f"{reference} is a group, and takes no settings. Name its systems.")
            return [Requested(Recipe(name, profile), False) for name in members]
        if is_saved_model(reference):
            return [
                Requested(with_changes(saved_recipe(Path(reference).expanduser(), None, {}), changes), True)
            ]
        if file := registry.split_file_reference(reference):
            reference = f"{file[0].absolute()}:{file[1]}"
    if reference not in registry.registered():
        registry.find_class(reference)
    recipe = Recipe(reference, profile)
    if recipe.name != reference and recipe.name in registry.registered():
        if registry.find_class(recipe.name) is not reference:
            raise InputError(f"{recipe.name!r} is a registered system. Give your class another `name`.")
        recipe = Recipe(recipe.name, profile)
    return [Requested(with_changes(recipe, changes), True)]


def with_changes(recipe: Recipe, changes: dict[str, Any]) -> Recipe:
    """Apply what a label has in brackets: the system's settings, and `k`, `trained_on` and `saved`."""
    if not changes:
        return recipe
    own = type(registry.find_class(recipe.reference).settings).model_fields
    k, trained_on, saved = (
        None if name in own else changes.pop(name, None) for name in ("k", "trained_on", "saved")
    )
    if k is not None and (type(k) is not int or k < 1):
        raise InputError(f"k is the number of phrases to ask {recipe.name} for, so it cannot be {k!r}.")
    if saved is not None:
        recipe = saved_recipe(Path(str(saved)).expanduser(), recipe.reference, {})
    if trained_on is not None and recipe.model:
        raise InputError("A saved model is used as it was trained, so it takes no trained_on.")
    return changed(
        replace(recipe, k=k or recipe.k, trained_on=str(trained_on) if trained_on else recipe.trained_on),
        changes,
    )


def check_seeds(seeds: Sequence[int]) -> None:
    if not seeds or not all(isinstance(seed, int) and 0 <= seed <= _MAX_SEED for seed in seeds):
        raise InputError(f"Seeds are one or more whole numbers from 0 to {_MAX_SEED}, not {list(seeds)}.")
