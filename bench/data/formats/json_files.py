"""JSON Lines, and JSON files that hold all their records in one value. Either may bear either suffix."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import IO, Any

from bench.core.errors import InputError
from bench.data import fields
from bench.data.formats.records import Fault, Located
from bench.data.reading import Reading
from bench.io import textfiles
from bench.io.streams import BLOCK, File

_SPACE = re.compile(r"\s*")
_ID = re.compile(r'\s*\{\s*"id"\s*:\s*(?:"([^"\\]*)"|(\d+)\s*,)')


def read(file: File, reading: Reading) -> Iterator[Located]:
    with textfiles.open_text(file, reading.encoding) as text:
        opening = text.read(BLOCK)
        if opening.lstrip().startswith("["):
            yield from _read_array(_Buffer(text, opening), file.label, reading.encoding)
            return
    if _has_a_record_on_each_line(file, reading.encoding):
        lines = textfiles.unchecked_lines(file, reading.encoding)
        yield from read_lines(lines, file.label, reading.encoding)
        return
    whole = parse_whole(textfiles.read_text(file, reading.encoding), file.label)
    for number, record in enumerate(_records(whole, reading, file.label), 1):
        yield f"{file.label}, record {number}", _as_record(record)


def read_lines(lines: Iterable[str], label: str, encoding: str) -> Iterator[Located]:
    """Read JSON Lines. A broken line is a fault of its own, and the next is read as usual."""
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            reason = textfiles.encoding_fault(line, encoding)
            # Files that were joined end to end keep their byte-order marks.
            value = None if reason else textfiles.parse_json(line.removeprefix("\ufeff"))
        except json.JSONDecodeError as error:
            reason = f"not JSON ({error.msg})."
        except ValueError as error:
            reason = str(error)
        where = f"{label}, line {number}"
        if reason:
            named = _ID.match(line)
            yield where, Fault(reason, named and (named[1] or named[2]))
        else:
            yield where, _as_record(value)


def parse_whole(content: str, label: str) -> Any:
    try:
        return textfiles.parse_json(content)
    except json.JSONDecodeError as error:
        raise InputError(f"{label}, line {error.lineno}: not JSON ({error.msg}).") from None
    except ValueError as error:
        raise InputError(f"{label}: {error}") from None


def _as_record(value: Any) -> dict[str, Any] | Fault:
    return value if isinstance(value, dict) else Fault(f"expected a JSON object, not {value!r:.40}.")


def _has_a_record_on_each_line(file: File, encoding: str) -> bool:
    """In one object that spans lines, the second line starts with a name and not with a brace."""
    filled = (line.strip() for line in textfiles.unchecked_lines(file, encoding) if not line.isspace())
    first, second = next(filled, ""), next(filled, "")
    return not first or second.startswith("{") or (bool(second) and first.endswith("}") and _parses(first))


def _parses(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


class _Buffer:
    """The part of a long JSON text that is being parsed."""

    def __init__(self, text: IO[str], opening: str) -> None:
        self._text, self.content, self.at = text, opening, 0

    def extend(self) -> bool:
        """Drop what has been parsed and read on. Return False at the end of the text."""
        rest = self.content[self.at :]
        more = self._text.read(max(BLOCK, len(rest)))
        self.content, self.at = rest + more, 0
        return bool(more)

    def peek(self) -> str:
        """Move to the next character that is not white space, and return it."""
        while True:
            space = _SPACE.match(self.content, self.at)
            self.at = space.end() if space else self.at
            if self.at < len(self.content) or not self.extend():
                return self.content[self.at : self.at + 1]

    def take_value(self) -> tuple[Any, str]:
        """Parse the next value, and return it with its source."""
        self.peek()
        while True:
            try:
                value, end = textfiles.JSON.raw_decode(self.content, self.at)
            except json.JSONDecodeError as error:
                too_long = len(self.content) - self.at >= textfiles.MAX_RECORD_CHARACTERS
                if too_long and error.msg.startswith("Unterminated"):
                    raise textfiles.too_long("it") from None
                if too_long or not self.extend():
                    raise ValueError(f"not JSON ({error.msg}).") from None
            except RecursionError:
                raise ValueError("the JSON is nested too deeply.") from None
            except MemoryError:
                raise ValueError(textfiles.TOO_LARGE) from None
            else:
                source, self.at = self.content[self.at : end], end
                return value, source


def _read_array(buffer: _Buffer, label: str, encoding: str) -> Iterator[Located]:
    """Read a list of records one at a time, since it may be too large to hold."""
    buffer.peek()
    for number in count(1):
        buffer.at += 1
        if buffer.peek() == "]":
            break
        where = f"{label}, record {number}"
        with textfiles.located(where):
            value, source = buffer.take_value()
        try:
            if reason := textfiles.encoding_fault(source, encoding):
                raise ValueError(reason)
            textfiles.check_escapes(source, value)
        except ValueError as error:
            yield where, Fault(str(error))
        else:
            yield where, _as_record(value)
        if buffer.peek() == "]":
            break
        if buffer.peek() != ",":
            raise InputError(f"{where}: not JSON (a comma or the closing bracket has to follow it).")
    buffer.at += 1
    if buffer.peek():
        raise InputError(f"{label}: not JSON (something follows the list of records).")


def _records(whole: Any, reading: Reading, label: str) -> list[Any]:
    """Find the records in a value that is not a list of them."""
    if not isinstance(whole, dict):
        return [whole]
    text = fields.candidates(whole, "text", reading.columns)
    if whole and all(isinstance(value, dict) for value in whole.values()):
        if text:  # This is pandas' default: a mapping from row to value for each column.
            rows = dict.fromkeys(row for column in whole.values() for row in column)
            return [{name: column.get(row) for name, column in whole.items()} for row in rows]
        return [
            record if fields.candidates(record, "id", reading.columns) else {"id": name, **record}
            for name, record in whole.items()
        ]
    lists = [value for value in whole.values() if isinstance(value, list)]
    of_records = [value for value in lists if value and isinstance(value[0], dict)]
    # A wrapper's own "description" is not the text of a document.
    wraps = any(fields.candidates(value[0], "text", reading.columns) for value in of_records)
    if text and (not wraps or fields.candidates(whole, "keywords", reading.columns)):
        if len(lists) == len(whole) and fields.ABSENT_HALF not in whole:
            raise InputError(
                f"{label} may be one record or a list for each column. Save it as a list of records."
            )
        return [whole]
    if len(of_records) > 1:
        raise InputError(
            f"{label} holds {len(of_records)} lists of records. Save each split as a file of its own."
        )
    return of_records[0] if of_records else [whole]
