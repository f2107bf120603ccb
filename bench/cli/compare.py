"""`bench compare`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from bench.cli import console
from bench.cli import options as o
from bench.core import defaults


def compare(
    first: Annotated[str, Argument(help="A system in the results, as `bench report` names it.", metavar="A")],
    second: Annotated[str, Argument(help="Another.", metavar="B")],
    results: o.Results = defaults.RESULTS,
    datasets: Annotated[
        str | None, Option("--datasets", "--dataset", help="Names or groups. [default: all that both have]")
    ] = None,
    metric: Annotated[str, Option(help="P, R or F1 at a cut-off.")] = "F1@10",
    profile: o.StoredProfile = None,
    protocol: o.Protocol = "present",
    gold: o.Gold = "present",
    seed: Annotated[int, Option(help="The seed of the resampling.")] = 0,
    as_json: o.Json = False,
) -> None:
    """Test whether two systems differ, by a paired bootstrap over documents."""
    import bench

    found = bench.compare(
        first,
        second,
        results,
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
            c.dataset + f" (first {c.limit})" * bool(c.limit),
            f"{c.first:.3f}",
            f"{c.second:.3f}",
            f"{c.difference:+.3f}",
            "{:+.3f} to {:+.3f}".format(*c.interval),
            f"{c.p_value:.4f}",
            f"{c.adjusted_p_value:.4f}",
            f"{first if c.difference > 0 else second} is better"
            if c.significant
            else "no significant difference",
            "; ".join(
                ["partial data"] * bool(c.partial)
                + [f"{c.failed_documents} failed documents"] * bool(c.failed_documents)
            ),
        ]
        for c in found
    )
    console.print_rows(
        ["dataset", first, second, "difference", "95% interval", "p", "p (Holm)", "verdict", "notes"], rows
    )
    print("", *dict.fromkeys(f"{c.metric}|profile:{c.profile}|{c.signature}" for c in found), sep="\n")
