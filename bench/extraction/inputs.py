"""Reading a collection as one stream of documents, in which a bad record keeps its place."""

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

from bench.core.documents import Document
from bench.core.errors import InputError
from bench.data import fields, formats
from bench.data.formats import json_files, texts
from bench.data.formats.records import EMPTY, Fault, Located
from bench.data.readers import BadRecord, parse_document, refuse_hopeless
from bench.data.reading import Reading
from bench.io import textfiles
from bench.io.terminal import printable

STANDARD_INPUT = Path("-")


class Item(NamedTuple):
    """A document, with the texts in which the offsets of its phrases are counted."""

    document: Document
    passages: tuple[tuple[str, str], ...]
    """The name of each field, and its text exactly as the user has it."""

    @classmethod
    def of(cls, document: Document) -> "Item":
        return cls(document, tuple(zip(("title", "text"), document.original, strict=True)))


class Source(NamedTuple):
    path: Path
    reading: Reading


class Inputs:
    """Files, folders, archives, pipes and documents, in the order given."""

    def __init__(
        self, sources: Iterable[Source | Document], stack: ExitStack, ignore: Collection[Path] = ()
    ) -> None:
        """`stack` closes any temporary files. The files to `ignore` are left out of folders."""
        self._sources, self._stack, self._ignore = sources, stack, ignore
        self._copies: dict[Path, IO[bytes]] = {}

    def keep(self) -> None:
        """Make it possible to read the collection more than once, by copying what comes through a pipe."""
        self._sources = list(self._sources)
        for source in self._sources:
            if isinstance(source, Source) and is_pipe(source.path) and source.path not in self._copies:
                copy = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                shutil.copyfileobj(self._open_pipe(source.path), copy)
                copy.flush()
                self._copies[source.path] = copy

    def __iter__(self) -> Iterator[Item | BadRecord]:
        return refuse_hopeless(self._items())

    def _items(self) -> Iterator[Item | BadRecord]:
        # Records that have no id are numbered through the whole collection, so that no two share one.
        number = 0
        for source in self._sources:
            if isinstance(source, Document):
                yield Item.of(source if source.id else Document(str(number), *source.original))
                number += 1
                continue
            for located in self._records(source):
                yield _parse(number, located, source.reading)
                number += 1

    def _records(self, source: Source) -> Iterator[Located]:
        """Read a source. A file that breaks off or cannot be read at all is one more bad record."""
        path, reading = source
        try:
            if is_pipe(path):
                yield from _read_pipe(self._open_pipe(path), str(path), reading)
                return
            for name, records in formats.read_files(path, reading, labelled=False, ignore=self._ignore):
                try:
                    yield from records
                except InputError as error:
                    yield name, Fault(str(error), name)
        except InputError as error:
            yield str(path), Fault(str(error), str(path))

    def _open_pipe(self, path: Path) -> IO[bytes]:
        if copy := self._copies.get(path):
            copy.seek(0)
            return copy
        return sys.stdin.buffer if path == STANDARD_INPUT else self._stack.enter_context(path.open("rb"))


def is_pipe(path: Path) -> bool:
    return path == STANDARD_INPUT or stat.S_ISFIFO(mode := path.stat().st_mode) or stat.S_ISCHR(mode)


def require_existing(path: Path) -> None:
    if path != STANDARD_INPUT and not os.path.exists(path):  # noqa: PTH110  A text is too long for `Path`.
        raise InputError(f"There is no file {printable(str(path))[:200]}.")


def _read_pipe(content: IO[bytes], name: str, reading: Reading) -> Iterator[Located]:
    """Read JSON Lines if the first line starts like a JSON object, and otherwise one text."""
    label = "standard input" if name == "-" else name
    with textfiles.decoding(content, label, reading.encoding) as text:
        lines, opening = textfiles.lines_of(text, label), []
        for line in lines:
            opening.append(line)
            if line.strip():
                break
        start = "".join("".join(opening[-1:])[:100].split())
        if start.startswith('{"'):
            yield from json_files.read_lines(chain(opening, lines), label, reading.encoding)
        elif start in ("[", "{") or start.startswith('[{"'):
            raise InputError(f"{label} takes JSON with one object on each line. Name other JSON as a file.")
        else:
            whole = textfiles.read_rest(text, label, reading.encoding, "".join(opening))
            yield label, texts.as_record(name, whole, reading)


def _parse(number: int, located: Located, reading: Reading) -> Item | BadRecord:
    document, (where, record) = parse_document(number, located, reading), located
    if isinstance(document, BadRecord):
        return document
    assert not isinstance(record, Fault)
    if not any(document.original):
        return BadRecord(document.id, where, f"the document {EMPTY}")
    if texts.WHOLE_TEXT in record:
        return Item(document, (("text", record[texts.WHOLE_TEXT]),))
    roles = fields.assign(tuple(record), tuple(reading.columns.items()), False)
    own = (role for role in roles if role in ("title", "text"))
    return Item(document, tuple((role, fields.read_text(record[roles[role]], role)) for role in own))
