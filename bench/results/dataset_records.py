"""The stored record of a dataset (docs/results.md): what scoring needs of it, without its text."""

from typing import NamedTuple

from pydantic import BaseModel

from bench.data.statistics import Statistics
from bench.results.records import FORMAT


class GoldRecord(NamedTuple):
    forms: tuple[str, ...]
    positions: tuple[int, ...]
    """The first token of each occurrence; none for an absent phrase."""
    spellings: tuple[str, ...] = ()
    """Its forms as they were written. Records of format 1 have none."""


class DocumentRecord(NamedTuple):
    id: str
    tokens: int
    gold: tuple[GoldRecord, ...]

    def spellings(self) -> list[tuple[str, ...]]:
        return [phrase.spellings for phrase in self.gold]


class Overlap(BaseModel):
    training: str
    share: float
    """The share of the test set's gold phrases that are gold in training too."""


class DatasetRecord(BaseModel):
    format: int = FORMAT
    name: str
    title: str
    titles: dict[str, str] = {}
    """The title that each origin gave it, since several cards may have one name and one content."""
    domain: str
    caveat: str
    benchmark: bool
    data_hash: str
    matching: int
    """The version of the matching rule that made its keys."""
    inputs: dict[str, str]
    """The hash of each file that it was made from."""
    statistics: list[Statistics]
    overlap: Overlap | None
    documents: list[DocumentRecord]
