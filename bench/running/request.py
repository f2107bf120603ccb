"""What a user asked to run, with names and groups resolved and mistakes found before any work."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from bench.core import registry
from bench.core.errors import InputError, unknown
from bench.core.registry import Recipe, Reference
from bench.core.saved import is_saved_model
from bench.data import cards
from bench.data.cards import Card
from bench.data.domain import domain_name

T = TypeVar("T")
Systems = Reference | Iterable[Reference]
Dataset = str | Path | Card
Datasets = Dataset | Iterable[Dataset]
Corpora = Mapping[str, str | Path | Iterable[str | Path]]


@dataclass(frozen=True)
class Requested(Generic[T]):
    item: T
    by_name: bool
    """If it cannot be had, what was asked for by name has failed; what a group brought in is skipped."""


def resolve_systems(
    systems: Systems, profile: str, settings: Mapping[str, Mapping[str, Any]]
) -> list[Requested[Recipe]]:
    def expand(reference: Any) -> list[Requested[Recipe]]:
        if isinstance(reference, str) and reference not in registry.registered():
            if members := registry.groups().get(reference):
                return [Requested(Recipe(name, profile), False) for name in members]
            if is_saved_model(reference):
                raise InputError(
                    f"{reference} is a saved model, which may have seen test documents. Use "
                    "`bench extract` and `bench score` with it, or name its system to train one."
                )
            if file := registry.split_file_reference(reference):
                reference = f"{file[0].absolute()}:{file[1]}"
        if reference not in registry.registered():
            registry.find_class(reference)
        recipe = Recipe(reference, profile)
        if recipe.name != reference and recipe.name in registry.registered():
            if registry.find_class(recipe.name) is not reference:
                raise InputError(f"{recipe.name!r} is a registered system. Give your class another `name`.")
            recipe = Recipe(recipe.name, profile)
        return [Requested(recipe, True)]

    wanted = _distinct("systems", systems, expand)
    for name in settings:
        if name not in wanted:
            raise unknown("system of this run", name, wanted)
    return [
        Requested(Recipe(w.item.reference, profile, settings.get(name, {})), w.by_name)
        for name, w in wanted.items()
    ]


def resolve_datasets(datasets: Datasets) -> list[Requested[Card]]:
    def expand(name: Any) -> list[Requested[Card]]:
        if isinstance(name, str) and name in cards.groups():
            return [Requested(card, False) for card in cards.groups()[name]]
        return [Requested(cards.find_card(name), True)]

    return list(_distinct("datasets", datasets, expand).values())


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
    """The items of a list, of a string with commas, or of a single path or class."""
    if isinstance(given, str) and not os.path.exists(given):  # noqa: PTH110 (Path.exists raises on a long list)
        return [name.strip() for name in given.split(",") if name.strip()]
    return [given] if isinstance(given, str | Path | type | Card) else list(given)


def _distinct(
    kind: str, given: Any, expand: Callable[[Any], list[Requested[Any]]]
) -> dict[str, Requested[Any]]:
    found: dict[str, Requested[Any]] = {}
    for name in names(given):
        for wanted in expand(name):
            earlier = found.get(wanted.item.name, wanted)
            if earlier.item != wanted.item:
                raise InputError(f"Two {kind} are called {wanted.item.name!r}. Rename one of them.")
            found[wanted.item.name] = Requested(wanted.item, wanted.by_name or earlier.by_name)
    if not found:
        raise InputError(f"No {kind} were named. `bench list` shows what there is.")
    return found
