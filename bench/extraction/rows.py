"""A document's result, and how it is written as JSON, as CSV and for a terminal."""

import csv
import io
import json
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from bench.io.spreadsheets import guard
from bench.io.terminal import printable


class Phrase(NamedTuple):
    """A keyphrase and where it first stands. The last three are None if it is not in the text."""

    text: str
    score: float
    field: str | None = None
    """Whether the offsets count in the "title" or in the "text"."""
    start: int | None = None
    end: int | None = None


@dataclass(frozen=True)
class Extraction:
    """One document's keyphrases, best first, or the reason that it has none.

    Args:
        id: The document's id, as `bench.score` expects it.
        phrases: Each has `text` and `score`, and `field`, `start` and `end` for where it first stands.
        error: Why the record could not be read or the system failed on it, or None.

    Example:
        >>> [row.id for row in bench.extract("papers.csv", "yake") if row.error]
    """

    id: str
    phrases: tuple[Phrase, ...] = ()
    error: str | None = None


def as_text(row: Extraction) -> str:
    lines = [row.id, *(f"{phrase.score:10.4g}  {phrase.text}" for phrase in row.phrases)]
    if row.error:
        lines.append(f"{'error':>10}  {row.error}")
    return "".join(f"{printable(line)}\n" for line in lines)


def as_json(row: Extraction) -> str:
    line: dict[str, object] = {
        "id": row.id,
        "keyphrases": [phrase.text for phrase in row.phrases],
        "scores": [_finite(phrase.score) for phrase in row.phrases],
        "fields": [phrase.field for phrase in row.phrases],
        "offsets": [phrase.field and (phrase.start, phrase.end) for phrase in row.phrases],
    }
    if row.error:
        line["error"] = row.error
    return printable(json.dumps(line, ensure_ascii=False)) + "\n"


def as_csv(row: Extraction) -> str:
    """Give a row for each phrase. A document with none has one row, so that no id goes missing."""
    identifier = guard(row.id)
    rows: list[Iterable[object]] = [
        [identifier, rank, guard(text), _finite(score), field, start, end, None]
        for rank, (text, score, field, start, end) in enumerate(row.phrases, 1)
    ]
    output = io.StringIO()
    csv.writer(output).writerows(rows or [[identifier, *[None] * 6, guard(printable(row.error or ""))]])
    return output.getvalue().encode(errors="backslashreplace").decode()


def _finite(score: float) -> float | None:
    return score if math.isfinite(score) else None


class Format(NamedTuple):
    header: str
    render: Callable[[Extraction], str]
    opening: re.Pattern[bytes]
    """Matches the start of a file that was written in this format."""


_CSV_HEADER = "id,rank,keyphrase,score,field,start,end,error\r\n"
FORMATS = {
    ".csv": Format(_CSV_HEADER, as_csv, re.compile(re.escape(_CSV_HEADER.encode()))),
    ".jsonl": Format("", as_json, re.compile(rb'\{"id": "[^\n]*?", "keyphrases": \[[^\n]*"offsets": \[')),
}
