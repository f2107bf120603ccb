"""`bench report`."""

from typing import Annotated

from typer import Option

from bench.cli import console
from bench.cli import options as o
from bench.cli.reading import Given, described, with_reading
from bench.cli.results import ResultFolders, show_results
from bench.core import defaults


@with_reading
def report(
    results: ResultFolders = None,
    reports: o.Reports = defaults.REPORTS,
    profile: o.StoredProfile = None,
    protocol: o.Protocol = "present",
    gold: o.Gold = None,
    metrics: o.Metrics = None,
    pair: o.Pair = None,
    data_dir: o.DataDir = None,
    datasets: Annotated[
        str | None, Option(help="The paths of your own datasets for the explorer, if they have moved.")
    ] = None,
    as_json: o.Json = False,
    *,
    reading: Given,
) -> None:
    """Rebuild the tables and figures from a results folder, under any protocol."""
    import bench

    with console.working():
        cells = bench.report(
            results or defaults.RESULTS,
            reports,
            profile=profile,
            protocol=protocol,
            gold=gold,
            metrics=metrics,
            pair=pair,
            data_dir=data_dir,
            datasets=described(datasets or [], reading),
        )
    show_results(cells, as_json)
    console.say(f"Reports are in {reports}.")
