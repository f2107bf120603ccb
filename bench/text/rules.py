"""What a rule of cleaning is, and what the rules leave in a text."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, NamedTuple

import regex

MASK = "<digit>"
"""What the generation papers' datasets have in place of a number."""
MASKED_NUMBER = "#"
"""What stands for `MASK` in a cleaned text. It is punctuation to every tokeniser."""

ORDINARY = "¡-§°±¿-ʯΑ-Ωα-ωЀ-ѿ–—‘’“”„•…€、。一-鿿，：；！？（）"
"""Ranges of common characters beyond ASCII that no rule is about."""

Match = Any
"""A match of the `regex` package, which has no type annotations."""


class Reading(Enum):
    """How to read a place that can be read in two ways, such as a hyphen at the end of a line."""

    LIKELY = auto()
    """Each place is judged by itself. This is the text that systems get."""
    JOINED = auto()
    APART = auto()

    def choose(self, joined: str, apart: str, *, likely_joined: bool) -> str:
        return joined if self is Reading.JOINED or (self is Reading.LIKELY and likely_joined) else apart


class Rule(NamedTuple):
    """A substitution in a text."""

    applies: Callable[[str], object]
    """A quick test that spares most texts the search."""
    pattern: Any
    replace: Callable[[Match, Reading], str]
    ambiguous: bool
    """Whether the replacement depends on the reading."""


def rule(
    applies: str | Callable[[str], object],
    pattern: str,
    replacement: str | Callable[[Match, Reading], str],
    *,
    ambiguous: bool = False,
) -> Rule:
    """Make a rule. If `applies` is a string, the rule is tried only on texts that contain it."""
    return Rule(
        (lambda passage: applies in passage) if isinstance(applies, str) else applies,
        regex.compile(pattern, regex.V1),
        (lambda *_: replacement) if isinstance(replacement, str) else replacement,
        ambiguous,
    )
