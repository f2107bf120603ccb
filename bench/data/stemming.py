"""Recognising phrases that are stemmed already, because stemming them again would change their keys."""

from collections.abc import Iterable

from bench import text
from bench.core.documents import Document

SAMPLE = 200
"""The number of documents that are enough to tell."""
_PLENTY = 20


def looks_stemmed(sample: Iterable[tuple[Document, Iterable[str]]], language: str) -> bool:
    """Tell whether documents' phrases are made of the stems of their words, and not of the words.

    A word that the text has only in a longer form speaks for stems, but ordinary phrases have those too,
    such as "network" for "networks". What decides is that next to no word of theirs has an ending to lose.
    """
    stems = restemmed = whole = 0
    for document, phrases in sample:
        words = {word for phrase in phrases for word in text.tokens(phrase) if word.isalpha()}
        if not words:
            continue
        spelt, stemmed = set(text.tokens(document.text)), set(text.stems(document.text, language))
        for word in words:
            changes = text.key(word, language) != word
            if word in stemmed and word not in spelt:
                stems += 1
                restemmed += changes
            elif changes and word not in stemmed and text.key(word, language) in stemmed:
                whole += 1
        if whole > _PLENTY + stems:
            return False
    return (restemmed > 0 or stems >= _PLENTY) and whole <= stems / _PLENTY
