"""CSV, TSV, xlsx and Parquet. Cells stay as they were typed: `NA` is a word, and `007` an id."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from bench.core.documents import MAX_DOCUMENT_CHARACTERS
from bench.core.errors import InputError, unknown
from bench.data import fields
from bench.data.reading import Reading
from bench.io.textfiles import Located, read_lines

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 50
Rows = Iterable[tuple[str, Sequence[Any]]]


def read_delimited(path: Path, reading: Reading) -> Iterator[Located]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_DOCUMENT_CHARACTERS))
    lines = list(read_lines(path, reading.encoding))
    options = [
        (at, delimiter, _split_line(line, delimiter))
        for at, line in enumerate(lines[:_TITLE_ROWS])
        for delimiter in _DELIMITERS
    ]
    if not options:
        return
    start, delimiter, header = options[_find_header([cells for *_, cells in options], reading)]
    body = list(enumerate(lines[start + 1 :], start + 2))
    # Many tab-separated files quote nothing, and there a stray quotation mark must not join two lines.
    if delimiter == "\t" and all(line.count("\t") >= len(header) - 1 > 0 for _, line in body if line.strip()):
        rows: Rows = ((f"{path}, line {number}", _split_line(line, "\t")) for number, line in body)
    else:
        rows = _quoted_rows(path, lines[start + 1 :], start + 2, delimiter)
    yield from _records(f"{path}, line {start + 1}", header, rows, reading)


def read_workbook(path: Path, reading: Reading) -> Iterator[Located]:
    sheets = _sheets(path)
    if reading.sheet and reading.sheet not in sheets:
        raise unknown(f"sheet of {path}", reading.sheet, sheets)
    headers = {}
    for name, rows in sheets.items():
        if rows and reading.sheet in (None, name):
            top = [["" if cell is None else str(cell) for cell in row] for row in rows[:_TITLE_ROWS]]
            start = _find_header(top, reading)
            headers[name] = start, top[start]
    usable = [
        name for name, (_, header) in headers.items() if fields.candidates(header, "text", reading.columns)
    ]
    if len(usable) > 1:
        raise InputError(f"{path} has documents on the sheets {', '.join(usable)}. Choose one with --sheet.")
    for name in islice(usable or headers, 1):
        (start, header), where = headers[name], f"{path}, sheet {name}, row"
        numbered = enumerate(sheets[name][start + 1 :], start + 2)
        # A workbook does not store the empty cells at the end of a row.
        padded = (
            (f"{where} {number}", [*row, *[None] * (len(header) - len(row))]) for number, row in numbered
        )
        yield from _records(f"{where} {start + 1}", header, padded, reading)


def read_parquet(path: Path, reading: Reading) -> Iterator[Located]:
    import pyarrow.parquet

    try:
        records = pyarrow.parquet.ParquetFile(path).read().to_pylist()
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is not a readable Parquet file: {error}") from None
    for number, record in enumerate(records, 1):
        yield (
            f"{path}, row {number}",
            {name: None if value != value else value for name, value in record.items()},
        )


def _sheets(path: Path) -> dict[str, list[tuple[Any, ...]]]:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which hold no data.
            workbook = load_workbook(path, data_only=True)
        return {sheet.title: list(sheet.iter_rows(values_only=True)) for sheet in workbook.worksheets}
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise InputError(f"{path} is not a readable xlsx workbook: {error}") from None


def _find_header(rows: Sequence[Sequence[str]], reading: Reading) -> int:
    """The first row with the most known names, or else the first of the widest, for the error to list."""

    def known(row: Sequence[str]) -> int:
        return sum(
            bool(fields.candidates(row, role, reading.columns))
            for role in ("id", "title", "text", "keywords")
        )

    counts = [known([cell for cell in row if len(cell) < 200]) for row in rows]
    counts = counts if any(counts) else [sum(map(bool, row)) for row in rows[: 2 * len(_DELIMITERS)]]
    return counts.index(max(counts))


def _split_line(line: str, delimiter: str) -> list[str]:
    with suppress(csv.Error):
        return next(
            csv.reader([line], delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t"), []
        )
    return line.rstrip("\n").split(delimiter)


def _quoted_rows(path: Path, lines: Sequence[str], first: int, delimiter: str) -> Rows:
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t")
    number = first
    try:
        for row in reader:
            yield f"{path}, line {number}", row
            number = first + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{path}, line {number}: a quotation mark is out of place ({error}). "
            'Within a quoted cell, write it as "".'
        ) from None


def _records(header_place: str, header: Sequence[str], rows: Rows, reading: Reading) -> Iterator[Located]:
    names = [name.strip() for name in header]
    while names and not names[-1]:
        names.pop()
    try:
        roles = fields.assign(tuple(names), tuple(reading.columns.items()), False)
    except ValueError as error:
        raise InputError(f"{header_place}: {error}") from None
    gold = fields.candidates(names, "keywords", reading.columns)
    if len(set(gold)) < len(gold):
        raise InputError(f"{header_place}: two columns are called {gold[0]!r}. Put all the keywords in one.")
    for where, row in rows:
        cells = [cell.strip() if isinstance(cell, str) else cell for cell in row]
        filled = [cell not in (None, "") for cell in cells]
        if not any(filled) or cells[: len(names)] == names:
            continue
        if len(cells) < len(names) or any(filled[len(names) :]):
            raise InputError(
                f"{where}: {len(cells)} cells under a header of {len(names)}. "
                "Quote any cell that holds the delimiter, and remove rows that are not documents."
            )
        record = dict(zip(names, cells, strict=False))
        if not any(record[name] not in (None, "") for role, name in roles.items() if role != "id"):
            raise InputError(f"{where}: the row has neither a title nor a text. Fill it in, or remove it.")
        # A column of whole numbers with a gap in it is saved as 7.0.
        if isinstance(identifier := record.get(roles.get("id", "")), str) and re.fullmatch(
            r"\d+\.0", identifier
        ):
            record[roles["id"]] = identifier.removesuffix(".0")
        yield where, record
