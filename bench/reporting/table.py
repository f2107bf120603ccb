"""A table, apart from how it is written."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple


class Mark(NamedTuple):
    symbol: str
    meaning: str
    """What it means in a few words, for formats that have no footnotes."""


@dataclass(frozen=True)
class Value:
    """A figure, or a word in its place."""

    number: float | None = None
    form: str = ".3f"
    word: str = "–"
    deviation: float | None = None
    k: int | None = None
    """The length of list that was tuned for it, if one was."""
    bold: bool = False
    marks: tuple[Mark, ...] = ()

    @property
    def text(self) -> str:
        if self.number is None:
            return self.word
        deviation = "" if self.deviation is None else f" ± {self.deviation:{self.form}}"
        return f"{self.number:{self.form}}{deviation}{f' ({self.k})' if self.k else ''}"

    def scaled(self, factor: float, digits: int) -> "Value":
        number, deviation = (x and x * factor for x in (self.number, self.deviation))
        return replace(self, number=number, deviation=deviation, form=f".{digits}f")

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
    groups: list[str] = field(default_factory=list)
    """If columns come in groups, each one's group, with which its heading starts."""

    @property
    def rows(self) -> list[list[str | Value]]:
        return [row for block in self.blocks for row in block]

    @property
    def numeric(self) -> list[bool]:
        return [any(isinstance(row[at], Value) for row in self.rows) for at in range(len(self.header))]

    def without_repeats(self) -> list[list[list[str | Value]]]:
        """Give the blocks with a first column left blank wherever it repeats the row above."""
        return [
            [
                ["" if index and row[0] == block[index - 1][0] else row[0], *row[1:]]
                for index, row in enumerate(block)
            ]
            for block in self.blocks
        ]
