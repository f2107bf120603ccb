"""Regression checks: rerun small slices from nothing, and compare them with a committed baseline."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import ValidationError

from bench.api.check.baseline import Baseline, Slice, read_baseline, write_baseline
from bench.api.check.rerun import Trial, rerun
from bench.api.check.spelling import Spelling
from bench.api.check.verdicts import Verdict
from bench.core import defaults, labels
from bench.core.errors import BenchError, InputError, explain, unknown
from bench.core.registry import Recipe
from bench.running import request

__all__ = ["Verdict", "check_baseline", "update_baseline"]

Settings = Mapping[str, Mapping[str, Any]]
Named = dict[str, request.Requested[Recipe]]
"""The systems that the caller named, by their spelling in the baseline."""


def check_baseline(
    baseline: str | Path = defaults.BASELINE,
    *,
    systems: request.Systems | None = None,
    datasets: request.Datasets | None = None,
    settings: Settings | None = None,
    tolerance: float | None = None,
    exact: bool | None = None,
    limit: int | None = None,
    profile: str | None = None,
    protocol: str | None = None,
    metrics: str | Iterable[str] | None = None,
    data_dir: str | Path | None = None,
    jobs: int | None = None,
) -> list[Verdict]:
    """Rerun a baseline's slices on the CPU, with nothing stored or cached, and compare them with it.

    Args:
        baseline: The baseline file.
        systems: Check only the slices of these systems or groups, written as for `bench.run`.
        datasets: Check only the slices on these datasets or groups.
        settings: Changes to each system's settings for this check, by its name. Secrets are given here.
        tolerance: How much worse a score may get, in place of each slice's own tolerance.
        exact: Whether phrases may change only with a system's version, in place of each slice's own rule.
        limit: The number of documents that the slices are expected to have. Any other is an error.
        profile: The profile that they are expected to have.
        protocol: The protocol that they are expected to have.
        metrics: The metrics that they are expected to have.
        data_dir: Where datasets are kept. The default is `BENCH_DATA_DIR`, or a folder in the cache.
        jobs: How many cores to use. The default is all of them.

    Returns:
        A verdict for each slice. The check fails if `regressed` is true of any.

    Example:
        >>> verdicts = bench.check_baseline("baseline.json", systems="yake")
        >>> assert not any(verdict.regressed for verdict in verdicts)
    """
    path = Path(baseline).expanduser()
    stored = read_baseline(path)
    with _spelling(path, stored) as spelling:
        named = _named_systems(systems, spelling)
        slices = _select(stored.slices, "system", {name: own.by_name for name, own in named.items()}, path)
        slices = _select(slices, "dataset", _named_datasets(datasets, spelling), path)
        expected = _given(
            limit=limit, profile=profile, protocol=protocol, metrics=_metrics(metrics, spelling)
        )
        for piece in slices:
            if not piece.scores:
                raise InputError(f"{path} has no scores for {piece.title}. Pass --update.")
            for name, value in expected.items():
                if value != (own := getattr(piece, name)):
                    raise InputError(f"{path} was made with the {name} {own}. Pass --update to change it.")
        trials = _trials(slices, _given(tolerance=tolerance, exact=exact), settings or {}, named, spelling)
        return rerun(trials, spelling, data_dir, jobs)


def update_baseline(
    baseline: str | Path = defaults.BASELINE,
    *,
    systems: request.Systems | None = None,
    datasets: request.Datasets | None = None,
    settings: Settings | None = None,
    tolerance: float | None = None,
    exact: bool | None = None,
    limit: int | None = None,
    profile: str | None = None,
    protocol: str | None = None,
    metrics: str | Iterable[str] | None = None,
    force: bool = False,
    data_dir: str | Path | None = None,
    jobs: int | None = None,
) -> list[Verdict]:
    """Run slices, and store today's scores and phrases. The baseline's other slices are kept as they are.

    An option that is left out keeps each slice's own value, or the default for a new slice.

    Args:
        baseline: The baseline file, which is made if need be.
        systems: The systems to add or update, written as for `bench.run`. The default is the baseline's.
        datasets: The datasets to run them on. The default is those that they have, or else "demo".
        settings: Changes to each system's settings, by its name. Secrets are used but never stored.
        tolerance: How much worse a score may get. The default is 0.005.
        exact: Whether phrases may change only with a system's version. The default is true for the built-in
            classical systems, which give the same phrases on every machine.
        limit: The number of test documents in a slice. The default is 50.
        profile: The default is "smoke".
        protocol: The scoring protocol. The default is "present".
        metrics: The metrics to compare, as in "F1@5,MAP". The default is F1@5, F1@10 and F1@M.
        force: Store the phrases of an exact slice even if they changed while its version did not.
        data_dir: Where datasets are kept. The default is `BENCH_DATA_DIR`, or a folder in the cache.
        jobs: How many cores to use. The default is all of them.

    Returns:
        A verdict for each slice that was run, which says what changed.

    Example:
        >>> bench.update_baseline("baseline.json", systems="yake[n=2]", datasets="demo", metrics="F1@10,MAP")
    """
    path = Path(baseline).expanduser()
    stored = read_baseline(path) if path.exists() or not systems else Baseline()
    known = {(piece.system, piece.dataset): piece for piece in stored.slices}
    with _spelling(path, stored) as spelling:
        named, on = _named_systems(systems, spelling), _named_datasets(datasets, spelling)
        slices = [
            known.get((system, dataset)) or Slice(system=system, dataset=dataset)
            for system in named or dict.fromkeys(system for system, _ in known)
            for dataset in on or [dataset for own, dataset in known if own == system] or ["demo"]
        ]
        options = _given(tolerance=tolerance, exact=exact, limit=limit, profile=profile, protocol=protocol)
        options |= _given(metrics=_metrics(metrics, spelling))
        verdicts = rerun(_trials(slices, options, settings or {}, named, spelling), spelling, data_dir, jobs)
    for verdict in verdicts:
        if verdict.error:
            raise BenchError(f"{path} is unchanged, because {verdict.before.title} failed: {verdict.error}")
        if verdict.unversioned and not force:
            raise BenchError(
                f"{path} is unchanged, because the phrases of {verdict.before.title} changed while its "
                "version did not, so its stored results would be reused wrongly. Raise its `version`, or "
                "pass --force."
            )
        known[verdict.after.system, verdict.after.dataset] = verdict.after
    write_baseline(path, stored.model_copy(update={"slices": list(known.values())}))
    return verdicts


@contextmanager
def _spelling(path: Path, baseline: Baseline) -> Iterator[Spelling]:
    with TemporaryDirectory() as scratch:
        yield Spelling(path.resolve().parent, baseline.prepare, Path(scratch))


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _named_systems(systems: request.Systems | None, spelling: Spelling) -> Named:
    requested = request.resolve_systems(systems, "smoke", {}) if systems else []
    return {spelling.system(own.item): own for own in requested}


def _named_datasets(datasets: request.Datasets | None, spelling: Spelling) -> dict[str, bool]:
    """Map each dataset's spelling to whether it was named by itself, and not through a group."""
    groups = [spelling.datasets(given) for given in request.names(datasets or [])]
    return {name: len(members) == 1 for members in groups for name in members}


