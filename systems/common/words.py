"""Splitting a text into the tokens that systems work on, which keep their spelling and their keys."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

import regex

from bench import text
from bench.text.languages import ENGLISH

_ABBREVIATION = regex.compile(
    r"\W*(?:(?:\p{L}\.){2,}|\p{Lu}\.|(?i:mr|mrs|ms|dr|prof|st|vs|cf|al|fig|eq|sen|rep|gov|gen|lt|jr|inc)\.)"
)
_SENTENCE_END = regex.compile(r"""[.!?]["'’”)\]]*$""")
_COMPOUND = (
    rf"(?:\p{{L}}\.){{2,}}|(?<=\p{{L}})['’](?:s|t|ll|re|ve|d|m)\b"
    rf"|{text.WORD}(?:(?:[-‐‑\xad]|(?<=\d)[.,](?=\d)){text.WORD})*"
)


class Token(NamedTuple):
    text: str
    normal: str
    """In the matching rule's normal form, not stemmed."""
    key: str
    """Empty for hyphens, dashes and slashes."""
    spaced: bool
    """Whether white space comes before it."""
    ends_sentence: bool


@cache
def _chunk_splitter(pattern: str, language: str) -> Callable[[str], tuple[Token, ...]]:
    find = regex.compile(rf"{pattern}|\S").findall

    @lru_cache(maxsize=1 << 17)
    def split_chunk(chunk: str) -> tuple[Token, ...]:
        parts = find(chunk)
        final = bool(_SENTENCE_END.search(chunk)) and not _ABBREVIATION.fullmatch(chunk)
        return tuple(
            Token(
                part,
                text.normalise(part),
                text.key(part, language),
                index == 0,
                final and index == len(parts) - 1,
            )
            for index, part in enumerate(parts)
        )

    return split_chunk


def split_words(passage: str, language: str = ENGLISH) -> list[Token]:
    """The matching rule's tokens, and its separators too, so that a tagger can mark any present phrase."""
    return list(chain.from_iterable(map(_chunk_splitter(text.WORD, language), passage.split())))


def split_compounds(passage: str, language: str = ENGLISH) -> list[Token]:
    """Tokens as a grammar sees them: `real-time`, `3.5`, `U.S.` and `'s` are one each."""
    return list(chain.from_iterable(map(_chunk_splitter(_COMPOUND, language), passage.split())))


def spell(tokens: Sequence[Token]) -> str:
    """The tokens as they stand in the text, with any run of white space as one space."""
    return "".join([f" {token.text}" if token.spaced else token.text for token in tokens]).lstrip()


def phrase_key(tokens: Sequence[Token]) -> str:
    return " ".join([token.key for token in tokens if token.key])


def character_spans(passage: str, tokens: Sequence[Token]) -> list[tuple[int, int]]:
    """Find where in `passage` each of its leading `tokens` starts and ends."""
    spans, end = [], 0
    for token in tokens:
        start = passage.index(token.text, end)
        end = start + len(token.text)
        spans.append((start, end))
    return spans


def characters_covered(passage: str, tokens: Sequence[Token]) -> int:
    """Find where in `passage` its leading `tokens` end."""
    return character_spans(passage, tokens)[-1][1] if tokens else 0
