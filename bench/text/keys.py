"""Tokens, stems and phrase keys: the one matching rule (docs/scoring.md)."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import chain

import regex

from bench.text.languages import ENGLISH
from bench.text.stemmers import stemmer

VERSION = 1
"""Raised whenever any text gets another key. Signatures and stored results name it."""

WORD = r"[\p{L}\p{N}\p{M}]+(?:\+\+|\#)?"
_SEPARATOR = r"\s\x1c-\x1f\p{Dash}\xad/"  # White space as `str.split` has it, hyphens, dashes and slashes.
_TOKEN = regex.compile(rf"{WORD}|[^{_SEPARATOR}]")
_PART = regex.compile(rf"{WORD}|.")


def normalise(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'")


def tokens(text: str) -> list[str]:
    """The normalised words and punctuation marks of a text, not stemmed."""
    return _TOKEN.findall(normalise(text))


def stems(text: str, language: str = ENGLISH) -> list[str]:
    """The stem of each token."""
    return list(chain.from_iterable(map(_chunk_stemmer(language), text.split())))


@lru_cache(maxsize=1 << 17)
def key(phrase: str, language: str = ENGLISH, *, stemmed: bool = False) -> str:
    """Two phrases match when their keys are equal. Stemming is not idempotent, hence `stemmed`."""
    return " ".join(tokens(phrase) if stemmed else stems(phrase, language))


def spelled_stems(chunk: str, language: str) -> list[tuple[str, str]]:
    """A run of characters with no space, cut into its tokens and separators, each with its key."""
    return [(part, key(part, language)) for part in _PART.findall(chunk)]


class KeyedText:
    """A text in which phrases are looked up by their keys."""

    def __init__(self, text_stems: Iterable[str], language: str) -> None:
        self._stems = f" {' '.join(text_stems)} "
        self.language = language

    @classmethod
    def of(cls, text: str, language: str) -> "KeyedText":
        return cls(stems(text, language), language)

    def __contains__(self, phrase_key: str) -> bool:
        return bool(phrase_key) and f" {phrase_key} " in self._stems

    def positions(self, phrase_key: str) -> list[int]:
        """The index of the first token of every occurrence."""
        needle = f" {phrase_key} "
        found: list[int] = []
        index, seen, at = 0, 0, self._stems.find(needle)
        while phrase_key and at >= 0:
            index += self._stems.count(" ", seen, at)
            found.append(index)
            seen, at = at, self._stems.find(needle, at + 1)
        return found


@cache
def _chunk_stemmer(language: str) -> Callable[[str], tuple[str, ...]]:
    stem = lru_cache(maxsize=1 << 18)(stemmer(language))
    # No token spans white space, so each run of other characters is analysed once and remembered.
    # Arabic's stemmer leaves nothing of some tokens, which then stand for themselves.
    return lru_cache(maxsize=1 << 18)(lambda chunk: tuple(stem(token) or token for token in tokens(chunk)))
