"""What a table shows, as it is written in a TOML file or given to `bench table` (docs/reports.md)."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from bench.core.errors import InputError, explain
from bench.core.labels import split_commas
from bench.io.tomlfiles import read_toml

Names = Annotated[
    list[str], BeforeValidator(lambda given: split_commas(given) if isinstance(given, str) else given)
]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class PublishedScores(_Strict):
    """One system's scores in a paper, as fractions: a list for each dataset, in the order of `metrics`."""

    system: str
    protocol: str
    """The protocol that comes closest to how the paper scored them."""
    metrics: Names
    scores: dict[str, list[Annotated[float, Field(ge=0, le=1)]]]

    @model_validator(mode="after")
    def _has_a_score_for_each_metric(self) -> "PublishedScores":
        for dataset, values in self.scores.items():
            if len(values) != len(self.metrics):
                raise ValueError(f"{dataset} needs one score for each of {', '.join(self.metrics)}")
        return self


class Published(NamedTuple):
    system: str
    dataset: str
    protocol: str
    metric: str
    value: float


class Paper(_Strict):
    """A published table. Its figures are always shown as published, and never mix with measured ones."""

    title: str
    source: str
    notes: list[str] = []
    results: list[PublishedScores]

    def figures(self) -> Iterator[Published]:
        for result in self.results:
            for dataset, values in result.scores.items():
                for metric, value in zip(result.metrics, values, strict=True):
                    yield Published(result.system, dataset, result.protocol, metric, value)


class TableSpec(_Strict):
    title: str = ""
    systems: Names = []
    """Labels and groups, in order. Without any, it shows all."""
    without_systems: Names = []
    variants: bool = False
    """Whether a system's name also stands for its runs with other settings."""
    datasets: Names = []
    without_datasets: Names = []
    benchmarks: str | None = None
    """A group of datasets. The bundled benchmarks outside it are left out, and users' own datasets stay."""
    requires: str | None = None
    """A system or a group. A dataset on which none of them was run is left out, unless that leaves none."""
    skip_missing: bool = False
    """Whether a system or dataset without results is left out. Otherwise it is an error."""
    metrics: Names = []
    cutoffs: dict[str, str] = {}
    """A cut-off that replaces the metrics' own, for a system or a group."""
    protocol: str | None = None
    gold: str | None = None
    rows: Literal["systems", "datasets"] = "systems"
    percent: bool = False
    digits: int | None = Field(default=None, ge=0, le=12)
    names: dict[str, str] = {}
    """What to show for a system's label or a dataset's name."""
    average: bool = True
    phrases: bool = False
    """Whether to show the mean number of phrases returned."""
    published: bool = False
    notes: list[str] = []
    brief: bool = False
    """Whether to leave out the notes on sources and training, and keep those that explain the figures."""
    paper: Paper | None = None


def make_spec(fields: Mapping[str, Any], described_as: str) -> TableSpec:
    try:
        return TableSpec.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"{described_as} is not valid: {explain(error)}.") from None


def read_spec(path: Path) -> TableSpec:
    return make_spec(read_toml(path), f"The table {path}")


@dataclass(frozen=True)
class Catalogue:
    """What reports consist of. Each table and each figure is one file."""

    tables: dict[str, TableSpec]
    figures: dict[str, str]
    """The module of each figure. It has a function `draw`, and is imported only to draw it."""
    names: dict[str, str]
    """How systems are shown, in the order in which they are."""
    sizes: dict[str, dict[str, str]]
    """For each profile, what a reader has to know of some systems' sizes."""

    @classmethod
    def of_folder(cls, folder: Path, package: str) -> "Catalogue":
        """Collect a package's `tables/*.toml`, `figures/*.py`, `names.toml` and `sizes.toml`."""
        figures = sorted(folder.glob("figures/[!_.]*.py"))
        names, sizes = folder / "names.toml", folder / "sizes.toml"
        return cls(
            {path.stem: read_spec(path) for path in sorted(folder.glob("tables/[!.]*.toml"))},
            {path.stem.replace("_", "-"): f"{package}.figures.{path.stem}" for path in figures},
            read_toml(names) if names.exists() else {},
            read_toml(sizes) if sizes.exists() else {},
        )

    def __or__(self, other: "Catalogue") -> "Catalogue":
        return Catalogue(
            self.tables | other.tables,
            self.figures | other.figures,
            self.names | other.names,
            self.sizes | other.sizes,
        )

    def size_notes(self, profile: str, labels: Collection[str]) -> list[str]:
        """Give the notes on the sizes of these systems. One with changed settings has another label."""
        notes = self.sizes.get(profile, {})
        return list(dict.fromkeys(note for system, note in notes.items() if system in labels))

    def file_names(self) -> list[str]:
        """List every file that a report may write."""
        tables = [*self.tables, "published", "diagnostics", "table1"]
        return [
            *(f"{name}.{form}" for name in tables for form in ("md", "tex", "csv")),
            *(f"figures/{name}.{form}" for name in self.figures for form in ("png", "pdf")),
            *("figures/README.md", "index.html", "explorer.html"),
        ]

    def papers(self, spec: TableSpec | None = None) -> list[Paper]:
        """Give the paper that a table has published scores from, or every paper if it names none."""
        specs = [spec] if spec and spec.paper else self.tables.values()
        return [table.paper for table in specs if table.paper]

    def published_systems(self, spec: TableSpec | None = None) -> list[str]:
        return list(dict.fromkeys(result.system for paper in self.papers(spec) for result in paper.results))
