"""`bench check`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from bench.cli import console
from bench.cli import options as o
from bench.core import defaults
from bench.core.errors import InputError

if TYPE_CHECKING:
    from bench.api.check import Verdict

_DOCUMENTS_SHOWN, _PHRASES_SHOWN = 5, 5


def check(
    baseline: Annotated[Path, Option(help="The baseline file.")] = defaults.BASELINE,
    update: Annotated[bool, Option("--update", help="Write today's results to the baseline.")] = False,
    systems: Annotated[str | None, Option(help=f"{o.SYSTEMS} [default: the baseline's]")] = None,
    datasets: Annotated[str | None, Option(help=f"{o.DATASETS} [default: the baseline's]")] = None,
    tolerance: Annotated[
        float | None,
        Option(help="How much worse a score may get. [default: each slice's own, at first 0.005]"),
    ] = None,
    exact: Annotated[
        bool | None,
        Option(
            "--exact/--no-exact",
            help="Fail if phrases change while the system's version, code and settings do not. "
            "[default: each slice's own, at first only for the built-in classical systems]",
        ),
    ] = None,
    limit: Annotated[
        int | None, Option(help="With --update: the number of documents in a slice. [default: 50]")
    ] = None,
    profile: Annotated[
        str | None, Option(help="With --update: the slices' profile. [default: smoke]")
    ] = None,
    protocol: Annotated[
        str | None, Option(help="With --update: the scoring protocol. [default: present]")
    ] = None,
    metrics: Annotated[
        str | None, Option(help="With --update: the metrics to compare. [default: F1@5,F1@10,F1@M]")
    ] = None,
    force: Annotated[
        bool, Option("--force", help="With --update: accept phrases that changed without a new version.")
    ] = False,
    settings: o.Set = None,
    data_dir: o.DataDir = None,
    jobs: o.Jobs = None,
    as_json: o.Json = False,
) -> None:
    """Rerun small slices, compare them with a baseline, and exit with 1 on a regression or changed data."""
    from bench.api.check import check_baseline, update_baseline

    if force and not update:
        raise InputError("--force goes with --update. A check always computes everything again.")
    options: dict[str, Any] = {
        "systems": systems,
        "datasets": datasets,
        "settings": o.parse_settings(settings),
        "tolerance": tolerance,
        "exact": exact,
        "limit": limit,
        "profile": profile,
        "protocol": protocol,
        "metrics": metrics,
        "data_dir": data_dir,
        "jobs": jobs,
    }
    with console.working():
        verdicts = (
            update_baseline(baseline, force=force, **options)
            if update
            else check_baseline(baseline, **options)
        )
    if as_json:
        console.print_json([verdict.as_json() for verdict in verdicts])
    else:
        rows = ([v.before.system, v.before.dataset, f"{v.before.tolerance:g}", _outcome(v)] for v in verdicts)
        console.print_rows(["system", "dataset", "tolerance", "outcome"], rows)
        for verdict in verdicts:
            _print_changed_documents(verdict)
    console.say(f"Wrote {baseline}." if update else _conclusion(verdicts))
    if not update and any(verdict.regressed for verdict in verdicts):
        raise Exit(1)


def _outcome(verdict: "Verdict") -> str:
    before, after = verdict.before, verdict.after
    if verdict.error:
        return f"FAILED: {verdict.error}"
    if before.scores.keys() != after.scores.keys() and not verdict.moved:
        return "new: " + ", ".join(f"{name} {value:.4f}" for name, value in after.scores.items())
    if verdict.changed_data:
        return f"DATA CHANGED: {', '.join(verdict.changed_data)}"
    moves = ", ".join(
        f"{name} {before.scores[name]:.4f} -> {after.scores[name]:.4f} ({by:+.4f})"
        for name, by in verdict.moved.items()
    )
    if verdict.worsened:
        return f"REGRESSED: {moves}"
    if verdict.unversioned:
        return f"OTHER PHRASES, SAME VERSION: {moves or 'same scores'}"
    if moves:
        return f"moved: {moves}"
    return "same scores, other phrases" if verdict.phrases_changed else "unchanged"


def _print_changed_documents(verdict: "Verdict") -> None:
    changed = verdict.changed_documents
    if not changed:
        return
    before = verdict.before
    print(f"\n{before.title}: other phrases for {len(changed)} of {len(before.documents)} documents")
    for document in changed[:_DOCUMENTS_SHOWN]:
        parts = [
            f"{verb} {_listed(phrases)}"
            for verb, phrases in (("lost", document.removed), ("gained", document.added))
            if phrases
        ]
        print(f"  {document.id}: {'; '.join(parts) or 'the same phrases in another order'}")
    if len(changed) > _DOCUMENTS_SHOWN:
        print(f"  and {len(changed) - _DOCUMENTS_SHOWN} more, which --json lists")


def _listed(phrases: Sequence[str]) -> str:
    shown, more = ", ".join(map(repr, phrases[:_PHRASES_SHOWN])), len(phrases) - _PHRASES_SHOWN
    return f"{shown} and {more} more" if more > 0 else shown


def _conclusion(verdicts: Sequence["Verdict"]) -> str:
    faults = {fault for verdict in verdicts for fault in verdict.faults}
    failed = sum(verdict.regressed for verdict in verdicts)
    sentences = [
        f"{failed} of {len(verdicts)} slices failed."
        if failed
        else f"No regression in {len(verdicts)} slices."
    ]
    if "data" in faults:
        sentences.append("The data changed since the baseline was made, so the scores cannot be compared.")
    if "version" in faults:
        sentences.append("Raise the `version` of each system whose phrases changed.")
    if faults - {"error"}:
        sentences.append("If the change is meant, run: bench check --update")
    elif not all(verdict.before.data for verdict in verdicts):
        sentences.append(
            "This baseline cannot tell whether its data changed until you run: bench check --update"
        )
    return " ".join(sentences)
