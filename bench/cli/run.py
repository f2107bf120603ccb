"""`bench run` and `bench report`."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from bench import defaults
from bench.cli import console
from bench.cli import options as o
from bench.cli.reading import Given, described, with_reading

if TYPE_CHECKING:
    from bench.results.scored import Result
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
    from bench import api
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
        cells = api.run(systems, chosen, reports=reports, protocol=protocol, pair=pair, **options)
    _show(cells, as_json)
    states = Counter(
        "reused" if cell.reused else "computed" if cell.status == "ok" else cell.status for cell in cells
    )
    counts = ", ".join(f"{states[state]} {state}" for state in ("computed", "reused", "skipped", "failed"))
    console.say(f"{counts}. Results are in {results}, and reports in {reports}.")
    if states["failed"] or states["skipped"] == len(cells):
        raise Exit(1)


@with_reading
def report(
    results: o.Results = defaults.RESULTS,
    reports: o.Reports = defaults.REPORTS,
    profile: o.StoredProfile = None,
    protocol: o.Protocol = "present",
    gold: o.Gold = "present",
    pair: o.Pair = None,
    data_dir: o.DataDir = None,
    datasets: Annotated[
        str | None, Option(help="The paths of your own datasets, for the explorer's texts.")
    ] = None,
    as_json: o.Json = False,
    *,
    reading: Given,
) -> None:
    """Rebuild the tables and figures from a results folder, under any protocol."""
    from bench import api

    with console.working():
        cells = api.report(
            results,
            reports,
            profile=profile,
            protocol=protocol,
            gold=gold,
            pair=pair,
            data_dir=data_dir,
            datasets=described(datasets or [], reading),
        )
    _show(cells, as_json)
    console.say(f"Reports are in {reports}.")


def _show(cells: "Sequence[Result]", as_json: bool) -> None:
    if as_json:
        console.print_json([cell.as_json() for cell in cells])
        return
    from bench.data.cards import bundled_cards

    rows = []
    for cell in cells:
        figures = [f"{cell.scores[name]:.3f}" if cell.scores else "" for name in ("F1@5", "F1@10", "F1@M")]
        remarks = [f"{cell.status}: {cell.reason}"] if cell.reason else ["partial data"] * bool(cell.partial)
        remarks += [f"{cell.left_out} of {cell.scored + cell.left_out} left out"] * bool(cell.left_out)
        dataset = cell.dataset + f" (first {cell.limit})" * bool(cell.limit)
        rows.append(
            [
                dataset,
                cell.system,
                str(cell.seed),
                *figures,
                f"{cell.returned:.1f}" * bool(cell.scores),
                "; ".join(remarks),
            ]
        )
    console.print_rows(["dataset", "system", "seed", "F1@5", "F1@10", "F1@M", "phrases", "notes"], rows)
    print("", *dict.fromkeys(f"profile:{cell.profile}|{cell.signature}" for cell in cells), sep="\n")
    if any(cell.left_out for cell in cells):
        print("This protocol leaves out documents that have no gold of the kind that is scored.")
    for name, card in bundled_cards().items():
        if card.caveat and any(cell.dataset == name for cell in cells):
            print(card.caveat)


def _show_plan(systems: str, datasets: list[Any], options: dict[str, Any], as_json: bool) -> None:
    from bench.data.library import Library
    from bench.running.run import Run

    library, requested = Library(options["data_dir"], download=False), Run(systems, datasets, **options)
    with console.working(), closing(requested.open_pool()) as pool:
        cells, profile = requested.plan(library, pool)
    rows = [(cell.card.name, cell.record.label, cell.record.seed, _intention(cell)) for cell in cells]
    header = ("dataset", "system", "seed", "plan")
    if as_json:
        console.print_json([dict(zip(header, row, strict=True)) for row in rows])
        return
    console.print_rows(header, (list(map(str, row)) for row in rows))
    downloads = dict.fromkeys([*library.pending(), *(name for cell in cells for name in cell.downloads)])
    print(f"\nProfile: {profile}. To download: {', '.join(downloads) or 'nothing'}.")


def _intention(cell: "Cell") -> str:
    from bench.data.library import PendingDownloadError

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
