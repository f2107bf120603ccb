"""Options that several commands share, and reading their values."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from bench.core.errors import InputError, unknown
from bench.core.labels import parse_value

SYSTEMS = (
    "Names, groups (see `bench list`), labels such as yake[n=2], FILE.py:CLASS or saved models, "
    "separated by commas."
)
DATASETS = "Names, groups (see `bench list`) or paths, separated by commas. NAME/valid is validation data."
PROTOCOLS = "The scoring protocol; `bench list protocols` describes them."

DataDir = Annotated[
    Path | None, Option(help="Where datasets are kept. [default: BENCH_DATA_DIR, or the cache]")
]
Results = Annotated[Path, Option(help="The results folder.")]
Reports = Annotated[Path, Option(help="Where tables and figures are written.")]
Profile = Annotated[str | None, Option(help="paper, cpu or smoke. [default: paper on a GPU, otherwise cpu]")]
StoredProfile = Annotated[
    str | None, Option("--profile", help="paper, cpu or smoke. [default: the newest cell's]")
]
Protocol = Annotated[str, Option(help=PROTOCOLS)]
Gold = Annotated[
    str | None, Option(help="The gold to score against: present, absent or all. [default: the protocol's]")
]
Metrics = Annotated[
    str | None, Option(help="Metrics separated by commas, such as F1@5,F1@T,MAP; see `bench list metrics`.")
]
NoReports = Annotated[bool, Option("--no-reports", help="Write no tables, figures or pages.")]
Seeds = Annotated[str, Option(help="The seeds to run, separated by commas.")]
Timeout = Annotated[
    float, Option(help="The seconds allowed for a document, and again for each 100,000 characters.")
]
TrainTimeout = Annotated[
    float | None, Option(help="The seconds allowed for training one model. [default: no limit]")
]
Force = Annotated[
    bool, Option("--force", help="Compute and train again, even what is stored and up to date.")
]
Limit = Annotated[int | None, Option(help="Only the first N test documents.", metavar="N")]
Set = Annotated[
    list[str] | None, Option("--set", help="Change a setting. Can be repeated.", metavar="SYSTEM.KEY=VALUE")
]
Corpus = Annotated[
    list[str] | None,
    Option(help="More unlabelled text, as JSON Lines. Can be repeated.", metavar="DOMAIN=PATH"),
]
Jobs = Annotated[int | None, Option(help="How many cores to use. [default: all]")]
Device = Annotated[str | None, Option(help="cpu, cuda or cuda:N. [default: every GPU, or the CPU]")]
Pair = Annotated[
    str | None, Option(help="The two systems of the keyword-count and overlap figures.", metavar="A,B")
]
Json = Annotated[bool, Option("--json", help="Print only JSON.")]


def parse_settings(assignments: Sequence[str] | None) -> dict[str, dict[str, Any]]:
    settings: dict[str, dict[str, Any]] = {}
    for assignment in assignments or ():
        target, equals, text = assignment.partition("=")
        system, _, key = target.strip().rpartition(".")
        if not (system and key and equals):
            raise InputError(f"--set takes SYSTEM.KEY=VALUE, as in yake.n=2, not {target!r}.")
        if key in settings.setdefault(system, {}):
            raise InputError(
                f"--set gives {system}.{key} twice. To run both, write {system}[{key}=A],{system}[{key}=B]."
            )
        settings[system][key] = parse_value(text)
    return settings


def settings_of(system: str, assignments: Sequence[str] | None) -> dict[str, Any]:
    """Read `--set` for a command that has one system."""
    from bench.running.request import resolve_systems

    settings = parse_settings(assignments)
    name = resolve_systems([system], "", {})[0].item.name if settings else ""
    for other in settings.keys() - {name}:
        raise unknown("system of this command", other, [name])
    return settings.get(name, {})


def parse_corpora(assignments: Sequence[str] | None) -> dict[str, list[Path]]:
    corpora: dict[str, list[Path]] = {}
    for assignment in assignments or ():
        domain, _, path = assignment.partition("=")
        if not (domain and path):
            raise InputError(f"--corpus takes DOMAIN=PATH, as in science=papers.jsonl, not {assignment!r}.")
        corpora.setdefault(domain, []).append(Path(path))
    return corpora


def parse_seeds(seeds: str) -> list[int]:
    try:
        return [int(seed) for seed in seeds.split(",")]
    except ValueError:
        raise InputError(
            f"--seeds takes whole numbers separated by commas, as in 0,1,2, not {seeds!r}."
        ) from None
