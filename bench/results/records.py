"""The stored records of cells and datasets (docs/results.md). They hold phrases, but no document text."""

from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from bench.core.system import DomainUse
from bench.data.statistics import Statistics
from bench.text.languages import ENGLISH

FORMAT = 1
"""A change that old records cannot be read under raises this, and comes with a tested migration."""

Status = Literal["ok", "skipped", "failed"]


def now() -> datetime:
    return datetime.now(UTC)


class Failure(BaseModel):
    id: str
    error: str


class Learnt(BaseModel):
    """What a cell's system learnt from. The lists have an entry for each fold."""

    source: str
    train: list[int]
    selection: list[int]
    removed: list[int]
    """Documents that were dropped as copies of test documents."""


class Pretrained(BaseModel):
    """The domain's material that a cell's system was given."""

    use: DomainUse = "text"
    sources: dict[str, int]
    removed: int
    held_out: list[str]
    partial: list[str]
    large_split: bool


class Timings(BaseModel):
    fit_seconds: float = 0.0
    extract_seconds: float = 0.0
    documents_per_second: float | None = None
    """Without each worker's first call, which also loads libraries."""


class CellRecord(BaseModel):
    format: int = FORMAT
    system: str
    label: str
    """The system's name with any changed settings: its column in tables."""
    groups: list[str] = []
    generates: bool = False
    """Whether its system declares that it can return phrases that are not in the text."""
    dataset: str
    profile: str | None
    """None for a system that has only one size."""
    seed: int
    limit: int | None
    status: Status
    reason: str | None = None
    imported: bool = False
    """Whether its predictions were made elsewhere."""
    language: str = ENGLISH
    created: datetime = Field(default_factory=now)
    requested: datetime = Field(default_factory=now)
    """When a run last made this the cell for its place."""
    key: str | None = None
    """None if something that the cell needs could not be had."""
    series: str | None = None
    """The key without the seed. Only cells of one series are averaged."""
    data_hash: str | None = None
    k: int | None = None
    settings: dict[str, Any] = {}
    versions: dict[str, str] = {}
    device: str | None = None
    threads: int | None = None
    timings: Timings = Timings()
    partial: list[str] = []
    """The partial splits that it was tested on or learnt from."""
    learnt: Learnt | None = None
    pretrained: Pretrained | None = None
    gold_unread: int = 0
    """Present gold phrases that occur only beyond what the system read."""
    failures: list[Failure] = []
    predictions: str | None = None
    diagnostics: str | None = None
    further: str | None = None
    """Files beside the record, named after their content."""


class GoldRecord(NamedTuple):
    forms: tuple[str, ...]
    positions: tuple[int, ...]
    """The first token of each occurrence; none for an absent phrase."""


class DocumentRecord(NamedTuple):
    id: str
    tokens: int
    gold: tuple[GoldRecord, ...]


class Overlap(BaseModel):
    training: str
    share: float
    """Of the test set's gold phrases, those that are gold in training too."""


class DatasetRecord(BaseModel):
    format: int = FORMAT
    name: str
    title: str
    domain: str
    caveat: str
    benchmark: bool
    data_hash: str
    inputs: dict[str, str]
    """The hash of each file that it was made from."""
    statistics: list[Statistics]
    overlap: Overlap | None
    documents: list[DocumentRecord]
