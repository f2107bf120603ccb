"""Scores as a data frame, and tables of one's own choosing."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from bench import papers
from bench.api.reporting import Folders, Named, listed, open_result_set
from bench.core import defaults
from bench.core.errors import InputError, unknown
from bench.reporting.choice import choose
from bench.reporting.formats import FORMATS
from bench.reporting.score_table import score_table
from bench.reporting.specification import TableSpec, make_spec, read_spec
from bench.results.frame import data_frame, long_scores
from bench.scoring.protocols import find_protocol
from bench.scoring.selection import Metrics, find_metrics

if TYPE_CHECKING:
    from pandas import DataFrame


def scores(
    results: Folders = defaults.RESULTS,
    metrics: Metrics | None = None,
    *,
    systems: Named | Iterable[Named] | None = None,
    datasets: Named | Iterable[Named] | None = None,
    profile: str | None = None,
    protocol: str = "present",
    gold: str | None = None,
    per_document: bool = False,
) -> "DataFrame":
    """Score stored results, as a pandas DataFrame with a row for each system, dataset, seed and metric.

    The columns are `system`, `dataset`, `split`, `seed`, `metric` and `value`, and then `k` (the tuned
    length), `note` and `signature`. A value that a cell cannot answer is NaN, and its note says why.

    Args:
        results: A results folder, or several.
        metrics: Names or classes. The default is P, R and F1 at 5, 10, 15, M and O, and F1@T.
        systems: Labels or groups. The default is all.
        datasets: Names, groups or paths. The default is all.
        profile: Whose cells to score: "paper", "cpu" or "smoke". The default is the newest cell's.
        protocol: The name of a scoring protocol.
        gold: "present", "absent" or "all". The default is the protocol's.
        per_document: Whether to give a row for each scored document, with its id under `document`.

    Example:
        frame = bench.scores("results/reference", ["F1@5", "MRR@10"])
        frame.pivot(index="system", columns=["dataset", "metric"], values="value")
    """
    rules, measures = find_protocol(protocol, gold), find_metrics(metrics)
    spec = TableSpec(systems=listed(systems), datasets=listed(datasets))
    choice = choose(open_result_set(results, profile), spec)
    found = long_scores(choice.rows, choice.labels, measures, rules)
    return data_frame(found, rules, per_document=per_document)


def table(
    spec: str | Path | None = None,
    *,
    results: Folders = defaults.RESULTS,
    systems: Named | Iterable[Named] | None = None,
    datasets: Named | Iterable[Named] | None = None,
    metrics: Metrics | None = None,
    format: str = "md",
    profile: str | None = None,
    protocol: str | None = None,
    gold: str | None = None,
    rows: Literal["systems", "datasets"] | None = None,
    percent: bool | None = None,
    digits: int | None = None,
    names: Mapping[str, str] | None = None,
    average: bool | None = None,
    published: bool | None = None,
    brief: bool | None = None,
    title: str | None = None,
) -> str:
    """Write one table of stored results, with significance marks, and return its text.

    Args:
        spec: A TOML file that describes the table, or the name of a report's table, such as "table2". Any
            other argument that is given replaces the file's value.
        results: A results folder, or several to show side by side.
        systems: Labels or groups, in order. The default is all.
        datasets: Names, groups or paths, in order. The default is all.
        metrics: Names or classes, in order. The default is F1@T.
        format: "md", "tex" or "csv".
        profile: Whose cells to show: "paper", "cpu" or "smoke". The default is the newest cell's.
        protocol: The name of a scoring protocol. The default is "present".
        gold: "present", "absent" or "all". The default is the protocol's.
        rows: Whether "systems" (the default) or "datasets" are the rows.
        percent: Whether to multiply scores by 100.
        digits: The number of decimals. The default is three, or one in percent.
        names: What to show for a system's label or a dataset's name.
        average: Whether to average over the datasets. The default is to do so.
        published: Whether to add the scores that papers published.
        brief: Whether to keep only the notes that explain the figures and their marks.
        title: The table's caption.

    Example:
        print(bench.table(results="results/reference", systems="yake,maui", metrics="F1@5", format="tex"))
    """
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    base = _find_spec(spec)
    changes: dict[str, Any] = {
        "systems": None if systems is None else listed(systems),
        "datasets": None if datasets is None else listed(datasets),
        **{"protocol": protocol, "gold": gold, "rows": rows, "percent": percent, "digits": digits},
        **{
            "average": average,
            "published": published,
            "brief": brief,
            "title": title,
            "names": {**base.names, **(names or {})},
        },
    }
    fields = dict(base) | {name: value for name, value in changes.items() if value is not None}
    result_set = open_result_set(results, profile)
    # What the caller names is shown, or is an error, whatever the file skips or leaves out.
    named = TableSpec(systems=listed(changes["systems"]), datasets=listed(changes["datasets"]))
    quotable = papers.catalogue().published_systems(base)
    choose(result_set, named, quotable if fields["published"] else ())
    fields |= {f"without_{kind}": [] for kind in ("systems", "datasets") if changes[kind]}
    final = make_spec(fields, "The table")
    rules = find_protocol(final.protocol or "present", final.gold)
    measures = None if metrics is None else find_metrics(metrics)
    made = score_table(result_set, final, papers.catalogue(), rules, measures)
    if made is None:
        raise InputError("The results hold none of this table's systems on any of its datasets.")
    return FORMATS[format](made)


def _find_spec(spec: str | Path | None) -> TableSpec:
    known = papers.catalogue().tables
    if spec is None or spec in known:
        return known[str(spec)] if spec else TableSpec()
    path = Path(spec).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {path}.") if path.suffix else unknown("table", str(spec), known)
    read = read_spec(path)
    # A metric's file is found from the table's file, so that the two can be kept and moved together.
    metrics = [
        str(path.parent / name) if ".py:" in name and name[0] != "~" else name for name in read.metrics
    ]
    return read.model_copy(update={"metrics": metrics})