def _metrics(metrics: str | Iterable[str] | None, spelling: Spelling) -> list[str] | None:
    listed = labels.split_commas(metrics) if isinstance(metrics, str) else metrics
    return None if listed is None else list(map(spelling.metric, listed))


def _select(slices: list[Slice], field: str, wanted: Mapping[str, bool], path: Path) -> list[Slice]:
    """Keep the wanted slices. What was named has to be there; of a group, any one member will do."""
    missing = [name for name in wanted if all(getattr(piece, field) != name for piece in slices)]
    named = [name for name in missing if wanted[name]]
    if named or (missing and len(missing) == len(wanted)):
        raise InputError(f"{path} has no slice for {', '.join(named or missing)}. Add it with --update.")
    return [piece for piece in slices if not wanted or getattr(piece, field) in wanted]


def _trials(
    slices: Sequence[Slice], options: Mapping[str, Any], settings: Settings, named: Named, spelling: Spelling
) -> list[Trial]:
    """Apply this call's options and settings to each slice, and build its system's recipe."""
    if not slices:
        raise InputError("The baseline has no slices. Add one with --update --systems S --datasets D.")
    trials = []
    for before in slices:
        try:
            piece = Slice(**{**dict(before), **options})
        except ValidationError as error:
            raise InputError(f"Bad option: {explain(error)}.") from None
        # A label that the caller gave may have secrets that its spelling lacks.
        own = named.get(piece.system)
        recipe = own.item if own else spelling.recipe(piece.system, piece.profile)
        changes = spelling.located({**piece.settings, **settings.get(recipe.name, {})})
        for name in piece.withheld:
            if name not in changes:
                raise InputError(
                    f"The setting {name} of {piece.system} has a secret in it, so the baseline does not hold "
                    f"it. Pass --set {recipe.name}.{name}=VALUE."
                )
        recipe = request.changed(recipe if recipe.model else replace(recipe, profile=piece.profile), changes)
        stored = spelling.stored(recipe, changes)
        wanted = piece.model_copy(update={"settings": stored.public, "withheld": stored.withheld})
        trials.append(Trial(before, wanted, recipe))
    names = dict.fromkeys(trial.recipe.name for trial in trials)
    for name in settings.keys() - names.keys():
        raise unknown("system of this check", name, names)
    return trials
