"""From a file in any layout to documents and examples."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from bench.core.documents import Document, Example
from bench.core.errors import InputError
from bench.data import fields
from bench.data.formats import read_records
from bench.data.reading import Reading
from bench.io.textfiles import located, read_id

_PLAIN = Reading()


class _Parsed(NamedTuple):
    where: str
    document: Document
    gold: list[Any]
    """The values that hold its keywords."""


def read_documents(path: Path, reading: Reading = _PLAIN) -> Iterator[Document]:
    return (parsed.document for parsed in _parse(path, reading, labelled=False))


def read_examples(path: Path, reading: Reading = _PLAIN) -> Iterator[Example]:
    """JSON Lines are streamed if the separator is given. Otherwise it takes the whole file to tell it."""
    records: Iterable[_Parsed] = _parse(path, reading, labelled=True)
    separator = reading.separator
    if separator is None:
        records = list(records)
        separator, doubt = fields.find_separator(
            [(r.where, v) for r in records for v in r.gold if isinstance(v, str)]
        )
        if doubt:
            raise InputError(doubt)
    for where, document, values in records:
        with located(where):
            gold = tuple(phrase for value in values for phrase in fields.read_gold(value, separator))
        yield Example(document, gold, reading.stemmed, reading.language)


def _parse(path: Path, reading: Reading, *, labelled: bool) -> Iterator[_Parsed]:
    chosen = tuple(reading.columns.items())
    for index, (where, record) in enumerate(read_records(path, reading)):
        with located(where):
            roles = fields.assign(tuple(record), chosen, labelled)
            values = {role: record[name] for role, name in roles.items()}
            document = Document(
                str(index) if values.get("id") in (None, "") else read_id(values["id"]),
                fields.read_text(values.get("title"), "title"),
                fields.read_text(values["text"], "text"),
            )
            halves = [values["keywords"], record.get(fields.OTHER_HALF)] if labelled else []
            gold = list(map(fields.parse_list, halves))
        yield _Parsed(where, document, gold)
