"""What the papers published. These figures are data with a source, and never mix with measured ones."""

import csv
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

_FOLDER = Path(__file__).with_name("published")


class Published(NamedTuple):
    system: str
    dataset: str
    protocol: str
    metric: str
    value: float


@dataclass(frozen=True)
class PaperTable:
    title: str
    source: str
    columns: dict[str, str]
    """Our name for each of its systems, and its own."""
    figures: list[Published]
    notes: list[str] = field(default_factory=list)
    rivals: list[str] = field(default_factory=list)
    """The two systems that the paper's figures compare."""
    figure_dataset: str = ""
    """The dataset of its figures that show only one."""


@cache
def paper_tables() -> dict[str, PaperTable]:
    described = tomllib.loads((_FOLDER / "papers.toml").read_text("utf-8"))
    tables = {name: PaperTable(**table, figures=[]) for name, table in described.items()}
    _, *rows = csv.reader((_FOLDER / "figures.csv").read_text("utf-8").splitlines())
    for table, system, dataset, protocol, metric, value in rows:
        tables[table].figures.append(Published(system, dataset, protocol, metric, float(value)))
    return tables
