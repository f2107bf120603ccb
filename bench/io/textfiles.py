"""Reading lines of text and JSON values, with errors that name the file and the line."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from bench.core.errors import InputError
from bench.io.streams import File

MAX_RECORD_CHARACTERS = 250_000_000
"""The most that is held in order to parse one line, one record or one text file."""
TOO_LARGE = "the JSON value does not fit in memory. Save it as JSON Lines."
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_UNDECODED = re.compile("[\udc80-\udcff]")
_UTF_16 = "is UTF-16 text, not {}. Save it as UTF-8, or for documents pass --encoding utf-16."


@contextmanager
def decoding(content: IO[bytes], label: str, encoding: str) -> Iterator[IO[str]]:
    """Yield bytes as text whose lines end in `\\n`. `encoding_fault` finds what could not be decoded."""
    buffered: Any = content if hasattr(content, "peek") else io.BufferedReader(content)
    if not encoding.startswith(("utf-16", "utf-32")):
        opening = buffered.peek(4)[:4]
        if opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or opening.count(0) == 2:
            raise InputError(f"{label} {_UTF_16.format(encoding.upper())}")
    text = io.TextIOWrapper(buffered, "utf-8-sig" if encoding == "utf-8" else encoding, "surrogateescape")
    try:
        yield text
    except UnicodeError:
        raise InputError(f"{label} is {_not_in(encoding)}") from None
    finally:
        # The bytes are the caller's to close, and a wrapper would close them when it is collected.
        with suppress(ValueError):
            text.detach()
            if buffered is not content:
                buffered.detach()


@contextmanager
def open_text(file: File, encoding: str) -> Iterator[IO[str]]:
    with file.open() as content, decoding(content, file.label, encoding) as text:
        yield text


def encoding_fault(text: str, encoding: str) -> str | None:
    """Say what is wrong with text that `decoding` gave, if anything is."""
    if "\0" in text:
        return "not text: it has NUL characters. Remove them or, if it is UTF-16, pass --encoding utf-16."
    return _not_in(encoding) if not text.isascii() and _UNDECODED.search(text) else None


def _not_in(encoding: str) -> str:
    return (
        f"not {encoding.upper()} text. Save it as UTF-8, or for documents name its encoding, "
        "as in --encoding cp1252."
    )


def lines_of(text: IO[str], label: str) -> Iterator[str]:
    """Yield lines with their ends, and refuse one that is too long to hold."""
    while line := text.readline(MAX_RECORD_CHARACTERS):
        if len(line) == MAX_RECORD_CHARACTERS:
            raise too_long(f"A line of {label}")
        yield line


def too_long(what: str) -> InputError:
    return InputError(f"{what} is over the limit of {MAX_RECORD_CHARACTERS:,} characters. Split it up.")


def unchecked_lines(file: File, encoding: str) -> Iterator[str]:
    """Yield a file's lines for a reader that checks each record with `encoding_fault`."""
    with open_text(file, encoding) as text:
        yield from lines_of(text, file.label)


def read_lines(source: Path | File, encoding: str = "utf-8") -> Iterator[str]:
    """Yield a file's lines with their ends, which are all `\\n`."""
    file = source if isinstance(source, File) else File.at(source)
    for number, line in enumerate(unchecked_lines(file, encoding), 1):
        if fault := encoding_fault(line, encoding):
            raise InputError(f"{file.label}, line {number}: {fault}")
        yield line


def read_rest(text: IO[str], label: str, encoding: str, start: str = "") -> str:
    """Return all of an open text, of which `start` has been read already."""
    content = start + text.read(MAX_RECORD_CHARACTERS)
    if len(content) >= MAX_RECORD_CHARACTERS:
        raise too_long(label)
    if fault := encoding_fault(content, encoding):
        raise InputError(f"{label} is {fault}")
    return content


def read_text(file: File, encoding: str) -> str:
    with open_text(file, encoding) as text:
        return read_rest(text, file.label, encoding)


@contextmanager
def located(where: str) -> Iterator[None]:
    """Tell the user where a ValueError arose."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        seen: set[str] = set()
        for name, _ in pairs:
            if name in seen:
                raise ValueError(f"the name {name!r} stands twice in one object.")
            seen.add(name)
    return record


JSON = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_constant=lambda _: None)
"""Refuses repeated names, and reads NaN as a missing value."""


def parse_json(content: str) -> Any:
    """Parse one JSON value. A JSONDecodeError says where it is broken, and a ValueError why it is refused."""
    try:
        value = JSON.decode(content)
        check_escapes(content, value)
    except RecursionError:
        raise ValueError("the JSON is nested too deeply.") from None
    except MemoryError:
        raise ValueError(TOO_LARGE) from None
    return value


def check_escapes(content: str, value: Any) -> None:
    if _SURROGATE_ESCAPE.search(content):
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise ValueError("a \\u escape is half a character. Remove it.") from None


def read_id(value: object) -> str:
    """Ids are strings, whether a file spells one as 7, 7.0 or "7"."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError(f"An id has to be a string or a number, not {value!r:.40}.")
    return str(value).strip()
