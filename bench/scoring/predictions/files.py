"""Reading a file of predictions: JSON, a table, or a line for each document."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from bench.core.errors import InputError
from bench.data import fields
from bench.data.formats import TABLES, delimited, json_files, tables
from bench.data.formats.records import Fault, Located
from bench.data.reading import Reading
from bench.io.spreadsheets import unguard
from bench.io.streams import File
from bench.io.textfiles import located, read_id, read_lines
from bench.scoring.predictions import entries, lines
from bench.scoring.predictions.entries import Entry

_JSON = (".json", ".jsonl", ".ndjson", ".jsonlines")
_NUMBERED = re.compile(r"(?:keyphrase|keyword|phrase|prediction|pred|kp|kw)(\d+)")


def read_entries(path: Path, ids: Collection[str], field: str | None) -> list[Entry]:
    """Read the predictions for documents that have these ids."""
    file = File.at(path)
    if file.suffix in (".xlsx", ".parquet"):
        return _read_table(file, field)
    content = list(read_lines(file))
    filled = [line.strip() for line in content if line.strip()]
    if file.suffix in _JSON or (filled and re.match(r'\{\s*("|$)|\[\s*([{[]|$)', filled[0])):
        found = _read_json(content, filled, file.label, len(ids), field)
        if found is not None:
            return found
    if _has_header(file, filled, field):
        return _read_table(file, field)
    return lines.read(content, file.label, ids, quoted=file.suffix == ".csv")


def _read_json(
    content: Sequence[str], filled: Sequence[str], label: str, documents: int, field: str | None
) -> list[Entry] | None:
    """Return None for a file that has a list on each line."""
    if not filled:
        return []
    if len(filled) > 1 and filled[0].startswith("{") and filled[1].startswith("{"):
        return _from_records(json_files.read_lines(content, label, "utf-8"), field)
    if len(filled) > 1 and all(line.startswith("[") and line.endswith("]") for line in filled):
        return None
    whole = json_files.parse_whole("".join(content), label)
    if isinstance(whole, dict) and len(whole) == 1 and documents > 1:
        (inner,) = whole.values()  # It may be a wrapper, as in {"predictions": [...]}.
        whole = inner if isinstance(inner, dict) or _holds_lists(inner) else whole
    if isinstance(whole, dict):
        if entries.phrase_fields(whole, field) or fields.candidates(whole, "id", {}):
            return _from_records(iter([(f"{label}, line 1", whole)]), field)
        return [
            _from_value(f"{label}, id {name!r}", read_id(name), own, field) for name, own in whole.items()
        ]
    if not isinstance(whole, list):
        raise InputError(f"{label} holds {whole!r:.40}, and not a list of predictions.")
    if documents == 1 and not _holds_lists(whole):
        whole = [whole]
    return [_from_value(f"{label}, record {n}", None, value, field) for n, value in enumerate(whole, 1)]


def _holds_lists(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, list | dict) for item in value)


def _from_value(where: str, identifier: str | None, value: Any, field: str | None) -> Entry:
    with located(where):
        if not isinstance(value, dict):
            return Entry(where, identifier, entries.read_phrases(value))
        return entries.from_record(where, value if identifier is None else {**value, "id": identifier}, field)


def _from_records(records: Iterator[Located], field: str | None) -> list[Entry]:
    return [_from_value(where, None, record, field) for where, record in _sound(records)]


def _sound(records: Iterator[Located]) -> Iterator[tuple[str, dict[str, Any]]]:
    for where, record in records:
        if isinstance(record, Fault):
            raise InputError(f"{where}: {record.reason}")
        yield where, record


def _known_names(field: str | None, row: Sequence[str]) -> int:
    holds_phrases = bool(entries.phrase_fields(row, field) or _numbered(row))
    return 2 * holds_phrases + bool(fields.candidates(row, "id", {}))


def _numbered(names: Sequence[str]) -> list[str]:
    """Return the columns of a table that has one for each rank, as `keyword 1`, `keyword 2` and so on."""
    ranks = {name: int(found[1]) for name in names if (found := _NUMBERED.fullmatch(fields.fold(name)))}
    return sorted(ranks, key=ranks.__getitem__)


def _has_header(file: File, filled: Sequence[str], field: str | None) -> bool:
    """In a file that is not called a table, only a first line that names an id and phrases is a header."""
    is_table = file.suffix in TABLES
    return any(
        _known_names(field, delimited.split_cells(line, delimiter)) >= (3 if at or not is_table else 2)
        for at, line in enumerate(filled[: tables.TITLE_ROWS if is_table else 1])
        for delimiter in delimited.DELIMITERS
    ) or bool(is_table and filled and fields.candidates(re.split(r"[,;\t|]", filled[0])[:1], "id", {}))


def _read_table(file: File, field: str | None) -> list[Entry]:
    read_rows = TABLES.get(file.suffix, delimited.read_rows)
    header, names, records = tables.split_header(read_rows(file, Reading(), partial(_known_names, field)))
    columns = [] if field or entries.phrase_fields(names, None) else _numbered(names)
    with located(header or file.label):
        id_column, column = entries.find_fields(names, columns[0] if columns else field)
        if names.count(column) > 1:
            raise ValueError(f"Two columns are called {column!r}.")
    rank_column = next((name for name in names if fields.fold(name) == "rank"), None)
    found, ranks = [], []
    for where, row in _sound(records):
        with located(where):
            identifier = None if id_column is None else unguard(read_id(tables.read_id_cell(row[id_column])))
            cells = [_cell(row[name]) for name in columns]
            found.append(Entry(where, identifier, entries.read_phrases(cells or _cell(row[column]))))
            ranks.append(_rank(row[rank_column]) if rank_column else 0.0)
    repeats = id_column is not None and len({entry.id for entry in found}) < len(found)
    one_phrase_a_row = not fields.fold(column).endswith("s") and not columns
    return _gathered(found, ranks) if id_column and (rank_column or (repeats and one_phrase_a_row)) else found


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        return value
    return "" if value is None else unguard(str(value).strip())


def _rank(value: Any) -> float:
    try:
        return float(str(value or 0).replace(",", "."))
    except ValueError:
        raise ValueError(f"A rank has to be a number, not {json.dumps(str(value)):.40}.") from None


def _gathered(rows: Sequence[Entry], ranks: Sequence[float]) -> list[Entry]:
    """Gather a table that has a row for each phrase, as `bench extract` writes it."""
    by_id: dict[str | None, list[tuple[float, Entry]]] = {}
    for rank, row in zip(ranks, rows, strict=True):
        by_id.setdefault(row.id, []).append((rank, row))
    return [
        Entry(
            own[0][1].where,
            identifier,
            [str(row.phrases) for _, row in sorted(own, key=lambda pair: pair[0]) if row.phrases],
        )
        for identifier, own in by_id.items()
    ]
