"""RIS exports and Web of Science's plain text, whose lines rispy parses."""

import re
from collections.abc import Iterator
from typing import Any

from bench.core.errors import InputError
from bench.data.formats.records import EMPTY, Fault, Lines, Located, by_role
from bench.data.reading import Reading, Role
from bench.io.streams import File
from bench.io.textfiles import encoding_fault, unchecked_lines

OPENING = re.compile(r"TY  - \w|FN (?:Clarivate|Thomson|ISI)")
"""How such a file starts, which tells it from other files called `.txt`."""
_TAGS: dict[Role, tuple[str, ...]] = {
    "id": ("UT", "ID"),
    "title": ("TI", "T1"),
    "text": ("AB", "N2"),
    "keywords": ("KW", "DE"),
}


def read(file: File, reading: Reading) -> Iterator[Located]:
    import rispy

    # rispy's own loop holds the whole file, and silently drops a repeated tag and an unended last record.
    parser, where, tag = rispy.RisParser(), "", ""
    given: dict[str, list[str]] = {}
    for number, line in enumerate(unchecked_lines(file, reading.encoding), 1):
        line = line.lstrip("\ufeff").rstrip("\n")
        if line.startswith("FN ") and not given:
            parser = rispy.WokParser()
        if not line.strip():
            continue
        found, content = parser.parse_line(line)
        if found == parser.START_TAG:
            if given:
                yield where, _record(given, reading)
            where, given = f"{file.label}, line {number}", {}
        elif not given:
            continue
        if found == parser.END_TAG:
            yield where, _record(given, reading)
            given = {}
        elif found or tag == "KW":  # EndNote writes the tag before the first keyword only.
            tag = found or tag
            given.setdefault(tag, []).append(content)
        else:
            given[tag][-1] += f" {content}"
    if given:
        yield where, Fault("the record has no ER line, so the file may have been cut short.")
    if not where:
        raise InputError(f"{file.label} has no RIS records, each of which starts with a line 'TY  - '.")


def _record(given: dict[str, list[str]], reading: Reading) -> dict[str, Any] | Fault:
    def values(role: Role) -> list[str]:
        tags = [reading.columns[role].upper()] if role in reading.columns else _TAGS[role]
        return next(filter(None, map(given.get, tags)), [])

    identifier, title, text = next(iter(values("id")), None), values("title")[:1], values("text")
    keywords = values("keywords")
    if fault := encoding_fault("".join([*title, *text, *keywords]), reading.encoding):
        return Fault(fault, identifier)
    if not any([*title, *text]):
        return Fault(f"the record {EMPTY}", identifier)
    # Some exporters put all the keywords on one line, which is then read like a table's cell.
    gold = keywords[0] if len(keywords) == 1 else Lines(keywords)
    return by_role(
        reading, {"id": identifier, "title": "".join(title), "text": "\n\n".join(text), "keywords": gold}
    )
