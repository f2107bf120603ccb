"""Excel workbooks, read a row at a time."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any

from bench.core.errors import InputError, unknown
from bench.data.formats.tables import TITLE_ROWS, Recognise, Rows, find_header
from bench.data.reading import Reading
from bench.io.streams import File, too_expanded

_LAST_ROW = 2**20
_ENOUGH_NAMES = 2
"""A sheet whose header counts for less than this is taken to hold notes, if another sheet does better."""


def read_rows(file: File, reading: Reading, recognise: Recognise) -> Rows:
    from openpyxl import load_workbook

    with file.open() as content, _readable(file):
        packed = io.BytesIO(content.read())
        with zipfile.ZipFile(packed) as parts:
            if sum(part.file_size for part in parts.infolist()) > file.room():
                raise too_expanded(file.label, file.room())
        with warnings.catch_warnings(action="ignore"):  # They concern styles, which hold no data.
            workbook = load_workbook(packed, read_only=True, data_only=True)
    with closing(workbook), _readable(file):
        if not (chosen := _choose_sheet(workbook, file, reading, recognise)):
            return
        sheet, start, header = chosen
        where = f"{file.label}, sheet {sheet.title}, row"
        yield f"{where} {start + 1}", header
        # Cells to the right of the header belong to no column, however far away they are.
        rows = sheet.iter_rows(min_row=start + 2, max_col=len(header), values_only=True)
        for number, row in _quietly(enumerate(islice(rows, _LAST_ROW), start + 2)):
            yield f"{where} {number}", row


def _quietly(rows: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """Yield the rows that are not empty, without openpyxl's warnings about the extensions that it skips."""
    filled = ((number, row) for number, row in rows if row.count(None) < len(row))
    while True:
        with warnings.catch_warnings(action="ignore"):
            batch = list(islice(filled, 256))
        if not batch:
            return
        yield from batch


def _choose_sheet(
    workbook: Any, file: File, reading: Reading, recognise: Recognise
) -> tuple[Any, int, list[str]] | None:
    """Return the sheet that holds the table, with the index and the names of its header."""
    sheets = {sheet.title: sheet for sheet in workbook.worksheets}
    if reading.sheet and reading.sheet not in sheets:
        raise unknown(f"sheet of {file.label}", reading.sheet, sheets)
    headers, usable = {}, []
    for name, sheet in sheets.items():
        if reading.sheet not in (None, name):
            continue
        sheet.reset_dimensions()  # What a file declares is often wrong, and may be enormous.
        rows = _quietly(enumerate(islice(sheet.iter_rows(values_only=True), TITLE_ROWS)))
        top = {at: ["" if cell is None else str(cell) for cell in row] for at, row in rows}
        if top:
            best, known = find_header(list(top.values()), recognise)
            start, header = list(top.items())[best]
            headers[name] = (
                sheet,
                start,
                header[: max((at for at, cell in enumerate(header, 1) if cell), default=1)],
            )
            usable += [name] if known >= _ENOUGH_NAMES else []
    if len(usable) > 1:
        raise InputError(
            f"{file.label} has documents on the sheets {', '.join(usable)}. Choose one with --sheet."
        )
    return next((headers[name] for name in usable or headers), None)


@contextmanager
def _readable(file: File) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise InputError(f"{file.label} is not a readable xlsx workbook: {error}") from None
