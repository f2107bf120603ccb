"""The candidate selectors that every ranker shares: n-grams and noun phrases."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from operator import itemgetter

from bench import Keyphrase

from . import pos
from .stopwords import stop_words
from .words import Token, character_spans, phrase_key, spell, split_compounds

Span = tuple[int, int]
"""A start and a stop, as in a slice."""

_NOUN_PHRASE = re.compile("[AN]*N")
_LETTERS = dict.fromkeys(pos.TAGS, " ") | dict.fromkeys(pos.NOUNS, "N") | {"ADJ": "A"}


@dataclass(frozen=True)
class Candidates:
    """A text's candidate phrases, in the order of their first occurrences."""

    passage: str
    tokens: Sequence[Token]
    by_key: dict[str, list[Span]]
    """For each candidate's key, the tokens of each of its occurrences."""

    def __len__(self) -> int:
        return len(self.by_key)

    @cached_property
    def phrases(self) -> list[str]:
        """Each candidate as its first occurrence spells it."""
        return [spell(self.tokens[slice(*spans[0])]) for spans in self.by_key.values()]

    @cached_property
    def characters(self) -> list[list[Span]]:
        """For each candidate, the characters of `passage` that each of its occurrences covers."""
        places = character_spans(self.passage, self.tokens)
        return [
            [(places[start][0], places[stop - 1][1]) for start, stop in spans]
            for spans in self.by_key.values()
        ]

    def best(self, scores: Iterable[float], k: int | None) -> list[Keyphrase]:
        """Return the top `k`, given a score for each candidate in order. A tie goes to the earlier one."""
        ranked = sorted(zip(scores, self.by_key.values(), strict=True), key=itemgetter(0), reverse=True)
        return [Keyphrase(spell(self.tokens[slice(*spans[0])]), score) for score, spans in ranked[:k]]


def noun_phrases(passage: str, longest: int | None = None) -> Candidates:
    """Select the longest runs of English adjectives and nouns that end in a noun.

    A run of more than `longest` words is left out.
    """
    tokens = split_compounds(passage)
    found: dict[str, list[Span]] = {}
    for run in _NOUN_PHRASE.finditer("".join([_LETTERS[tag] for tag in pos.tag(tokens)])):
        start, stop = run.span()
        if longest is None or stop - start <= longest:
            found.setdefault(phrase_key(tokens[start:stop]), []).append((start, stop))
    return Candidates(passage, tokens, found)


def ngrams(passage: str, longest: int, language: str) -> Candidates:
    """Select the runs of up to `longest` words with no stop word, punctuation or one-character word."""
    tokens = split_compounds(passage, language)
    keys = [token.key if _is_content(token.normal, language) else None for token in tokens]
    found: dict[str, list[Span]] = {}
    for start, key in enumerate(keys):
        stop = start + 1
        while key:
            found.setdefault(key, []).append((start, stop))
            following = keys[stop] if stop - start < longest and stop < len(keys) else None
            key, stop = following and f"{key} {following}", stop + 1
    return Candidates(passage, tokens, found)


@lru_cache(maxsize=1 << 17)
def _is_content(word: str, language: str) -> bool:
    return (
        len(word) > 1
        and word not in stop_words(language)
        and word[0].isalnum()
        and "." not in word
        and "," not in word
    )
