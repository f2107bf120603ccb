"""`bench run`."""

from collections import Counter
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from bench.cli import console
from bench.cli import options as o
from bench.cli.reading import Given, described, with_reading
from bench.cli.results import show_results
from bench.core import defaults

if TYPE_CHECKING:
    from bench.running.plan import Cell


@with_reading
def run(
    systems: Annotated[str, Option(help=o.SYSTEMS)],
    datasets: Annotated[str, Option(help=o.DATASETS)],
    data_dir: o.DataDir = None,
    results: o.Results = defaults.RESULTS,
    reports: o.Reports = defaults.REPORTS,
    profile: o.Profile = None,
    protocol: o.Protocol = "present",
    pair: o.Pair = None,
    limit: o.Limit = None,
    seeds: Annotated[str, Option(help="The seeds to run, separated by commas.")] = "0",
    k: Annotated[int, Option("--k", help="How many phrases rankers are asked for.")] = 10,
    settings: o.Set = None,
    corpus: o.Corpus = None,
    jobs: o.Jobs = None,
    device: o.Device = None,
    timeout: Annotated[
        float, Option(help="Seconds for a document, and again for each 100,000 characters.")
    ] = defaults.TIMEOUT,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show what is stored, and what would be downloaded and trained.")
    ] = False,
    scheduler: Annotated[
        str | None, Option(help="Run on the Dask cluster at this address.", metavar="ADDRESS")
    ] = None,
    as_json: o.Json = False,
    *,
    reading: Given,
) -> None:
    """Fit, extract, score, and write the reports. Only what is missing is computed."""
    import bench
    from bench.scoring.protocols import find_protocol

    options: dict[str, Any] = {
        "data_dir": data_dir,
        "results": results,
        "profile": profile,
        "limit": limit,
        "seeds": o.parse_seeds(seeds),
        "k": k,
        "settings": o.parse_settings(settings),
        "corpora": o.parse_corpora(corpus),
        "jobs": jobs,
        "device": device,
        "timeout": timeout,
        "scheduler": scheduler,
    }
    chosen = described(datasets, reading)
    if dry_run:
        find_protocol(protocol)
        _show_plan(systems, chosen, options, as_json)
        return
    with console.working():
        cells = bench.run(systems, chosen, reports=reports, protocol=protocol, pair=pair, **options)
    show_results(cells, as_json)
    states = Counter(
        "reused" if cell.reused else "computed" if cell.status == "ok" else cell.status for cell in cells
    )
    counts = ", ".join(f"{states[state]} {state}" for state in ("computed", "reused", "skipped", "failed"))
    console.say(f"{counts}. Results are in {results}, and reports in {reports}.")
    if states["failed"] or states["skipped"] == len(cells):
        raise Exit(1)


def _show_plan(systems: str, datasets: list[Any], options: dict[str, Any], as_json: bool) -> None:
    from bench.data.loader import DatasetLoader
    from bench.running.run import Run

    loader, requested = DatasetLoader(options["data_dir"], download=False), Run(systems, datasets, **options)
    with console.working(), closing(requested.open_pool()) as pool:
        cells, profile = requested.plan(loader, pool)
    rows = [(cell.card.name, cell.record.label, cell.record.seed, _intention(cell)) for cell in cells]
    header = ("dataset", "system", "seed", "plan")
    if as_json:
        console.print_json([dict(zip(header, row, strict=True)) for row in rows])
        return
    console.print_rows(header, (list(map(str, row)) for row in rows))
    downloads = dict.fromkeys([*loader.pending(), *(name for cell in cells for name in cell.downloads)])
    print(f"\nProfile: {profile}. To download: {', '.join(downloads) or 'nothing'}.")


def _intention(cell: "Cell") -> str:
    from bench.data.loader import PendingDownloadError

    if cell.stored:
        return "stored"
    if isinstance(cell.error, PendingDownloadError):
        return "download, then " + ("train and extract" if cell.learns else "extract")
    if cell.error:
        return f"{'skip' if cell.record.status == 'skipped' else 'fail'}: {cell.record.reason}"
    steps = [f"{'pretrain' if cell.domain_use == 'text' else 'train'} (once for its domain)"] * bool(
        cell.domain
    )
    steps += [f"train{' further' * cell.further} ({cell.learning.description})"] if cell.learning else []
    return ", ".join([*steps, "extract"])
