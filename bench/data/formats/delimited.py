"""CSV and TSV, with any of the usual delimiters."""

import csv
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from bench.core.documents import MAX_DOCUMENT_CHARACTERS
from bench.data.formats.records import Fault
from bench.data.formats.tables import TITLE_ROWS, Recognise, Rows, find_header
from bench.data.reading import Reading
from bench.io.streams import File
from bench.io.textfiles import encoding_fault, unchecked_lines

DELIMITERS = ",;\t|"
_Numbered = Iterator[tuple[int, str]]


def read_rows(file: File, reading: Reading, recognise: Recognise) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_DOCUMENT_CHARACTERS))
    lines = unchecked_lines(file, reading.encoding)
    if not (top := list(islice(lines, TITLE_ROWS))):
        return
    if reading.header:
        start, delimiter, header = -1, "," if file.suffix == ".csv" else "\t", list(reading.header)
        yield file.label, header
    else:
        start, delimiter, header = _find_header(top, recognise)
        fault = encoding_fault(top[start], reading.encoding)
        yield f"{file.label}, line {start + 1}", Fault(fault) if fault else header
    body = enumerate(chain(top[start + 1 :], lines), start + 2)
    # Many tab-separated files quote nothing, and there a stray quotation mark must not join two lines.
    if delimiter == "\t" and _has_a_row_on_each_line(file, reading, start + 1, len(header)):
        rows: Iterator[tuple[int, list[str] | Fault]] = ((n, split_cells(line, "\t")) for n, line in body)
    else:
        rows = _quoted_rows(body, delimiter)
    for number, row in rows:
        if not isinstance(row, Fault) and (fault := encoding_fault("".join(row), reading.encoding)):
            row = Fault(fault, row[0] if header[0].strip().lower() == "id" else None)
        yield f"{file.label}, line {number}", row


def _find_header(top: list[str], recognise: Recognise) -> tuple[int, str, list[str]]:
    """Return the index of the header among a file's first lines, its delimiter and its cells."""
    options = [
        (at, delimiter, split_cells(line[:100_000], delimiter))
        for at, line in enumerate(top)
        for delimiter in DELIMITERS
    ]
    return options[find_header([cells for *_, cells in options], recognise)[0]]


def split_cells(line: str, delimiter: str) -> list[str]:
    """Split one line, taking its quotation marks literally if they do not pair up."""
    with suppress(csv.Error):
        return next(_reader(iter([line]), delimiter), [])
    return line.rstrip("\n").split(delimiter)


def _reader(lines: Iterator[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t")


def _with_spaces(row: list[str], lines: list[str], delimiter: str) -> list[str]:
    """Give a row's cells back the spaces that they start with, since offsets into a text count those."""
    spaced = list(csv.reader(lines, delimiter=delimiter))
    same = len(spaced) == 1 and [cell.lstrip(" ") for cell in spaced[0]] == [cell.lstrip(" ") for cell in row]
    return spaced[0] if same else row


def _has_a_row_on_each_line(file: File, reading: Reading, start: int, width: int) -> bool:
    """Tell whether no quoted cell holds a line break.

    Such a cell leaves a line that has a quotation mark and too few tabs. If it holds tabs too, it shows only
    by standing in the last column, where one line opens a quotation and a later one closes it.
    """
    is_open = False
    for line in islice(unchecked_lines(file, reading.encoding), start, None):
        if '"' in line:
            cells = line.rstrip("\n").split("\t")
            unpaired = line.count('"') % 2 == 1
            if len(cells) < width or (is_open and unpaired and cells[-1].endswith('"')):
                return False
            is_open |= unpaired and cells[width - 1].startswith('"')
    return width > 1


def _quoted_rows(lines: _Numbered, delimiter: str) -> Iterator[tuple[int, list[str] | Fault]]:
    """Parse rows that may span lines. After a misplaced quotation mark, go on from the row's second line."""
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def supply() -> Iterator[str]:
        while numbered := again.popleft() if again else next(lines, None):
            taken.append(numbered)
            yield numbered[1]

    while True:
        try:
            for row in _reader(supply(), delimiter):
                yield taken[0][0], _with_spaces(row, [line for _, line in taken], delimiter)
                taken.clear()
            return
        except csv.Error as error:
            reason = f'a quotation mark is out of place ({error}). Within a quoted cell, write it as "".'
            yield taken[0][0], Fault(reason)
            again.extendleft(reversed(taken[1:]))
            taken.clear()
