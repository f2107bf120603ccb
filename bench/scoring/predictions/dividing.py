"""Dividing strings of predicted phrases, as generators and language models print them."""

import ast
import re
import warnings
from collections.abc import Callable, Sequence
from statistics import median

from bench.core.errors import InputError
from bench.data import fields
from bench.data.formats.parallel import PRESENT_THEN_ABSENT
from bench.data.keywords import GivenSeparator, split_at_certain_marks
from bench.io.textfiles import located
from bench.scoring.predictions.entries import Entry, read_phrases

_SPECIAL_TOKEN = re.compile(
    r"(?i)</?s>|<(?:p?eos|bos|sep|pad|null|end_of_turn)>|\[(?:sep|cls|pad|eos|bos)\]|<\|\w+\|>"
)
_LABEL = re.compile(r"(?i)^\s*(?:key ?(?:words|phrases))\s*:")
_BULLET = re.compile(r"^(?:\d{1,2}[.)]|[-*•])\s+")
_COMMA = re.compile(r"(?<!\d),|,(?!\d{3}\b)|[，、]")
_ABBREVIATION = re.compile(r"(?i)(?:\b\w ?\. ?\w|\b(?:inc|corp|co|ltd|jr|sr|al|etc|bros|ph\.d)) ?\.$")
_QUOTE = re.compile("[\"'“]")
_LONGEST_USUAL_PHRASE = 6
_HINT = "Name the separator with --phrase-separator."


def divide(entries: Sequence[Entry], separator: str | None) -> list[list[str]]:
    """Return each entry's phrases, without the tokens that mark the end of a phrase or of a list."""
    values = [_parsed(entry) for entry in entries]
    lists = [value for value in values if isinstance(value, list) and value]
    if all(len(own) == 1 for own in lists) and sum(_is_divided(own[0]) for own in lists) > len(lists) / 2:
        # Each list holds a generator's one output.
        values = [value if isinstance(value, str) else "".join(value) for value in values]
    strings = [(e.where, value) for e, value in zip(entries, values, strict=True) if isinstance(value, str)]
    given = GivenSeparator(separator) if separator else None
    split = given or _find_separator([(where, string) for where, string in strings if _parts(string)])
    divided = [
        _divide(value, split) if isinstance(value, str) else [p for item in value for p in _parts(item)]
        for value in values
    ]
    if given:
        given.require_occurrence("the predictions")
    return divided


def _parsed(entry: Entry) -> list[str] | str:
    """Read a string that is in the syntax of a list."""
    if isinstance(entry.phrases, list):
        return entry.phrases
    string = _LABEL.sub("", entry.phrases).strip()
    parts = _parts(string)
    if not (len(parts) == 1 and re.fullmatch(r"""\[.*\],?|\(['"].*\),?""", parts[0], re.DOTALL)):
        return string
    listed = parts[0].removesuffix(",")
    if not re.match(r"""\[\s*['"({[]|\(""", listed):
        return listed[1:-1] if "]" not in listed[:-1] else string
    with located(entry.where):
        try:
            with warnings.catch_warnings(action="ignore"):
                flat = re.match(r"""\[\s*['"]""", listed)
                return read_phrases(fields.parse_list(listed) if flat else ast.literal_eval(listed))
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            raise ValueError(f"{listed!r:.60} starts like a list of phrases, but is not one.") from None


def _parts(string: str) -> list[str]:
    if "<" not in string and "[" not in string:
        return [part] if (part := string.strip()) else []
    return [part for piece in _SPECIAL_TOKEN.split(string) if (part := piece.strip())]


def _is_divided(string: str) -> bool:
    parts = _parts(string)
    return len(parts) > 1 or any(len(split_at_certain_marks(part)) > 1 for part in parts)


def _find_separator(strings: Sequence[tuple[str, str]]) -> Callable[[str], Sequence[str]]:
    """Semicolons and line breaks always divide. Bars and commas do so in a file that has nothing else."""
    undivided = [(where, string) for where, string in strings if not (_is_divided(string) or "\n" in string)]
    # The token between the present phrases and the absent ones says nothing of the separator.
    has_certain = any("\n" in s or _is_divided(s.replace(PRESENT_THEN_ABSENT, " ")) for _, s in strings)
    for name, mark in (("bars", re.compile(r"\|+")), ("commas", _COMMA)):
        marked = [(where, s) for where, s in strings if mark.search(s) and mark.search("".join(_parts(s)))]
        if marked and not has_certain and len(marked) >= len(strings) / (10 if name == "bars" else 2):
            return mark.split
        marked = [pair for pair in marked if not (_is_divided(pair[1]) or "\n" in pair[1])]
        if marked and len(marked) >= len(strings) / 10:
            where, string = marked[0]
            raise InputError(f"{where}: {string!r:.60} may be separated by {name}, or be one phrase. {_HINT}")
    lengths = [len(string.split()) for _, string in undivided]
    if len(undivided) > len(strings) / 2 and median(lengths) > _LONGEST_USUAL_PHRASE:
        where, string = max(undivided, key=lambda pair: len(pair[1]))
        raise InputError(f"{where}: {string!r:.60} is too long for one phrase, like most others. {_HINT}")
    return lambda string: [part for line in string.split("\n") for part in split_at_certain_marks(line)]


def _divide(string: str, split: Callable[[str], Sequence[str]]) -> list[str]:
    pieces = [piece for part in split(string) for piece in _parts(part)]
    if pieces and pieces[-1].endswith(".") and not _ABBREVIATION.search(pieces[-1]):
        pieces[-1] = pieces[-1].removesuffix(".").rstrip()  # A language model ends its list like a sentence.
    if len(pieces) > 1 and all(map(_BULLET.match, pieces)):
        pieces = [_BULLET.sub("", piece) for piece in pieces]
    if _QUOTE.search(string):
        pieces = [piece[1:-1] if piece[:1] + piece[-1:] in ('""', "''", "“”") else piece for piece in pieces]
    return list(filter(None, pieces))
