"""Cleaning, tokens, stems and keys: the one matching rule (docs/scoring.md)."""

from bench.text.keys import VERSION, WORD, KeyedText, key, normalise, spelled_stems, stems, tokens

__all__ = ["VERSION", "WORD", "KeyedText", "key", "normalise", "spelled_stems", "stems", "tokens"]
