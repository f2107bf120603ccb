"""The stored record of a cell (docs/results.md). It holds no document text."""

from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from bench import text
from bench.core.training import DomainUse
from bench.text.languages import ENGLISH

FORMAT = 2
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
    lacking: list[str] = []
    """Test sets that could not be excluded, because the data folder does not have them."""
    skipped: list[str] = []
    """The bad records that were left out of a large split."""


class Pretrained(BaseModel):
    """The domain's material that a cell's system was given."""

    use: DomainUse = "text"
    sources: dict[str, int]
    removed: int
    held_out: list[str]
    partial: list[str]
    large_split: bool
    lacking: list[str] = []
    """The domain's splits that the data folder does not have."""
    skipped: list[str] = []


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
    origin: str = ""
    """Tells apart users' datasets that have one name. It is empty for a bundled one, and in format 1."""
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
    fingerprint: str | None = None
    """A hash of the system's code and settings, the same on every dataset. Format 1 has none."""
    inputs: dict[str, str] = {}
    """A hash of each file, package and variable that an outside system read."""
    untraced: str | None = None
    """What it also depended on that cannot be checked. Such a cell is never reused."""
    data_hash: str | None = None
    matching: int = text.VERSION
    """The version of the matching rule that says which of its phrases are present."""
    k: int | None = None
    """The length of a ranker's own list. It is None for a system that chooses its number of phrases."""
    depth: int | None = None
    """The length at which its rankings were cut, beyond which nothing is known. None if they are whole."""
    trained_on: str | None = None
    """The dataset that it learnt from in place of this one's learning split."""
    saved_model: bool = False
    """Whether it came from a saved model, so that what it learnt from is not known."""
    settings: dict[str, Any] = {}
    versions: dict[str, str] = {}
    revisions: dict[str, str] = {}
    """The commit of each pretrained model that it used."""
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
    attachments: dict[str, str] = {}
    """These three name files beside the record, which are named after their content."""

    def same_version(self, other: "CellRecord") -> bool:
        """Tell whether two cells have one system's code and settings, and agree on all that both read."""
        shared = self.inputs.keys() & other.inputs.keys()
        return self.fingerprint == other.fingerprint and all(
            self.inputs[n] == other.inputs[n] for n in shared
        )
