"""Tokens, stems and phrase keys: the one matching rule (docs/matching.md)."""

import unicodedata
from functools import cache, lru_cache
from itertools import chain

import regex

from bench.text.cleaning import clean
from bench.text.languages import ENGLISH, UNSPACED, UNSPACED_LANGUAGES
from bench.text.memo import Memo
from bench.text.stemmers import stemmer

VERSION = 2
"""Raised whenever any text gets another key. Signatures and stored results name it."""

WORD = rf"(?:(?!{UNSPACED})[\p{{L}}\p{{N}}\p{{M}}])+(?:\+\+|\#)?"
"""A pattern for a word. It leaves out the scripts without spaces, where each character is a token."""
SEPARATORS = r"\s\x1c-\x1f\p{Dash}\xad/"
"""White space as `str.split` has it, hyphens, dashes and slashes."""
_TOKEN = regex.compile(rf"{WORD}|[^{SEPARATORS}]")
_PART = regex.compile(rf"{WORD}|.")


def normalise(text: str) -> str:
    """Put a text in NFKC and lower case, with one kind of apostrophe."""
    # The lower case of "İ" is an "i" with a second dot.
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'").replace("i\u0307", "i")


def tokens(text: str) -> list[str]:
    """Split a text into its normalised words and punctuation marks, which are not stemmed."""
    return chunk_tokens(clean(text))


def chunk_tokens(cleaned: str) -> list[str]:
    """Give the tokens of a text that has been cleaned already, or of any chunk of one."""
    return _TOKEN.findall(normalise(cleaned))


def stems(text: str, language: str = ENGLISH) -> list[str]:
    """Give the stem of each token."""
    return list(chain.from_iterable(map(chunk_stems(language).__getitem__, clean(text).split())))


@lru_cache(maxsize=1 << 16)
def key(phrase: str, language: str = ENGLISH, *, stemmed: bool = False) -> str:
    """Give a phrase's key. Two phrases match when their keys are equal.

    A stem would change if it were stemmed again, so a phrase that is already `stemmed` is only tokenised.
    """
    return " ".join(tokens(phrase) if stemmed else stems(phrase, language))


def count_words(text: str, language: str) -> int:
    """Count the runs between white space or, in a language that has no spaces, the words and characters."""
    if language in UNSPACED_LANGUAGES:
        return sum(token[0].isalnum() for token in tokens(text))
    return len(text.split())


def spelled_stems(chunk: str, language: str) -> list[tuple[str, str]]:
    """Cut a chunk of a cleaned text into its tokens and separators, each with its key."""
    return [(part, " ".join(chunk_stems(language)[part])) for part in _PART.findall(chunk)]


@cache
def chunk_stems(language: str) -> Memo[tuple[str, ...]]:
    """Map each chunk, which is a run of characters with no white space, to the stems of its tokens."""
    stem = stemmer(language)
    return Memo(lambda chunk: tuple(map(stem, chunk_tokens(chunk))))
