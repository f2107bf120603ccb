"""`bench score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bench.cli import console
from bench.cli import options as o
from bench.cli.reading import Given, with_reading
from bench.core import defaults


@with_reading
def score(
    predictions: Annotated[
        Path, Argument(help='A file of {"id": ..., "keyphrases": [...]} lines, or of a;b;c lines.')
    ],
    dataset: Annotated[str, Option(help="A dataset's name or path.")],
    data_dir: o.DataDir = None,
    protocol: o.Protocol = "present",
    gold: o.Gold = "present",
    cutoffs: Annotated[
        str, Option(help="Numbers, M (all returned) or O (as many as the gold).")
    ] = "5,10,M,O",
    limit: o.Limit = None,
    name: Annotated[
        str | None, Option(help="Also store the predictions in the results, as this system's.")
    ] = None,
    results: o.Results = defaults.RESULTS,
    seed: Annotated[int, Option(help="With --name: which of several runs these are.")] = 0,
    as_json: o.Json = False,
    *,
    reading: Given,
) -> None:
    """Score any file of predictions on a dataset's test split."""
    import bench

    with console.working():
        result = bench.score(
            predictions,
            bench.dataset(dataset, **reading),
            name=name,
            results=results,
            seed=seed,
            protocol=protocol,
            gold=gold,
            cutoffs=cutoffs.split(","),
            limit=limit,
            data_dir=data_dir,
        )
    remarks = [
        f"{result.scored:,} scored and {result.left_out:,} left out for having no {gold} gold; "
        f"{result.returned:.1f} phrases returned for a document.",
        *(f"Partial data: {shortfall}." for shortfall in result.partial),
    ]
    if name:
        remarks.append(f"Stored in {results} as {name}. `bench report` adds it to the tables and figures.")
    if as_json:
        console.say("\n".join(remarks))
        console.print_json([result.as_json()])
        return
    names = [name.removeprefix("P") for name in result.scores if name.startswith("P@")]
    measures = ("P", "R", "F1")
    console.print_rows(
        ["", *measures], ([at, *(f"{result.scores[m + at]:.4f}" for m in measures)] for at in names)
    )
    print("", *remarks, result.signature, sep="\n")
