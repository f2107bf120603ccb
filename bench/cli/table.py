"""`bench table`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from bench.cli import console
from bench.cli import options as o
from bench.cli.results import ResultFolders
from bench.core import defaults
from bench.core.errors import InputError


def table(
    spec: Annotated[
        str | None,
        Argument(
            help="A TOML file, or a report's table such as table2. Options override it.", metavar="TABLE"
        ),
    ] = None,
    results: ResultFolders = None,
    systems: Annotated[str | None, Option(help="Labels or groups, in order. [default: all]")] = None,
    datasets: Annotated[str | None, Option(help="Names, groups or paths, in order. [default: all]")] = None,
    metrics: Annotated[
        str | None, Option(help="Names or FILE.py:CLASS, in order, as in F1@5,MAP. [default: F1@T]")
    ] = None,
    form: Annotated[
        str | None, Option("--format", help="md, tex or csv. [default: the suffix of --out, or md]")
    ] = None,
    profile: o.StoredProfile = None,
    protocol: Annotated[str | None, Option(help="The scoring protocol. [default: present]")] = None,
    gold: o.Gold = None,
    rows: Annotated[str | None, Option(help="What the rows are: systems (the default) or datasets.")] = None,
    percent: Annotated[bool | None, Option("--percent/--no-percent", help="Multiply scores by 100.")] = None,
    digits: Annotated[
        int | None, Option(help="The number of decimals. [default: 3, or 1 in percent]")
    ] = None,
    names: Annotated[
        list[str] | None,
        Option(
            "--name",
            help="Show a system or a dataset under another name. Can be repeated.",
            metavar="LABEL=SHOWN",
        ),
    ] = None,
    average: Annotated[
        bool | None, Option("--average/--no-average", help="Average over the datasets, as is the default.")
    ] = None,
    published: Annotated[
        bool | None, Option("--published/--no-published", help="Add the scores that papers published.")
    ] = None,
    brief: Annotated[
        bool | None,
        Option("--brief/--no-brief", help="Keep only the notes that explain the figures and marks."),
    ] = None,
    title: Annotated[str | None, Option(help="The table's caption.")] = None,
    out: Annotated[Path | None, Option(help="Write the table to this file instead of printing it.")] = None,
) -> None:
    """Print one table of stored results, with the systems, datasets and metrics that you choose."""
    from bench.api import tables
    from bench.io import files
    from bench.reporting.formats import FORMATS

    target = out.expanduser() if out else None
    if target and (target.is_dir() or target.suffix == ".toml"):
        raise InputError(f"--out takes the file to write the table to, such as table.tex, not {out}.")
    suffix = target.suffix.removeprefix(".") if target else ""
    layout: dict[str, Any] = {"rows": rows, "percent": percent, "digits": digits, "title": title}
    with console.working():
        text = tables.table(
            spec,
            results=results or defaults.RESULTS,
            systems=systems,
            datasets=datasets,
            metrics=metrics,
            format=form or (suffix if suffix in FORMATS else "md"),
            profile=profile,
            protocol=protocol,
            gold=gold,
            names=dict(map(_read_name, names or ())),
            average=average,
            published=published,
            brief=brief,
            **layout,
        )
    if target:
        files.write_text(target, text)
    else:
        print(text, end="")


def _read_name(assignment: str) -> tuple[str, str]:
    """Split at the first `=` that is not within a label's brackets."""
    depth = 0
    for at, character in enumerate(assignment):
        depth += (character == "[") - (character == "]")
        if character == "=" and at and not depth:
            return assignment[:at].strip(), assignment[at + 1 :].strip()
    raise InputError(f"--name takes LABEL=SHOWN, as in yake[n=2]=Bigrams, not {assignment!r}.")
