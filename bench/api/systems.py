"""Loading a system, trained or not, for use on your own texts."""

import copy
import uuid
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from loky import cpu_count

from bench.core import devices, labels, plugins
from bench.core.errors import BenchError, InputError
from bench.core.registry import Recipe, Reference, registered
from bench.core.saved import load_saved_state, saved_recipe
from bench.core.system import System
from bench.data.cards import find_card
from bench.data.folds import NO_FOLD
from bench.data.loader import DatasetLoader
from bench.io.cache import Cache, default_root
from bench.running import identity, request
from bench.running.fitting import TrainingJob
from bench.running.outside.code import Code, is_built_in
from bench.running.outside.tracing import Tracer
from bench.running.seeding import seeded
from bench.running.tasks import Task
from bench.running.training_data import load_training_data
from bench.running.workers import Machine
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
    """Load a system, ready for `extract`.

    Args:
        system: A name, a label such as "yake[n=2]", "file.py:Class", a class, or a saved model's folder.
        trained_on: The dataset to learn from. The system is fitted exactly as a run would fit it, or is
            taken from the cache.
        language: The language of your texts. The default is the dataset's, or English.
        model: A saved model's folder, for a class that is not installed.
        profile: "paper", "cpu" or "smoke". The default is "paper" on a GPU, and otherwise "cpu".
        device: "cpu", "cuda" or "cuda:N".
        data_dir: Where datasets are kept.
        corpora: Files of unlabelled text for pretraining, by domain.
        seed: The seed to train with.
        settings: Changes to the system's settings. A saved model takes only secrets, such as `api_key`.
        **more_settings: The same, as keywords.

    Example:
        >>> bench.load_system("yake", n=2).extract("Tidal turbines lose power as their blades erode.", k=3)
        >>> bench.load_system("kea", trained_on="demo").save("kea-model")
    """
    request.check_seeds([seed])
    for name in more_settings.keys() & (settings or {}).keys():
        raise InputError(f"The setting {name} is given twice. Keep one of them.")
    with seeded(seed):  # Importing a user's file may draw random numbers.
        recipe = request.changed(
            _recipe(system, model, profile, device), {**(settings or {}), **more_settings}
        )
    if recipe.trained_on and trained_on:
        raise InputError("The dataset to learn from is given twice. Keep one of them.")
    dataset = trained_on or recipe.trained_on
    card = find_card(dataset) if dataset else None
    if recipe.model and (card or (language and find_language(language) != recipe.language)):
        raise InputError("A saved model is used as it was trained: it takes no other dataset or language.")
    if not recipe.model:
        recipe = replace(recipe, language=find_language(language or (card.language if card else ENGLISH)))
    if card and card.language != recipe.language:
        raise InputError(
            f"{card.name} is in {card.language.capitalize()}, not {recipe.language.capitalize()}."
        )
    code = None
    if card:
        with suppress(InputError):  # A class that cannot be sent to a worker is fitted here.
            code = Code.of(recipe)
    with seeded(seed):
        loaded = recipe.build(devices.resolve(device)[0], seed)
    loaded.require_imports()
    if recipe.model:
        load_saved_state(loaded, recipe.model)
        return loaded
    loaded.require_language(recipe.language)
    loaded.require()
    if card and loaded.learns_from:
        cache, own_corpora = Cache(default_root()), request.resolve_corpora(corpora or {}, [card])
        loader = DatasetLoader(data_dir, cache=cache)
        wanted = replace(loaded.learns_from, afterwards=())
        learning, domain, _ = load_training_data(loader, card, wanted, own_corpora, tested=False)
        fingerprint = identity.fingerprint(recipe, loaded, code, cache)
        job = TrainingJob.of(fingerprint, learning.whole(seed) if learning else NO_FOLD, domain, seed)
        _fit(loaded, recipe, code, job, cache)
    return loaded


def _recipe(
    system: Reference | Path, model: str | Path | None, profile: str | None, device: str | None
) -> Recipe:
    if not isinstance(system, type) and system not in registered() and Path(system).expanduser().is_dir():
        return saved_recipe(Path(model or system).expanduser(), None, {})
    if isinstance(system, Path):
        raise InputError(f"{system} is not a saved model: there is no such folder.")
    if isinstance(system, str) and (file := Recipe(labels.parse(system)[0], "").file):
        plugins.load_plugin(file, fresh=True)
    requested, *_ = request.resolve_systems([system], devices.resolve_profile(profile, device), {})
    if not requested.by_name:
        raise InputError(f"{system} is a group. Name one system.")
    if model:
        return saved_recipe(Path(model).expanduser(), requested.item.reference, requested.item.changes)
    return requested.item


def _fit(system: System, recipe: Recipe, code: Code | None, job: TrainingJob, cache: Cache) -> None:
    """Fit a system so that no state of this process reaches a model that runs will use."""
    if is_built_in(type(system)):
        job.fit(system, cache)
    elif code and system.can_save and not Tracer.running:
        machine = Machine(cpu_count(only_physical_cores=True), [system.device])
        task = Task(0, system.name, recipe, code, job.seed, cache, job)
        for _, outcome in list(machine.perform(deque([task]), system.threaded)):
            if isinstance(outcome, BenchError):
                raise outcome
        load_saved_state(system, job.model_folder(cache))
    else:
        for name in dir(type(system)):  # What `fit` gathers must not stay in the class, which a run may get.
            if (
                not name.startswith("__")
                and name not in vars(system)
                and type(getattr(type(system), name, None)) in (list, dict, set)
            ):
                setattr(system, name, copy.copy(getattr(system, name)))
        private = replace(job, key=uuid.uuid4().hex)
        private.fit(system, cache)
        private.discard(cache)
