"""Predictions with a line for each document, which may start with the document's id or the line's number."""

import re
from collections.abc import Collection, Sequence

from bench.core.errors import InputError
from bench.data.formats.delimited import split_cells
from bench.data.keywords import split_at_certain_marks
from bench.scoring.predictions.entries import Entry

_LEADS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"([^\t]+)(?:\t|$)(.*)",
        r"(.+?):(?:\s|$)(.*)",
        r'"?([^\s,;|"]+?)"?[.):]?(?:\s*[,;|]|\s|$)(.*)',
    )
]
"""The ways that an id may lead a line. The last would also fit a first word, so there it needs a digit."""


def read(content: Sequence[str], label: str, ids: Collection[str], *, quoted: bool) -> list[Entry]:
    """Make an entry of each line. `quoted` lines are a CSV file's, whose cells may be in quotation marks."""
    filled = {number: line.strip() for number, line in enumerate(content, 1) if line.strip()}

    def entry(number: int, identifier: str | None, phrases: str) -> Entry:
        if quoted and phrases.startswith('"'):
            phrases = ";".join(split_cells(phrases, ","))
        return Entry(f"{label}, line {number}", identifier, phrases)

    for lead in _LEADS:
        parts = {n: found for n, line in filled.items() if (found := lead.fullmatch(line))}
        if not parts or len(parts) < len(filled):
            continue
        heads = [found[1].strip() for found in parts.values()]
        plain = lead is not _LEADS[-1] or quoted or all(re.search(r"\d", head) for head in heads)
        known = sum(head in ids for head in heads)
        if not (plain and any(found[2] for found in parts.values())):
            continue
        if known < len(heads) and _count_up(heads):
            return [entry(n, None, found[2].strip()) for n, found in parts.items()]
        if known > len(heads) / 2:
            return [entry(n, found[1].strip(), found[2].strip()) for n, found in parts.items()]
        if lead is _LEADS[0] and _has_foreign_ids(heads, [found[2] for found in parts.values()]):
            raise InputError(
                f"The lines of {label} start with ids, but the dataset has no id {heads[0]!r}. "
                "Use the dataset's ids, or remove them and keep its order."
            )
    return [entry(number, None, line.strip()) for number, line in enumerate(content, 1)]


def _count_up(heads: Sequence[str]) -> bool:
    return len(heads) > 1 and any(heads == [str(n + first) for n in range(len(heads))] for first in (0, 1))


def _has_foreign_ids(heads: Sequence[str], rests: Sequence[str]) -> bool:
    """A tab that is followed by phrases with another separator, or that follows a number, ends an id."""
    divided = any("\t" not in rest and len(split_at_certain_marks(rest)) > 1 for rest in rests)
    numbered = len(heads) > 1 and all(re.fullmatch(r"\S*\d\S*", head) for head in heads)
    return divided or numbered
