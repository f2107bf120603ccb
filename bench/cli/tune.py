"""`bench tune`."""

from collections.abc import Sequence
from typing import Annotated, Any

from typer import Exit, Option

import bench
from bench.cli import console
from bench.cli import options as o
from bench.cli.reading import Given, described, with_reading
from bench.cli.results import show_results
from bench.core import defaults
from bench.core.errors import InputError


@with_reading
def tune(
    system: Annotated[str, Option(help="A system's name, or FILE.py:CLASS.")],
    dataset: Annotated[str, Option(help="A dataset's name or path. It needs a split to learn from.")],
    grid: Annotated[
        list[str],
        Option(help="A setting and its values to try. Repeat it for each setting.", metavar="KEY=A,B,C"),
    ],
    metric: Annotated[str, Option(help="The metric that chooses the winner.")] = "F1@10",
    data_dir: o.DataDir = None,
    results: o.Results = defaults.RESULTS,
    reports: o.Reports = defaults.REPORTS,
    no_reports: o.NoReports = False,
    profile: o.Profile = None,
    protocol: o.Protocol = "present",
    gold: o.Gold = None,
    seeds: o.Seeds = "0",
    settings: o.Set = None,
    corpus: o.Corpus = None,
    jobs: o.Jobs = None,
    device: o.Device = None,
    timeout: o.Timeout = defaults.TIMEOUT,
    train_timeout: o.TrainTimeout = None,
    force: o.Force = False,
    as_json: o.Json = False,
    *,
    reading: Given,
) -> None:
    """Try every combination of settings on validation data, and run only the best on the test set."""
    with console.working():
        tuning = bench.tune(
            system,
            described([dataset], reading)[0],
            _parse_grid(grid),
            metric=metric,
            settings=o.settings_of(system, settings),
            profile=profile,
            seeds=o.parse_seeds(seeds),
            corpora=o.parse_corpora(corpus),
            force=force,
            results=results,
            data_dir=data_dir,
            jobs=jobs,
            device=device,
            timeout=timeout,
            train_timeout=train_timeout,
            reports=None if no_reports else reports,
            protocol=protocol,
            gold=gold,
        )
    if as_json:
        trials = [{"system": t.system, "settings": t.settings, "value": t.value} for t in tuning.trials]
        best, test = trials[tuning.trials.index(tuning.best)], [result.as_json() for result in tuning.test]
        console.print_json({"metric": tuning.metric, "trials": trials, "best": best, "test": test})
    else:
        rows = (
            [
                trial.system,
                *map(str, trial.settings.values()),
                "n/a" if trial.value is None else f"{trial.value:.4f}",
                "best" if trial is tuning.best else trial.results[0].reason or "",
            ]
            for trial in tuning.trials
        )
        validation = f"{tuning.metric} on {tuning.best.results[0].dataset}"
        console.print_rows(["system", *tuning.best.settings, validation, "notes"], rows)
        print("\nThe best, on the test set:\n")
        show_results(tuning.test, as_json=False)
    every = [*tuning.test, *(result for trial in tuning.trials for result in trial.results)]
    if any(result.status != "ok" for result in every):
        raise Exit(1)


def _parse_grid(assignments: Sequence[str]) -> dict[str, list[Any]]:
    from bench.core import labels

    grid: dict[str, list[Any]] = {}
    for assignment in assignments:
        name, equals, values = (part.strip() for part in assignment.partition("="))
        if not (name and equals):
            raise InputError(f"--grid takes KEY=A,B,C, as in n=1,2,3, not {assignment!r}.")
        if name in grid:
            raise InputError(f"--grid gives the setting {name} twice. List all its values in one.")
        grid[name] = [labels.parse_value(value) for value in labels.split_commas(values)]
    return grid
