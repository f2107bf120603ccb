"""BibTeX exports, parsed by bibtexparser a part of the file at a time."""

import logging
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from bench.data.formats.records import EMPTY, Fault, Located, by_role
from bench.data.reading import Reading, Role
from bench.io.streams import BLOCK, File
from bench.io.textfiles import MAX_RECORD_CHARACTERS, encoding_fault, too_long, unchecked_lines

_FIELDS: dict[Role, tuple[str, ...]] = {
    "title": ("title",),
    "text": ("abstract",),
    "keywords": ("author_keywords", "keywords", "keyword"),
}
_BLOCK_START = re.compile(r"\s*@\w+\s*[{(]")
_STRING = re.compile(r"@\s*string")
_YEAR = re.compile(r"""year\s*=\s*["{]?([0-9]{4}\b)?""")
# Exports leave %, $, & and ~ unescaped, so only these parts of a field are taken to be LaTeX.
_ACCENT = r"""\\(?:['"`^~=.]|[uvHcdbrkt](?![a-zA-Z]))\s*(?:\{\s*\\?[a-zA-Z]\s*\}|\\[ij]\b\s?|[a-zA-Z])"""
_COMMAND = re.compile(rf"{_ACCENT}|\\[a-zA-Z]+(?:\{{\}})?|\\[%&$#_{{}} ]|[{{}}]")
_SEMICOLON = re.compile(r"(&#?\w+;)|;")


def read(file: File, reading: Reading) -> Iterator[Located]:
    from bibtexparser import entrypoint, model

    logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)  # Its complaints become faults below.
    strings = ""
    for first_line, part in _parts(file, reading):
        offset = first_line - strings.count("\n")
        library = entrypoint.parse_string(strings + part)
        strings = "".join(f"{string.raw}\n" for string in library.strings)
        for block in library.blocks:
            where = f"{file.label}, line {offset + (block.start_line or 0)}"
            if isinstance(block, model.ParsingFailedBlock):
                # An entry that repeats a key or a field's name can still be read.
                if block.ignore_error_block is None:
                    key = re.match(r"@\w+\s*[{(]\s*([^,\s]+),", block.raw or "")
                    reason = "the entry is not valid BibTeX. Check its braces and commas."
                    yield where, Fault(reason, key and key[1])
                    continue
                block = block.ignore_error_block
            if isinstance(block, model.Entry):
                yield where, _record(block, reading)


def _parts(file: File, reading: Reading) -> Iterator[tuple[int, str]]:
    """Cut the file between entries, and yield each part after the number of its first line."""
    part, first = "", 1
    for block in _blocks(file, reading):
        if len(part) > BLOCK:
            yield first, part
            part, first = "", first + part.count("\n")
        part += "\n" * block.count("\n") if _is_of_other_years(block, reading) else block
    yield first, part


def _blocks(file: File, reading: Reading) -> Iterator[str]:
    """Cut the file before each line that starts an entry."""
    lines: list[str] = []
    size = 0
    for line in unchecked_lines(file, reading.encoding):
        if "@" in line and _BLOCK_START.match(line):
            yield "".join(lines)
            lines, size = [], 0
        lines.append(line)
        size += len(line)
        if size > MAX_RECORD_CHARACTERS:
            raise too_long(f"An entry of {file.label}")
    yield "".join(lines)


def _is_of_other_years(block: str, reading: Reading) -> bool:
    """Tell that a block plainly has no entry of the wanted years, which spares the slow parser most work."""
    if reading.years is None or _STRING.search(block := block.lower()):
        return False
    (first, last), years = reading.years, _YEAR.findall(block)
    return bool(years) and all(year and not first <= int(year) <= last for year in years)


def _record(entry: Any, reading: Reading) -> dict[str, Any] | Fault:
    given: dict[str, list[str]] = {}
    for field in entry.fields:
        given.setdefault(field.key.lower(), []).append(str(field.value))

    def values(role: Role) -> list[str]:
        names = [reading.columns[role].lower()] if role in reading.columns else _FIELDS.get(role, ())
        return [_plain(value) for value in next(filter(None, map(given.get, names)), [])]

    identifier = next(iter(values("id")), entry.key)
    title, text, keywords = " ".join(values("title")), " ".join(values("text")), values("keywords")
    if fault := encoding_fault("".join([title, text, *keywords]), reading.encoding):
        return Fault(fault, identifier)
    if not (title or text):
        return Fault(f"the entry {EMPTY}", identifier)
    gold = (
        reading.separator.join(keywords)
        if reading.separator
        else [phrase for value in keywords for phrase in _split_keywords(value)]
    )
    year = "".join(given.get("year", ()))
    return {"year": year} | by_role(
        reading, {"id": identifier, "title": title, "text": text, "keywords": gold}
    )


def _split_keywords(value: str) -> list[str]:
    """Split at semicolons where the exporter wrote those, and otherwise at commas, as BibTeX does."""
    parts = _SEMICOLON.sub(lambda found: found[1] or "\n", value).split("\n")
    if len(parts) > 1 and value.count(",") <= len(parts):
        return parts
    return [phrase for part in parts for phrase in part.split(",")]


def _plain(value: str) -> str:
    """Undo a field's wrapping, protective braces, accents and escapes."""
    if value[:1] == value[-1:] == '"':
        value = value[1:-1]
    if "\\" in value or "{" in value:
        value = _COMMAND.sub(lambda found: _spell(found[0]), value)
    return " ".join(value.split())


@lru_cache(maxsize=4096)
def _spell(command: str) -> str:
    """Return the character that a command stands for. Commands that set a style stand for nothing."""
    if command in "{}":
        return ""
    if len(command) == 2 and not command[1].isalpha():
        return command[1]
    if re.match(_ACCENT, command):  # An accent replaces the dot of the dotless \i.
        command = re.sub(r"\\([ij])\b\s?", r"\1", command)
    try:
        spelt = str(_converter().latex_to_text(command)).strip()
    except Exception:  # pylatexenc fails in many ways on a command that is given without its arguments.
        return ""
    return "" if "%" in spelt else spelt  # That is its template for the missing arguments.


@cache
def _converter() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    logging.getLogger("pylatexenc").setLevel(logging.CRITICAL)
    return LatexNodes2Text()
