"""Putting what a system returns into one shape: a list of `Keyphrase`, with one phrase for each key."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from bench import text
from bench.core.documents import Document, Keyphrase
from bench.text.matching import presence

DEPTH = 50
"""The number of phrases in the ranking that a run stores for each document."""


class Ranking(NamedTuple):
    """A document's phrases, best first, of which the first `chosen` are the system's own list."""

    phrases: list[Keyphrase]
    chosen: int
    cut: bool = False
    """Whether the system failed when asked for more than its own list, so that the rest is not known."""

    @classmethod
    def of(cls, own: Sequence[Keyphrase], longer: Iterable[Keyphrase], language: str) -> "Ranking":
        """Continue the system's own list, up to `DEPTH`, with the phrases of `longer` that it lacks."""
        chosen = distinct(own, language)
        return cls(distinct([*chosen, *longer], language)[: max(DEPTH, len(chosen))], len(chosen))


def as_keyphrases(found: Any) -> list[Keyphrase]:
    """Read a system's answer for one document. Plain strings get the reciprocal of their rank as a score."""
    if isinstance(found, str | bytes | Mapping) or not isinstance(found, Iterable):
        raise TypeError(f"extract has to return a list of phrases, not {type(found).__name__}.")
    return [item if type(item) is Keyphrase else _keyphrase(item, rank) for rank, item in enumerate(found, 1)]


def distinct(phrases: Iterable[Keyphrase], language: str) -> list[Keyphrase]:
    """Keep the first phrase of each key, and drop blank ones."""
    by_key: dict[str, Keyphrase] = {}
    for phrase in phrases:
        by_key.setdefault(text.key(phrase.text, language), phrase)
    by_key.pop("", None)
    return list(by_key.values())


def prediction_line(document: Document, ranking: Ranking, language: str) -> dict[str, Any]:
    """Make a document's line of a predictions file (docs/results.md)."""
    phrases, chosen = [str(phrase.text) for phrase in ranking.phrases], ranking.chosen
    present = presence(phrases, document.keyed_text(language))
    scores = (float(phrase.score) for phrase in ranking.phrases[:chosen])
    line = {
        "id": document.id,
        "keyphrases": phrases[:chosen],
        "scores": [float(f"{score:.5g}") if math.isfinite(score) else None for score in scores],
        "present": present[:chosen],
    }
    if len(phrases) > chosen:
        line |= {"ranking": phrases, "ranking_present": present}
    return line | {"cut": True} if ranking.cut else line


def _keyphrase(item: object, rank: int) -> Keyphrase:
    if isinstance(item, str):
        return Keyphrase(str(item), 1 / rank)
    if isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[0], str):
        return Keyphrase(str(item[0]), float(item[1]))
    raise TypeError(f"extract has to return strings or bench.Keyphrase(text, score) items, not {item!r:.60}")
