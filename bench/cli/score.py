"""`bench score`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import bench
from bench.cli import console
from bench.cli import options as o
from bench.cli.reading import Given, with_reading
from bench.core import defaults

if TYPE_CHECKING:
    from bench.results.scored import Result

_MEASURES = ("P", "R", "F1")


@with_reading
def score(
    predictions: Annotated[
        Path, Argument(help="JSON, a table, or a line of a;b;c for each document (docs/files.md).")
    ],
    dataset: Annotated[str, Option(help="A dataset's name or path.")],
    data_dir: o.DataDir = None,
    protocol: o.Protocol = "present",
    gold: o.Gold = None,
    metrics: o.Metrics = None,
    cutoffs: Annotated[
        str | None,
        Option(help="Where to give P, R and F1: numbers, M (all returned) or O (as many as the gold)."),
    ] = None,
    limit: o.Limit = None,
    name: Annotated[
        str | None, Option(help="Also store the predictions in the results, as this system's.")
    ] = None,
    results: o.Results = defaults.RESULTS,
    seed: Annotated[int, Option(help="With --name, which of several runs these predictions are.")] = 0,
    field: Annotated[str | None, Option(help="The field or column that holds the predictions.")] = None,
    phrase_separator: Annotated[str | None, Option(help="What stands between predicted phrases.")] = None,
    stemmed_predictions: Annotated[
        bool, Option("--stemmed-predictions", help="The predictions are stemmed already.")
    ] = False,
    unchecked: Annotated[
        bool, Option("--unchecked", help="Score phrases even if they seem to belong to other documents.")
    ] = False,
    as_json: o.Json = False,
    *,
    reading: Given,
) -> None:
    """Score any file of predictions on a dataset's test split."""
    with console.working():
        result = bench.score(
            predictions,
            bench.dataset(dataset, **reading),
            name=name,
            results=results,
            seed=seed,
            protocol=protocol,
            gold=gold,
            metrics=metrics,
            cutoffs=cutoffs,
            limit=limit,
            data_dir=data_dir,
            field=field,
            phrase_separator=phrase_separator,
            stemmed_predictions=stemmed_predictions,
            unchecked=unchecked,
        )
    remarks = _remarks(result)
    if name:
        remarks.append(f"Stored in {results} as {name}. `bench report` adds it to the tables and figures.")
    if as_json:
        console.say("\n".join(remarks))
        console.print_json([result.as_json()])
    else:
        _print_scores(result.scores)
        print(*remarks, result.signature, sep="\n")


def _remarks(result: "Result") -> list[str]:
    unavailable: dict[str, list[str]] = {}
    for metric, reason in result.unavailable.items():
        unavailable.setdefault(reason, []).append(metric)
    return [
        f"{result.scored:,} scored and {result.left_out:,} left out for having no gold of this kind; "
        f"{result.returned:.1f} phrases returned for a document.",
        *([f"F1@T cuts the lists at {result.tuned_k}."] if result.tuned_k else []),
        *(f"There is no {', '.join(names)}, because {reason}." for reason, names in unavailable.items()),
        *(f"Partial data: {shortfall}." for shortfall in result.partial),
    ]


def _print_scores(scores: dict[str, float]) -> None:
    """Print a row for each cut-off that has precision, recall and F1, and then the other metrics."""
    ends = (name.removeprefix("P") for name in scores if name.startswith("P@"))
    cutoffs = [at for at in ends if all(measure + at in scores for measure in _MEASURES)]
    if cutoffs:
        rows = ([at, *(f"{scores[measure + at]:.4f}" for measure in _MEASURES)] for at in cutoffs)
        console.print_rows(["", *_MEASURES], rows)
        print()
    shown = {measure + at for at in cutoffs for measure in _MEASURES}
    if others := [[name, f"{value:.4f}"] for name, value in scores.items() if name not in shown]:
        console.print_rows(["metric", "score"], others)
        print()
