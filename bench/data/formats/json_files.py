"""JSON Lines, and JSON files that hold all their records in one value. Either may bear either suffix."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from bench.core.errors import InputError
from bench.data import fields
from bench.data.reading import Reading
from bench.io.textfiles import Located, parse_json, read_json_lines, read_lines


def read(path: Path, reading: Reading) -> Iterator[Located]:
    opening = list(islice((line.strip() for line in read_lines(path, reading.encoding) if line.strip()), 2))
    if not opening or (
        len(opening) == 2 and (_is_object(opening[0]) or opening[0][0] + opening[1][0] == "{{")
    ):
        yield from read_json_lines(path, reading.encoding)
        return
    whole = parse_json("".join(read_lines(path, reading.encoding)), path)
    for number, record in enumerate(_records(whole, reading, path), 1):
        if not isinstance(record, dict):
            raise InputError(f"{path}, record {number}: expected an object, not {record!r:.40}.")
        yield f"{path}, record {number}", record


def _is_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _records(whole: Any, reading: Reading, path: Path) -> list[Any]:
    if not isinstance(whole, dict):
        return whole if isinstance(whole, list) else [whole]
    text = fields.candidates(whole, "text", reading.columns)
    if whole and all(isinstance(value, dict) for value in whole.values()):
        if text:  # pandas' default: a mapping from row to value for each column.
            rows = dict.fromkeys(row for column in whole.values() for row in column)
            return [{name: column.get(row) for name, column in whole.items()} for row in rows]
        return [
            record if fields.candidates(record, "id", reading.columns) else {"id": name, **record}
            for name, record in whole.items()
        ]
    if text:
        if (
            sum(isinstance(value, list) for value in whole.values()) == len(whole)
            and fields.OTHER_HALF not in whole
        ):
            raise InputError(
                f"{path} may be one record or a list for each column. Save it as a list of records."
            )
        return [whole]
    lists = [
        value for value in whole.values() if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    if len(lists) > 1:
        raise InputError(f"{path} holds {len(lists)} lists of records. Save each split as a file of its own.")
    return lists[0] if lists else [whole]
