"""`bench run`."""

from collections import Counter
from dataclasses import asdict, astuple
from typing import Annotated, Any

from typer import Exit, Option

import bench
from bench.cli import console
from bench.cli import options as o
from bench.cli.reading import Given, described, with_reading
from bench.cli.results import show_results
from bench.core import defaults


@with_reading
def run(
    systems: Annotated[str, Option(help=o.SYSTEMS)],
    datasets: Annotated[str, Option(help=o.DATASETS)],
    data_dir: o.DataDir = None,
    results: o.Results = defaults.RESULTS,
    reports: o.Reports = defaults.REPORTS,
    no_reports: o.NoReports = False,
    profile: o.Profile = None,
    protocol: o.Protocol = "present",
    gold: o.Gold = None,
    metrics: o.Metrics = None,
    pair: o.Pair = None,
    limit: o.Limit = None,
    seeds: o.Seeds = "0",
    k: Annotated[int, Option("--k", help="The length of a ranker's own list of phrases.")] = 10,
    settings: o.Set = None,
    trained_on: Annotated[
        str | None,
        Option(help="Fit on this dataset, in place of each dataset's own learning split.", metavar="DATASET"),
    ] = None,
    corpus: o.Corpus = None,
    jobs: o.Jobs = None,
    device: o.Device = None,
    timeout: o.Timeout = defaults.TIMEOUT,
    train_timeout: o.TrainTimeout = None,
    force: o.Force = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only show what is stored, and what the rest would download and cost.")
    ] = False,
    scheduler: Annotated[
        str | None, Option(help="Run on the Dask cluster at this address.", metavar="ADDRESS")
    ] = None,
    as_json: o.Json = False,
    *,
    reading: Given,
) -> None:
    """Fit, extract, score, and write the reports. Only what is missing or stale is computed."""
    from bench.running.request import names

    chosen = described([*names(datasets), *filter(None, [trained_on])], reading)
    options: dict[str, Any] = {
        "trained_on": chosen.pop() if trained_on else None,
        "data_dir": data_dir,
        "results": results,
        "reports": None if no_reports else reports,
        "profile": profile,
        "protocol": protocol,
        "gold": gold,
        "metrics": metrics,
        "pair": pair,
        "limit": limit,
        "seeds": o.parse_seeds(seeds),
        "k": k,
        "settings": o.parse_settings(settings),
        "corpora": o.parse_corpora(corpus),
        "jobs": jobs,
        "device": device,
        "timeout": timeout,
        "train_timeout": train_timeout,
        "force": force,
        "scheduler": scheduler,
    }
    if dry_run:
        with console.working():
            plan = bench.plan(systems, chosen, **options)
        if as_json:
            console.print_json([asdict(cell) for cell in plan.cells])
            console.say(plan.describe())
        else:
            console.print_rows(
                ["dataset", "system", "seed", "plan"], (list(map(str, astuple(c))) for c in plan.cells)
            )
            print(f"\n{plan.describe()}")
        return
    with console.working():
        cells = bench.run(systems, chosen, **options)
    show_results(cells, as_json)
    states = Counter(
        "reused" if cell.reused else "computed" if cell.status == "ok" else cell.status for cell in cells
    )
    counts = ", ".join(f"{states[state]} {state}" for state in ("computed", "reused", "skipped", "failed"))
    places = (
        f"Results are in {results}" if no_reports else f"Results are in {results}, and reports in {reports}"
    )
    console.say(f"{counts}. {places}.")
    if states["failed"] or states["skipped"] == len(cells):
        raise Exit(1)
