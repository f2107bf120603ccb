"""Extracting keyphrases from a whole collection (docs/extracting.md)."""
