"""A table, apart from how it is written."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Mark(NamedTuple):
    symbol: str
    meaning: str
    """In a few words, for formats that have no footnotes."""


@dataclass(frozen=True)
class Value:
    """A figure, or a word in its place."""

    number: float | None = None
    form: str = ".3f"
    word: str = "–"
    deviation: float | None = None
    bold: bool = False
    marks: tuple[Mark, ...] = ()

    @property
    def text(self) -> str:
        if self.number is None:
            return self.word
        return f"{self.number:{self.form}}" + (
            "" if self.deviation is None else f" ± {self.deviation:{self.form}}"
        )

    @property
    def symbols(self) -> str:
        return "".join(dict.fromkeys(mark.symbol for mark in self.marks))


@dataclass
class Table:
    title: str
    header: list[str]
    blocks: list[list[list[str | Value]]]
    """Groups of rows, with a rule between groups. A string is a label or a user's text."""
    notes: list[str] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    """What holds for the whole table: its profile and its signature."""

    @property
    def rows(self) -> list[list[str | Value]]:
        return [row for block in self.blocks for row in block]

    @property
    def numeric(self) -> list[bool]:
        return [any(isinstance(row[at], Value) for row in self.rows) for at in range(len(self.header))]

    def without_repeats(self) -> list[list[list[str | Value]]]:
        """The blocks for reading: a first column that repeats the row above is left blank."""
        return [
            [
                ["" if index and row[0] == block[index - 1][0] else row[0], *row[1:]]
                for index, row in enumerate(block)
            ]
            for block in self.blocks
        ]
