"""Loading a system, trained or not, for use on your own texts."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.core import devices
from bench.core.errors import InputError
from bench.core.registry import Reference, registered
from bench.core.saved import open_model
from bench.core.system import System
from bench.data.cards import find_card
from bench.data.folds import NO_FOLD
from bench.data.loader import DatasetLoader
from bench.io import cache
from bench.running import request
from bench.running.models import TrainingJob
from bench.running.plan import TrainingData
from bench.running.run import check_seeds
from bench.text.languages import ENGLISH, find_language


def load_system(
    system: Reference | Path,
    /,
    *,
    trained_on: request.Dataset | None = None,
    language: str | None = None,
    model: str | Path | None = None,
    profile: str | None = None,
    device: str | None = None,
    data_dir: str | Path | None = None,
    corpora: request.Corpora | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    **more_settings: Any,
) -> System:
    """A system by name, as `file.py:Class`, as a class, or from a saved model's folder.

    With `trained_on`, it is fitted as a run would fit it on that dataset, or taken from the cache.
    `model` is a saved folder for a class that is not installed. Other keywords are settings.
    """
    changes, chosen = {**(settings or {}), **more_settings}, devices.resolve(device)[0]
    reference = (
        None if isinstance(system, Path) or (isinstance(system, str) and _is_folder(system)) else system
    )
    if reference is None or model:
        if changes or trained_on or language:
            raise InputError(
                "A saved model is used as it was trained: it takes no settings, dataset or language."
            )
        return open_model(Path(model or str(system)).expanduser(), reference, chosen)
    wanted = request.resolve_systems([reference], devices.resolve_profile(profile, device), {})
    if not wanted[0].by_name:
        raise InputError(f"{reference} is a group. Name one system.")
    card = find_card(trained_on) if trained_on else None
    language = find_language(language or (card.language if card else ENGLISH))
    if card and card.language != language:
        raise InputError(f"{card.name} is in {card.language.capitalize()}, not {language.capitalize()}.")
    loaded = replace(wanted[0].item, changes=changes, language=language).build(chosen)
    loaded.require_language(language)
    loaded.require()
    if card:
        check_seeds([seed])
        training_data = TrainingData(DatasetLoader(data_dir), request.resolve_corpora(corpora or {}, [card]))
        if loaded.learns_from:
            domain = training_data.domain(card, loaded)
            shared = domain and not loaded.learns_from.dataset
            fold = NO_FOLD if shared else training_data.learning(card, loaded).whole(seed)
            TrainingJob(fold, domain, seed).fit(loaded, cache.Cache(cache.default_root()))
    return loaded


def _is_folder(name: str) -> bool:
    return name not in registered() and Path(name).expanduser().is_dir()
