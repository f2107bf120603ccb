"""Regression checks: rerun small slices from nothing, and compare them with a committed baseline."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

import bench
from bench.core import defaults
from bench.core.errors import BenchError, InputError, explain, unknown
from bench.core.registry import Recipe, split_file_reference
from bench.data.cards import bundled_cards, groups
from bench.io import files
from bench.results.scored import Result
from bench.running import request
from bench.scoring.predictions import read_predictions

DEFAULT_TOLERANCE = 0.005
_METRICS = ("F1@5", "F1@10", "F1@M")


class Slice(BaseModel):
    """One system on a few documents. Paths are relative to the baseline's folder."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    system: str
    dataset: str
    limit: int | None = 50
    profile: str = "smoke"
    protocol: str = "present"
    settings: dict[str, Any] = {}
    tolerance: float = Field(default=DEFAULT_TOLERANCE, ge=0)
    scores: dict[str, float] = {}
    phrases: str = ""
    """A hash of the predictions, which shows a change that moved no score."""


class Baseline(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: int = Field(default=1, le=1)
    slices: list[Slice] = Field(min_length=1)


@dataclass(frozen=True)
class Verdict:
    before: Slice
    after: Slice
    error: str | None

    @property
    def moved(self) -> dict[str, float]:
        """The change in each score that changed."""
        changes = {name: self.after.scores.get(name, 0.0) - old for name, old in self.before.scores.items()}
        return {name: round(change, 6) for name, change in changes.items() if change and not self.error}

    @property
    def regressed(self) -> bool:
        return bool(self.error) or any(change < -self.before.tolerance for change in self.moved.values())


def check_baseline(
    baseline: str | Path = defaults.BASELINE,
    *,
    systems: str | Iterable[str] | None = None,
    datasets: request.Datasets | None = None,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    data_dir: str | Path | None = None,
    jobs: int | None = None,
    **options: Any,
) -> list[Verdict]:
    """Rerun a baseline's slices, or only those of the given systems and datasets.

    `settings` and the `tolerance` option override the slices' own. Other options have to equal them.
    """
    path = Path(baseline)
    slices = _select(_read(path), path, systems, datasets)
    for piece in slices:
        if not piece.scores:
            raise InputError(f"{path} has no scores for {piece.system} on {piece.dataset}. Pass --update.")
        for name, value in options.items():
            if name != "tolerance" and value not in (None, getattr(piece, name)):
                raise InputError(
                    f"{path} was made with the {name} {getattr(piece, name)}. Pass --update to change it."
                )
    return _rerun(_adjusted(slices, path, settings, options), path, data_dir, jobs)


def update_baseline(
    baseline: str | Path = defaults.BASELINE,
    *,
    systems: str | Iterable[str] | None = None,
    datasets: request.Datasets | None = None,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    data_dir: str | Path | None = None,
    jobs: int | None = None,
    **options: Any,
) -> list[Verdict]:
    """Store today's scores. Slices of the given systems and datasets are added, and all others are kept.

    `options` are a slice's `limit`, `profile`, `protocol` and `tolerance`.
    """
    path = Path(baseline)
    known = (
        {(piece.system, piece.dataset): piece for piece in _read(path)}
        if path.exists() or not systems
        else {}
    )
    names = _system_names(systems, path) if systems else list(dict.fromkeys(system for system, _ in known))
    if datasets:
        pairs = [(system, dataset) for dataset in _dataset_names(datasets, path) for system in names]
    else:
        pairs = [
            pair for system in names for pair in [p for p in known if p[0] == system] or [(system, "demo")]
        ]
        pairs.sort(key=lambda pair: pair[1])
    slices = [known.get(pair) or Slice(system=pair[0], dataset=pair[1]) for pair in pairs]
    verdicts = _rerun(_adjusted(slices, path, settings, options), path, data_dir, jobs)
    for verdict in verdicts:
        if verdict.error:
            raise BenchError(
                f"{path} is unchanged, because {verdict.before.system} on {verdict.before.dataset} "
                f"failed: {verdict.error}"
            )
        known[verdict.after.system, verdict.after.dataset] = verdict.after
    files.write_text(path, Baseline(slices=list(known.values())).model_dump_json(indent=1) + "\n")
    return verdicts


def _read(path: Path) -> list[Slice]:
    if not path.is_file():
        raise InputError(
            f"There is no baseline {path}. Make one with: bench check --update --systems S --datasets D"
        )
    try:
        return Baseline.model_validate_json(path.read_text("utf-8-sig", errors="replace")).slices
    except ValidationError as error:
        raise InputError(f"{path} is not a valid baseline: {explain(error)}.") from None


def _adjusted(
    slices: Sequence[Slice],
    path: Path,
    settings: Mapping[str, Mapping[str, Any]] | None,
    options: Mapping[str, Any],
) -> list[Slice]:
    changes, given = settings or {}, {name: value for name, value in options.items() if value is not None}
    names = [_recipe(piece, path).name for piece in slices]
    for name in changes.keys() - names:
        raise unknown("system of this check", name, dict.fromkeys(names))
    try:
        return [
            Slice(**{**dict(piece), **given, "settings": {**piece.settings, **changes.get(name, {})}})
            for piece, name in zip(slices, names, strict=True)
        ]
    except ValidationError as error:
        raise InputError(f"Bad option: {explain(error)}.") from None


def _recipe(piece: Slice, baseline: Path) -> Recipe:
    return Recipe(_move_system(piece.system, lambda file: _absolute(file, baseline)), piece.profile)


def _select(slices: list[Slice], path: Path, systems: Any, datasets: Any) -> list[Slice]:
    """What was named has to be in the baseline; of a group, whatever is there."""
    for field, given, expand in (("system", systems, _system_names), ("dataset", datasets, _dataset_names)):
        if given:
            wanted = set(expand(given, path))
            missing = wanted - {getattr(piece, field) for piece in slices}
            named = {
                name for part in request.names(given) if len(own := expand([part], path)) == 1 for name in own
            }
            if missing & named or missing == wanted:
                raise InputError(
                    f"{path} has no slice for {', '.join(sorted(missing & named or missing))}. "
                    "Add it with --update."
                )
            slices = [piece for piece in slices if getattr(piece, field) in wanted]
    return slices


def _system_names(systems: Any, baseline: Path) -> list[str]:
    """Each system as the baseline spells it."""
    recipes = [wanted.item for wanted in request.resolve_systems(systems, "smoke", {})]
    if not all(isinstance(recipe.reference, str) for recipe in recipes):
        raise InputError("A baseline names its systems, so pass a class as 'file.py:Class'.")
    return [_move_system(str(recipe.reference), lambda file: _relative(file, baseline)) for recipe in recipes]


def _dataset_names(datasets: Any, baseline: Path) -> list[str]:
    request.resolve_datasets(datasets)
    members = {name: [card.name for card in cards] for name, cards in groups().items()} | {
        name: [name] for name in bundled_cards()
    }
    return [
        name
        for given in request.names(datasets)
        for name in members.get(given) or [_relative(Path(given), baseline)]
    ]


def _relative(path: Path, baseline: Path) -> str:
    relative = Path(os.path.relpath(path.expanduser().resolve(), baseline.resolve().parent)).as_posix()
    # The leading "./" keeps a folder called "inspec" apart from the benchmark.
    return relative if relative.startswith("../") else f"./{relative}"


def _absolute(path: str | Path, baseline: Path) -> Path:
    return (baseline.resolve().parent / path).resolve()


def _move_system(reference: str, move: Callable[[Path], object]) -> str:
    file = split_file_reference(reference)
    return f"{move(file[0])}:{file[1]}" if file else reference


def _rerun(
    slices: Sequence[Slice], baseline: Path, data_dir: str | Path | None, jobs: int | None
) -> list[Verdict]:
    def conditions(piece: Slice) -> tuple[str, int | None, str, str]:
        return piece.dataset, piece.limit, piece.profile, piece.protocol

    verdicts = []
    # With nothing stored and nothing cached, a change shows even if nobody raised a version.
    with TemporaryDirectory() as scratch:
        for (dataset, limit, profile, protocol), grouped in groupby(slices, key=conditions):
            pieces = list(grouped)
            recipes = [_recipe(piece, baseline) for piece in pieces]
            results = bench.run(
                [recipe.reference for recipe in recipes],
                [dataset if dataset in bundled_cards() else _absolute(dataset, baseline)],
                settings={recipe.name: piece.settings for recipe, piece in zip(recipes, pieces, strict=True)},
                limit=limit,
                profile=profile,
                protocol=protocol,
                data_dir=data_dir,
                jobs=jobs,
                device="cpu",
                results=Path(scratch, "results"),
                cache_dir=Path(scratch, "cache"),
                reports=None,
            )
            verdicts += [_verdict(*pair) for pair in zip(pieces, results, strict=True)]
    return verdicts


def _verdict(before: Slice, result: Result) -> Verdict:
    if result.status != "ok" or result.predictions is None or not result.scores:
        return Verdict(before, before, result.reason or "its documents have no gold to score against")
    scores = {name: round(result.scores[name], 4) for name in _METRICS}
    phrases = files.digest(read_predictions(result.predictions))
    return Verdict(before, before.model_copy(update={"scores": scores, "phrases": phrases}), None)
