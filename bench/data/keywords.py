"""Dividing a record's keywords, which may be a list, a list of lists of alternative forms, or a string."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from bench.core.errors import InputError
from bench.data.fields import read_text
from bench.data.formats.records import Lines
from bench.data.reading import NO_SEPARATOR

Gold = tuple[tuple[str, ...], ...]

# An HTML entity ends in a semicolon that divides nothing.
_ENTITY = (
    r"&(?:amp|lt|gt|quot|apos|nbsp|[a-zA-Z](?:acute|grave|uml|circ|tilde|cedil)|[mn]dash|#\d+|#x[\da-fA-F]+);"
)
_CERTAIN = re.compile(rf"{_ENTITY}|([;；]|\s[·•∙]\s)")
"""Its group matches the marks that divide keywords in any file."""
_UNCERTAIN = {"line breaks": re.compile("\n"), "'|'": re.compile(r"\|"), "commas": re.compile("[,，、]")}
_SEMICOLON = re.compile(rf"{_ENTITY}|(;)")


def split_at_certain_marks(string: str) -> list[str]:
    """Split at semicolons and spaced dots or, in a string that has neither, at tabs."""
    parts = string.split(";") if string.isascii() and "&" not in string else _split(string, _CERTAIN)
    return parts if len(parts) > 1 else string.strip().split("\t")


def _split(string: str, marks: re.Pattern[str]) -> list[str]:
    parts, start = [], 0
    for found in marks.finditer(string):
        if found[1]:
            parts.append(string[start : found.start()])
            start = found.end()
    return [*parts, string[start:]]


class GivenSeparator:
    """Splits at the separator that the user named, and notices if it never occurs."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        self._occurs = separator == NO_SEPARATOR
        self._example = ""

    def __call__(self, value: str | Lines) -> Sequence[str]:
        if isinstance(value, Lines):
            self._occurs |= self._separator == "\n"
            return [phrase for line in value for phrase in self(line)]
        if self._separator == NO_SEPARATOR:
            return [value]
        entities = self._separator == ";" and "&" in value
        parts = _split(value, _SEMICOLON) if entities else value.split(self._separator)
        if not self._occurs:
            self._occurs, self._example = len(parts) > 1, self._example or value.strip()
        return parts

    def require_occurrence(self, label: str) -> None:
        if self._example and not self._occurs:
            raise InputError(
                f"The separator {self._separator!r} never occurs in the keywords of {label}, such as "
                f"{self._example!r:.60}. Name the right one, or pass --separator {NO_SEPARATOR} if each "
                "document has a single keyword."
            )


class FoundSeparator:
    """Splits at the separator that a file's strings of keywords make plain."""

    def __init__(self, strings: Iterable[tuple[str, str]]) -> None:
        """Survey all the strings, each after its location, and refuse a file that leaves room for doubt.

        Commas also occur within keywords, so they separate only if they do so in most strings.
        """
        total = certain = 0
        counts = dict.fromkeys(_UNCERTAIN, 0)
        # The first string of each kind that has no certain mark, by the uncertain marks that it has.
        kinds: dict[tuple[int, ...], tuple[str, str]] = {}
        for where, string in strings:
            if string := string.strip():
                total += 1
                if len(split_at_certain_marks(string)) > 1:
                    certain += 1
                    continue
                kind = tuple(min(2, len(mark.findall(string))) for mark in _UNCERTAIN.values())
                kinds.setdefault(kind, (where, string))
                for name, times in zip(_UNCERTAIN, kind, strict=True):
                    counts[name] += bool(times)
        if counts["commas"] < max(3, total / 2):
            counts["commas"] = 0
        chosen = None if certain else next((name for name, count in counts.items() if count), None)
        self._mark = _UNCERTAIN.get(chosen or "")
        for kind, (where, string) in kinds.items():
            marks = dict(zip(_UNCERTAIN, kind, strict=True))
            if marks.get(chosen or ""):
                continue
            # Where another separator is in use, one comma is a name such as "Obama, Barack".
            marks["commas"] -= bool(certain or chosen)
            for name in (name for name, times in marks.items() if times > 0):
                raise InputError(
                    f"{where}: the keywords {string!r:.60} may be separated by {name}, or be one keyword. "
                    f"Name the file's separator with --separator, or pass --separator {NO_SEPARATOR}."
                )

    def __call__(self, string: str) -> Sequence[str]:
        return self._mark.split(string) if self._mark else split_at_certain_marks(string)


def read_gold(listed: Any) -> Gold:
    """Read keywords that have been divided. An item that is a list holds one keyword's alternative forms."""
    gold = []
    for item in listed if isinstance(listed, list | tuple) else [listed]:
        forms = (
            (form if isinstance(form, str) else read_text(form, "keyword")).strip()
            for form in (item if isinstance(item, list) else [item])
        )
        if kept := tuple(filter(None, forms)):
            gold.append(kept)
    return tuple(gold)
