"""What all tables share: finding the header, and turning rows into records.

Cells stay as they were typed: `NA` is a word, and `007` an id.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from bench.core.errors import InputError
from bench.data import fields
from bench.data.formats.records import EMPTY, Fault, Located
from bench.data.reading import Reading
from bench.io.streams import File
from bench.io.textfiles import located

TITLE_ROWS = 50
"""The header is sought among this many rows."""

Rows = Iterator[tuple[str, Sequence[Any] | Fault]]
"""The location and the cells of the header, and then of each row below it."""
Recognise = Callable[[Sequence[str]], int]
"""Counts the names in a row that a header is expected to have."""
RowReader = Callable[[File, Reading, Recognise], Rows]


def known_names(reading: Reading, row: Sequence[str]) -> int:
    """Count the roles that have a column in this row. The text counts twice, since no table can lack it."""
    roles = ("id", "title", "text", "text", "keywords")
    return sum(bool(fields.candidates(row, role, reading.columns)) for role in roles)  # type: ignore[arg-type]


def find_header(rows: Sequence[Sequence[str]], recognise: Recognise) -> tuple[int, int]:
    """Return the index of the first row with the most known names, and their number.

    Where no row has any, it is the widest of the first few, so that an error can list its names.
    """
    counts = [recognise([cell for cell in row if len(cell) < 200]) for row in rows]
    if any(counts):
        return counts.index(max(counts)), max(counts)
    widths = [sum(map(bool, row)) for row in rows[:8]]
    return widths.index(max(widths)), 0


def split_header(rows: Rows) -> tuple[str, list[str], Iterator[Located]]:
    """Return the header's location and names, and the rows below it that are not empty, by those names."""
    where, header = next(rows, ("", ()))
    if isinstance(header, Fault):
        raise InputError(f"{where}: {header.reason}")
    names = [str(name).strip() for name in header]
    while names and not names[-1]:
        names.pop()
    return where, names, _named(names, rows)


def _named(names: list[str], rows: Rows) -> Iterator[Located]:
    id_column = next((names.index(name) for name in fields.candidates(names, "id", {})), None)
    for where, row in rows:
        if isinstance(row, Fault):
            yield where, row
            continue
        cells = [cell.strip() if isinstance(cell, str) else cell for cell in row]
        filled = [not _is_blank(cell) for cell in cells]
        if not any(filled) or cells[: len(names)] == names:
            continue
        if len(cells) < len(names) or any(filled[len(names) :]):
            reason = (
                f"{len(cells)} cells under a header of {len(names)}. "
                "Quote any cell that holds the delimiter, and remove rows that are not documents."
            )
            # Only the first cell is sure to be in its own column.
            yield where, Fault(reason, cells[0] if id_column == 0 else None)
        else:
            yield where, dict(zip(names, row, strict=False))


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def read_id_cell(cell: Any) -> Any:
    """A column of whole numbers with a gap in it is saved as 7.0, which stands for 7."""
    return re.sub(r"^(\d+)\.0$", r"\1", cell.strip()) if isinstance(cell, str) else cell


def read(read_rows: RowReader, file: File, reading: Reading) -> Iterator[Located]:
    """Read a table of documents."""
    where, names, records = split_header(read_rows(file, reading, partial(known_names, reading)))
    if not where:
        return
    with located(where):
        roles = fields.assign(tuple(names), tuple(reading.columns.items()), False)
    gold = fields.candidates(names, "keywords", reading.columns)
    if len(set(gold)) < len(gold):
        raise InputError(f"{where}: two columns are called {gold[0]!r}. Put all the keywords in one.")
    for where, record in records:
        if not isinstance(record, Fault):
            if "id" in roles:
                record[roles["id"]] = read_id_cell(record[roles["id"]])
            if all(_is_blank(record[name]) for role, name in roles.items() if role != "id"):
                record = Fault(f"the row {EMPTY}", record.get(roles["id"]) if "id" in roles else None)
        yield where, record
