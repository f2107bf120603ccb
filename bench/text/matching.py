"""Gold and predictions reduced to keys and presence, which is all that scoring needs of a text."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import NamedTuple

from bench import text
from bench.core.documents import Example
from bench.text import KeyedText


class Gold(NamedTuple):
    forms: tuple[str, ...]
    """The keys of its alternative forms."""
    present: bool


Predicted = dict[str, bool]
"""Each distinct key in the system's order, and whether it is in the text."""


def match_gold(example: Example, keyed: KeyedText) -> list[Gold]:
    return [Gold(forms, any(map(keyed.__contains__, forms))) for forms in example.gold_keys()]


def presence(phrases: Iterable[str], keyed: KeyedText) -> list[bool]:
    return keyed.has_each(map(text.key, phrases, repeat(keyed.language)))


def match_predictions(
    phrases: Iterable[str], present: Iterable[bool], language: str, version: int = text.VERSION
) -> Predicted:
    """Reduce predictions to their keys under the version of the rule that their gold was keyed with."""
    key = text.key_function(version)
    predicted = {key(phrase, language): flag for phrase, flag in zip(phrases, present, strict=True)}
    predicted.pop("", None)
    return predicted


def match_phrases(phrases: Sequence[str], keyed: KeyedText) -> Predicted:
    return match_predictions(phrases, presence(phrases, keyed), keyed.language)


def match(example: Example, phrases: Sequence[str]) -> tuple[list[Gold], Predicted]:
    keyed = example.document.keyed_text(example.language)
    return match_gold(example, keyed), match_phrases(phrases, keyed)


def merge_repeats(gold: Iterable[Gold]) -> dict[str, int]:
    """Number the distinct gold phrases, by each of their keys. Phrases that share a form are one."""
    numbers: dict[str, int] = {}
    for number, (forms, _) in enumerate(gold):
        for form in forms:
            if (repeated := numbers.setdefault(form, number)) != number:
                numbers = {other: number if old == repeated else old for other, old in numbers.items()}
    return numbers
