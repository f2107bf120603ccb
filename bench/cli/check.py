"""`bench check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from bench.cli import console
from bench.cli import options as o
from bench.core import defaults

if TYPE_CHECKING:
    from bench.api.check import Verdict


def check(
    baseline: Annotated[Path, Option(help="The baseline file.")] = defaults.BASELINE,
    update: Annotated[bool, Option("--update", help="Write today's scores to the baseline.")] = False,
    systems: Annotated[str | None, Option(help=f"{o.SYSTEMS} [default: the baseline's]")] = None,
    datasets: Annotated[str | None, Option(help=f"{o.DATASETS} [default: the baseline's]")] = None,
    tolerance: Annotated[
        float | None, Option(help="How far a score may fall. [default: each slice's own, at first 0.005]")
    ] = None,
    limit: Annotated[
        int | None, Option(help="With --update: the documents in a slice. [default: 50]")
    ] = None,
    profile: Annotated[
        str | None, Option(help="With --update: the slices' profile. [default: smoke]")
    ] = None,
    protocol: Annotated[str | None, Option(help=f"With --update: {o.PROTOCOLS} [default: present]")] = None,
    settings: o.Set = None,
    data_dir: o.DataDir = None,
    jobs: o.Jobs = None,
) -> None:
    """Rerun small slices, compare them with a baseline, and exit with 1 on a regression."""
    from bench.api.check import check_baseline, update_baseline

    common: dict[str, Any] = {
        "systems": systems,
        "datasets": datasets,
        "tolerance": tolerance,
        "data_dir": data_dir,
        "jobs": jobs,
    }
    conditions: dict[str, Any] = {"limit": limit, "profile": profile, "protocol": protocol}
    with console.working():
        if update:
            verdicts = update_baseline(baseline, settings=o.parse_settings(settings), **common, **conditions)
        else:
            verdicts = check_baseline(baseline, settings=o.parse_settings(settings), **common, **conditions)
    rows = ([v.before.system, v.before.dataset, f"{v.before.tolerance:g}", _describe(v)] for v in verdicts)
    console.print_rows(["system", "dataset", "tolerance", "outcome"], rows)
    regressions = sum(verdict.regressed for verdict in verdicts)
    if update:
        console.say(f"Wrote {baseline}.")
    elif regressions:
        console.say(
            f"{regressions} of {len(verdicts)} slices regressed. If that is meant, run: bench check --update"
        )
        raise Exit(1)
    else:
        console.say(f"No regression in {len(verdicts)} slices.")


def _describe(verdict: "Verdict") -> str:
    before, after = verdict.before, verdict.after
    if verdict.error:
        return f"FAILED: {verdict.error}"
    if not before.scores:
        return "new: " + ", ".join(f"{name} {value:.4f}" for name, value in after.scores.items())
    if not verdict.moved:
        return "unchanged" if before.phrases == after.phrases else "same scores, other phrases"
    moves = (
        f"{name} {before.scores[name]:.4f} -> {after.scores.get(name, 0):.4f} ({by:+.4f})"
        for name, by in verdict.moved.items()
    )
    return f"{'REGRESSED' if verdict.regressed else 'moved'}: {', '.join(moves)}"
