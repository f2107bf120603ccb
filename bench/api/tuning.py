"""Choosing a system's settings on validation data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

from bench.api.running import plan, run
from bench.core import defaults
from bench.core.errors import BenchError, InputError
from bench.core.registry import Reference
from bench.core.secrets import without_secrets
from bench.data.cards import find_card
from bench.results.scored import Result
from bench.running import request
from bench.scoring.metric import Metric
from bench.scoring.selection import DEFAULT_METRICS, find_metric


@dataclass(frozen=True)
class Trial:
    """One combination of settings on the validation documents."""

    settings: dict[str, Any]
    system: str
    """Its label, such as `yake[n=2]`."""
    value: float | None
    """The metric's mean over the seeds, or None if a cell failed or cannot answer it."""
    results: list[Result]


@dataclass(frozen=True)
class Tuning:
    metric: str
    trials: list[Trial]
    best: Trial
    test: list[Result]
    """The best trial's results on the test set, one for each seed."""


def tune(
    system: Reference,
    dataset: request.Dataset,
    grid: Mapping[str, Iterable[Any]],
    *,
    metric: str | Metric = "F1@10",
    settings: Mapping[str, Any] | None = None,
    profile: str | None = None,
    seeds: Sequence[int] = (0,),
    corpora: request.Corpora | None = None,
    force: bool = False,
    results: str | Path = defaults.RESULTS,
    data_dir: str | Path | None = None,
    jobs: int | None = None,
    device: str | None = None,
    timeout: float = defaults.TIMEOUT,
    train_timeout: float | None = None,
    reports: str | Path | None = defaults.REPORTS,
    protocol: str = "present",
    gold: str | None = None,
) -> Tuning:
    """Try every combination of settings on validation data, and run only the best one on the test set.

    Args:
        system: A name, "file.py:Class" or a class.
        dataset: A name, a path or a card. It needs a split to learn from, which lends the validation data.
        grid: The values to try for each setting. `k`, the length of a ranker's list, can be one of them.
        metric: The metric that chooses. Of equally good combinations, the first wins.
        settings: Changes to the settings that are not in the grid.

    The other arguments are those of `bench.run`. Trials are stored as cells, so none is computed twice.

    Example:
        >>> tuning = bench.tune("yake", "demo", {"n": [1, 2, 3]})
        >>> print(tuning.best.settings, tuning.test[0].scores["F1@10"])
    """
    shared: dict[str, Any] = {
        name: value
        for name, value in locals().items()
        if name not in ("system", "dataset", "grid", "metric", "settings", "reports")
    }
    chosen, card, combinations = find_metric(metric), find_card(dataset), _combinations(grid)
    requested, *others = request.resolve_systems([system], "", {})
    if others or not requested.by_name:
        raise InputError(f"{system} is a group. Name one system.")
    base = request.changed(requested.item, settings or {})
    recipes = [request.with_changes(base, dict(combination)) for combination in combinations]
    planned = plan(recipes, card, reports=reports, **shared)
    if len(planned.cells) != len(recipes) * (count := len(set(seeds))):
        raise InputError(f"Some combinations of the grid are the same {base.name}. Give each value once.")
    found = run(recipes, card.validation(), reports=None, metrics=[chosen], **shared)
    trials = [
        _trial(own, found[at * count : (at + 1) * count], chosen) for at, own in enumerate(combinations)
    ]
    sign = 1 if chosen.higher_is_better else -1
    ranked = [(sign * trial.value, -at) for at, trial in enumerate(trials) if trial.value is not None]
    if not ranked:
        reason = found[0].reason or found[0].unavailable.get(chosen.name, "there is no gold to score against")
        raise BenchError(f"No combination has a {chosen.name} on the validation data: {reason}")
    best = -max(ranked)[1]
    metrics: list[str | Metric] | None = (
        None if chosen.name in DEFAULT_METRICS else [chosen, *DEFAULT_METRICS]
    )
    test = run([recipes[best]], card, reports=reports, metrics=metrics, **shared)
    return Tuning(chosen.name, trials, trials[best], test)


def _combinations(grid: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    values = {name: [own] if isinstance(own, str) else list(own) for name, own in grid.items()}
    if not values or not all(values.values()):
        raise InputError("The grid needs a setting and its values, as in --grid n=1,2,3.")
    return [dict(zip(values, combination, strict=True)) for combination in product(*values.values())]


def _trial(settings: dict[str, Any], results: list[Result], metric: Metric) -> Trial:
    usable = all(result.status == "ok" and metric.name in result.scores for result in results)
    value = fmean(result.scores[metric.name] for result in results) if usable else None
    return Trial(without_secrets(settings), results[0].system, value, results)
