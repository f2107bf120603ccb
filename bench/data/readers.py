"""From a file in any layout to documents and examples, one at a time."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from bench.core.documents import Document, Example
from bench.core.errors import InputError
from bench.data import fields, keywords, stemming
from bench.data.formats import read_records
from bench.data.formats.records import EMPTY, Fault, Lines, Located
from bench.data.reading import Reading
from bench.io.textfiles import read_id

_PLAIN = Reading()
_HOPELESS = 100
"""A file that starts with this many bad records is being misread as a whole."""
_HELD = 5000
"""A file with more records than this is read a second time if its separator has to be found."""

log = logging.getLogger(__name__)
Item = TypeVar("Item")


class BadRecord(NamedTuple):
    """A record that cannot be read. Its id is its number from 0 if it has none that can be made out."""

    id: str
    where: str
    reason: str

    def __str__(self) -> str:
        return self.reason if self.where in self.reason else f"{self.where}: {self.reason}"


OnError = Callable[[BadRecord], None]


def read_documents(
    path: Path, reading: Reading = _PLAIN, on_error: OnError | None = None
) -> Iterator[Document]:
    """Stream the documents at a path. A bad record is an error, or is passed to `on_error` and left out."""
    records = enumerate(_chosen_records(path, reading, labelled=False))
    return _sound((parse_document(number, located, reading) for number, located in records), on_error)


def read_examples(
    path: Path, reading: Reading = _PLAIN, on_error: OnError | None = None
) -> Iterator[Example]:
    """Stream the documents at a path with their gold. `on_error` is as for `read_documents`."""
    examples = _sound(_parse_examples(path, reading), on_error)
    if reading.complete_only:
        examples = (example for example in examples if example.gold and example.document.body)
    if not reading.stemmed:
        sample = list(islice(examples, stemming.SAMPLE))
        examples = chain(sample, examples)
        if stemming.looks_stemmed(((e.document, chain(*e.gold)) for e in sample), reading.language):
            log.warning(f"The keywords of {path} are stemmed already, so they are read as with --stemmed.")
            examples = (replace(example, stemmed=True) for example in examples)
    yield from examples


def parse_document(number: int, located: Located, reading: Reading) -> Document | BadRecord:
    """Make a record into a document, whose id is `number` if it has none."""
    where, record = located
    if isinstance(record, Fault):
        return BadRecord(_legible_id(record.id, number), where, record.reason)
    try:
        roles = fields.assign(tuple(record), tuple(reading.columns.items()), False)
        identifier = record[roles["id"]] if "id" in roles else None
        return Document(
            str(number) if identifier in (None, "") else read_id(identifier),
            fields.read_text(record[roles["title"]], "title").strip() if "title" in roles else "",
            fields.read_text(record[roles["text"]], "text").strip(),
        )
    except ValueError as error:
        identifier = next((record[name] for name in fields.candidates(record, "id", reading.columns)), None)
        return BadRecord(_legible_id(identifier, number), where, str(error))


def _chosen_records(path: Path, reading: Reading, *, labelled: bool = True) -> Iterator[Located]:
    records = read_records(path, reading, labelled=labelled)
    if reading.years is None:
        return records
    first, last = reading.years
    years = set(map(str, range(first, last + 1)))
    return (
        (where, record)
        for where, record in records
        if isinstance(record, Fault) or str(record.get("year")).strip() in years
    )


def _legible_id(value: object, number: int) -> str:
    try:
        return read_id(value).encode(errors="replace").decode() or str(number)
    except ValueError:
        return str(number)


def _parse_examples(path: Path, reading: Reading) -> Iterator[Example | BadRecord]:
    records = _chosen_records(path, reading)
    given = keywords.GivenSeparator(reading.separator) if reading.separator else None
    found: keywords.FoundSeparator | None = None
    held = [] if given else list(islice(records, _HELD))

    def split(value: Any) -> Any:
        nonlocal found
        if given:
            return given(value) if isinstance(value, str | Lines) else value
        if not isinstance(value, str):
            return value
        found = found or keywords.FoundSeparator(
            _keyword_strings(held if len(held) < _HELD else _chosen_records(path, reading), reading)
        )
        return found(value)

    for number, (where, record) in enumerate(chain(held, records)):
        document = parse_document(number, (where, record), reading)
        if isinstance(document, BadRecord):
            yield document
            continue
        assert not isinstance(record, Fault)
        try:
            gold = [keywords.read_gold(split(value)) for value in _keyword_values(record, reading)]
        except InputError:
            raise
        except ValueError as error:
            yield BadRecord(document.id, where, str(error))
        else:
            yield Example(document, sum(gold, ()), reading.stemmed, reading.language)
    if given:
        given.require_occurrence(str(path))


def _keyword_values(record: dict[str, Any], reading: Reading) -> Sequence[object]:
    """Return the values that hold a record's keywords: both of midas' halves, unless the user names one."""
    name = fields.assign(tuple(record), tuple(reading.columns.items()), True)["keywords"]
    if fields.ABSENT_HALF in record and "keywords" not in reading.columns and "extractive" in name.lower():
        return fields.parse_list(record[name]), fields.parse_list(record[fields.ABSENT_HALF])
    return (fields.parse_list(record[name]),)


def _keyword_strings(records: Iterable[Located], reading: Reading) -> Iterator[tuple[str, str]]:
    for where, record in records:
        try:
            values = () if isinstance(record, Fault) else _keyword_values(record, reading)
        except ValueError:
            continue  # It is reported when its turn comes.
        yield from ((where, value) for value in values if isinstance(value, str))


def _sound(items: Iterator[Item | BadRecord], on_error: OnError | None) -> Iterator[Item]:
    for item in refuse_hopeless(items) if on_error else items:
        if not isinstance(item, BadRecord):
            yield item
        elif on_error:
            on_error(item)
        else:
            raise InputError(str(item))


def refuse_hopeless(items: Iterator[Item | BadRecord]) -> Iterator[Item | BadRecord]:
    """Pass the items on, unless they start with only malformed records, which calls for one message."""
    opening: list[Item | BadRecord] = []
    for item in islice(items, _HOPELESS):
        opening.append(item)
        if not isinstance(item, BadRecord) or item.reason.endswith(EMPTY):
            yield from chain(opening, items)
            return
    if opening:
        raise InputError(str(opening[0]))
