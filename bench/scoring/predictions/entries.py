"""What every form of predictions is read into, and the fields that hold them in records."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from bench.data import fields
from bench.io.textfiles import read_id

_PREDICTED = "prediction|predictions|predicted|pred|preds|pred sents|output|outputs|generated"
_NAMES = [
    # A file that has one of the first tier often has the gold under a name of the others.
    rf"(?:{_PREDICTED.replace(' ', '')})(?:keyphrases|keywords|phrases|kps)?",
    "keyphrases",
    "keyphrase|keywords|keyword|phrases|phrase",
]


@dataclass(frozen=True)
class Entry:
    """One document's predictions as a file gives them."""

    where: str
    id: str | None
    phrases: list[str] | str
    """A string has yet to be divided, by the separator that the whole file makes plain."""
    ranking: list[str] | None = None
    """The longer ranking that a run stores, which starts with the phrases."""
    from_run: bool = False
    """Whether a run wrote it, so that its phrases are exactly what its system returned."""


def phrase_fields(names: Iterable[str], chosen: str | None) -> list[str]:
    """Return the names that could hold the predicted phrases."""
    if chosen:
        return [name for name in names if fields.fold(name) == fields.fold(chosen)]
    listed = list(names)
    first, second, third = ([n for n in listed if re.fullmatch(tier, fields.fold(n))] for tier in _NAMES)
    return first + second or third


def find_fields(names: Collection[str], chosen: str | None) -> tuple[str | None, str]:
    """Return the name of the id, if there is one, and of the phrases."""
    found = phrase_fields(names, chosen)
    if len(found) > 1:
        raise ValueError(f"Both {found[0]!r} and {found[1]!r} could be the predictions. Choose with --field.")
    if not found:
        listed = ", ".join(repr(name) for name in names)[:300] or "none"
        raise ValueError(
            f'Expected the fields "id" and "{chosen or "keyphrases"}"; found {listed}. '
            "Name the one that holds the predictions with --field."
        )
    return next(iter(fields.candidates(names, "id", {})), None), found[0]


def from_record(where: str, record: Mapping[str, Any], field: str | None) -> Entry:
    id_field, phrases_field = find_fields(record, field)
    identifier = None if id_field is None else read_id(record[id_field])
    phrases = read_phrases(record[phrases_field])
    if phrases_field != "keyphrases" or not isinstance(record.get("present"), list):
        return Entry(where, identifier, phrases)
    ranking = record.get("ranking", phrases)
    if not (isinstance(ranking, list) and read_phrases(ranking)[: len(phrases)] == phrases):
        raise ValueError('The "ranking" has to start with the "keyphrases". Correct it, or remove it.')
    return Entry(where, identifier, phrases, list(read_phrases(ranking)), from_run=True)


def read_phrases(value: object) -> list[str] | str:
    """Read a string, or a list of phrases of which each may come with its score."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple):
        phrases = [_phrase(item) for item in value]
        if None not in phrases:
            return [phrase for phrase in phrases if phrase is not None]
    raise ValueError(f"The keyphrases have to be a list of strings, best first, not {value!r:.60}.")


def _phrase(item: object) -> str | None:
    if isinstance(item, Mapping):
        names = phrase_fields(map(str, item), None) or ["text"]
        item = item.get(names[0])
    elif isinstance(item, list | tuple) and len(item) == 2 and isinstance(item[1], int | float | None):
        item = item[0]
    item = getattr(item, "text", item)
    return item if isinstance(item, str) else None
