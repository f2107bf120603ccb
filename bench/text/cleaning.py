"""Cleaning a text from a PDF or a web page, for matching and for every system (docs/matching.md)."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from bench.text.rules import ORDINARY, Reading, Rule

_SUSPECT = re.compile(rf"[^ !-#%'-;=-Z\]-~{ORDINARY}]")
"""A text is clean if it has only ordinary characters and printable ASCII other than `$&<[\\`."""
_ROUNDS = 4
"""One rule can uncover work for an earlier one, as in "&amp;lt;i&amp;gt;"."""


class _Edit(NamedTuple):
    """A replacement's place in the new text, and the place in the old text of what it replaced."""

    start: int
    end: int
    old_start: int
    old_end: int


@dataclass(frozen=True)
class Cleaned:
    """A cleaned text, and the way back from it to the text as it was given."""

    text: str
    ambiguous: bool = False
    """Whether another `Reading` may give another text."""
    _passes: tuple[list[_Edit], ...] = ()

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        """Find the characters of the given text that became `text[start:end]`."""
        for edits in reversed(self._passes):
            if before := bisect_right(edits, start, key=attrgetter("start")):
                edit = edits[before - 1]
                start = edit.old_start if start < edit.end else edit.old_end + start - edit.end
            if before := bisect_left(edits, end, key=attrgetter("start")):
                edit = edits[before - 1]
                end = edit.old_end + max(0, end - edit.end)
        return start, end


def is_clean(passage: str) -> bool:
    """Tell quickly that no rule can change a text. Some others are clean too."""
    return not _SUSPECT.search(passage)


def clean(passage: str) -> str:
    """Take markup, invisible characters and broken words out of a text."""
    return _likely_text(passage) if _SUSPECT.search(passage) else passage


def readings(passage: str) -> list[Cleaned]:
    """Clean a text in each way that it can be read, starting with the one that `clean` gives."""
    likely = _read(passage, Reading.LIKELY) if _SUSPECT.search(passage) else Cleaned(passage)
    others = [_read(passage, Reading.JOINED), _read(passage, Reading.APART)] if likely.ambiguous else []
    return [likely, *(other for other in others if other.text != likely.text)]


@lru_cache(maxsize=8)
def _likely_text(passage: str) -> str:
    return _read(passage, Reading.LIKELY).text


def _read(passage: str, reading: Reading) -> Cleaned:
    # Importing these compiles their patterns, which a command that meets only plain text is spared.
    from bench.text import markup, typography

    rules = (*markup.HTML, *markup.LATEX, *typography.CHARACTERS, *typography.MARKS, *typography.LINES)
    passes, ambiguous = [], False
    for _ in range(_ROUNDS):
        before = passage
        for rule in rules:
            if rule.applies(passage) and rule.pattern.search(passage):
                passage, edits = _apply(rule, passage, reading)
                passes.append(edits)
                ambiguous |= rule.ambiguous
        if passage == before or not _SUSPECT.search(passage):
            break
    return Cleaned(passage, ambiguous, tuple(passes))


def _apply(rule: Rule, passage: str, reading: Reading) -> tuple[str, list[_Edit]]:
    parts, edits, copied, growth = [], [], 0, 0
    for match in rule.pattern.finditer(passage):
        new, (start, end) = rule.replace(match, reading), match.span()
        parts += [passage[copied:start], new]
        copied = end
        # Where a rule only takes away what surrounds some words, the words keep their own places.
        kept = passage.rfind(new, start, end) if new else -1
        changes = [(start, kept, 0), (kept + len(new), end, 0)] if kept >= 0 else [(start, end, len(new))]
        for old_start, old_end, length in changes:
            edits.append(_Edit(old_start + growth, old_start + growth + length, old_start, old_end))
            growth += length - (old_end - old_start)
    return "".join([*parts, passage[copied:]]), edits
