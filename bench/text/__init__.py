"""Cleaning, tokens, stems and keys: the one matching rule (docs/matching.md)."""

from bench.text.cleaning import clean, is_clean, readings
from bench.text.keys import VERSION, WORD, count_words, key, normalise, spelled_stems, stems, tokens
from bench.text.search import KeyedText, locate, unmask
from bench.text.versions import key_function

__all__ = [
    "VERSION",
    "WORD",
    "KeyedText",
    "clean",
    "count_words",
    "is_clean",
    "key",
    "key_function",
    "locate",
    "normalise",
    "readings",
    "spelled_stems",
    "stems",
    "tokens",
    "unmask",
]
