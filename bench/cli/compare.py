"""`bench compare`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from bench.cli import console
from bench.cli import options as o
from bench.cli.results import ResultFolders
from bench.core import defaults

if TYPE_CHECKING:
    from bench.reporting.comparison import Comparison


def compare(
    first: Annotated[str, Argument(help="A system in the results, as `bench report` names it.", metavar="A")],
    second: Annotated[str, Argument(help="The system to compare it with.", metavar="B")],
    results: ResultFolders = None,
    datasets: Annotated[
        str | None, Option("--datasets", "--dataset", help="Names or groups. [default: all that both have]")
    ] = None,
    metric: Annotated[str, Option(help="The metric to compare, such as F1@5, F1@T or MAP.")] = "F1@10",
    profile: o.StoredProfile = None,
    protocol: o.Protocol = "present",
    gold: o.Gold = None,
    seed: Annotated[int, Option(help="The seed of the resampling.")] = 0,
    as_json: o.Json = False,
) -> None:
    """Test whether two systems differ, by a paired bootstrap over documents."""
    import bench

    found = bench.compare(
        first,
        second,
        results or defaults.RESULTS,
        datasets=datasets,
        metric=metric,
        profile=profile,
        protocol=protocol,
        gold=gold,
        seed=seed,
    )
    if as_json:
        console.print_json([asdict(comparison) for comparison in found])
        return
    rows = (
        [
            f"{c.dataset} (first {c.limit})" if c.limit else c.dataset,
            f"{c.first:.3f}",
            f"{c.second:.3f}",
            f"{c.difference:+.3f}",
            "{:+.3f} to {:+.3f}".format(*c.interval),
            f"{c.p_value:.4f}",
            f"{c.adjusted_p_value:.4f}",
            f"{c.better} is better" if c.better else "no significant difference",
            _remarks(c),
        ]
        for c in found
    )
    console.print_rows(
        ["dataset", first, second, "difference", "95% interval", "p", "p (Holm)", "verdict", "notes"], rows
    )
    print("", *dict.fromkeys(f"{c.metric}|profile:{c.profile}|{c.signature}" for c in found), sep="\n")


def _remarks(comparison: "Comparison") -> str:
    remarks = ["partial data"] if comparison.partial else []
    if comparison.failed_documents:
        remarks.append(f"{comparison.failed_documents} failed documents")
    return "; ".join(remarks)
