"""The candidate selectors that every ranker shares: n-grams and noun phrases."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from operator import itemgetter

from bench import Keyphrase, text
from bench.text.languages import CHINESE, ENGLISH
from bench.text.memo import Memo

from .chinese import has_han, is_han
from .nominals import nominal_letters
from .terms import is_possessive, terms
from .words import Token, character_spans, has_letters, spell

Span = tuple[int, int]
"""A start and a stop, as in a slice."""

_NOUN_PHRASE = re.compile("(?<![AN])[AN]*N")
_NOMINAL_RUN = re.compile("[AN]+")
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_NONE, _ENDING, _LETTER, _POSSESSIVE, _WORD = range(5)
"""A token's part in an n-gram: none, only the last, any beside a word, any but the last, or any."""


@dataclass(frozen=True)
class Candidates:
    """A text's candidate phrases, in the order of their first occurrences."""

    passage: str
    tokens: Sequence[Token]
    by_key: dict[str, list[Span]]
    """For each candidate's key, the tokens of each of its occurrences."""
    content: Sequence[bool]
    """For each token, whether it is a word of the kind that these candidates are made of."""

    def __len__(self) -> int:
        return len(self.by_key)

    @property
    def token_count(self) -> int:
        return len(self.tokens)

    @property
    def keys(self) -> Collection[str]:
        return self.by_key.keys()

    @property
    def counts(self) -> list[int]:
        """Each candidate's number of occurrences."""
        return list(map(len, self.by_key.values()))

    @property
    def first(self) -> list[int]:
        """The token at which each candidate's first occurrence starts."""
        return [spans[0][0] for spans in self.by_key.values()]

    @property
    def last(self) -> list[int]:
        """The token at which each candidate's last occurrence starts."""
        return [spans[-1][0] for spans in self.by_key.values()]

    @cached_property
    def phrases(self) -> list[str]:
        """Each candidate as its first occurrence spells it."""
        return [spell(self.tokens[slice(*spans[0])]) for spans in self.by_key.values()]

    @cached_property
    def lengths(self) -> list[int]:
        """Each candidate's number of words. A hyphen divides words, as it does in the key."""
        return [
            spans[0][1] - spans[0][0] if not key.isascii() and has_han(key) else key.count(" ") + 1
            for key, spans in self.by_key.items()
        ]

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


def noun_phrases(passage: str, longest: int | None = None, stops: frozenset[str] = frozenset()) -> Candidates:
    """Select the longest runs of English adjectives and nouns that end in a noun.

    A run of more than `longest` words is left out. The words in `stops` end a run, as function words do.
    """
    return _select_runs(passage, _NOUN_PHRASE, longest, stops)


def nominal_runs(passage: str, stops: frozenset[str] = frozenset()) -> Candidates:
    """Select the longest runs of English adjectives and nouns, as TextRank does."""
    return _select_runs(passage, _NOMINAL_RUN, None, stops)


def ngrams(passage: str, longest: int, language: str, stops: frozenset[str]) -> Candidates:
    """Select the runs of up to `longest` words that have no stop word or punctuation.

    A number, a single capital or a single Chinese character may be a part of one, as in "vitamin D", but is
    not one by itself.
    """
    tokens, role_of = terms(passage, language), _roles(language, stops)
    roles = [role_of[token.text] for token in tokens]
    roles.append(_NONE)
    found: dict[str, list[Span]] = {}
    for start, role in enumerate(roles):
        if role < _LETTER:
            continue
        key, stop, has_word = tokens[start].key, start + 1, role == _WORD
        if has_word:
            found.setdefault(key, []).append((start, stop))
        while stop - start < longest and (role := roles[stop]):
            key, stop, has_word = f"{key} {tokens[stop].key}", stop + 1, has_word or role == _WORD
            if has_word and role != _POSSESSIVE:
                found.setdefault(key, []).append((start, stop))
            if role == _ENDING:
                break
    return Candidates(passage, tokens, found, [role == _WORD for role in roles[:-1]])


def _select_runs(
    passage: str, grammar: re.Pattern[str], longest: int | None, stops: frozenset[str]
) -> Candidates:
    tokens = terms(passage, ENGLISH)
    letters, keys = nominal_letters(tokens), [token.key for token in tokens]
    if stops:
        letters = "".join(" " if t.normal in stops else own for t, own in zip(tokens, letters, strict=True))
    found: dict[str, list[Span]] = {}
    for run in grammar.finditer(letters):
        start, stop = span = run.span()
        is_fragment = stop - start == 1 and (
            len(tokens[start].text) == 1 or is_possessive(tokens[start].text)
        )
        if not is_fragment and (longest is None or stop - start <= longest):
            found.setdefault(" ".join(keys[start:stop]), []).append(span)
    return Candidates(passage, tokens, found, [letter != " " for letter in letters])


@lru_cache(maxsize=8)
def _roles(language: str, stops: frozenset[str]) -> Memo[int]:
    """Map a token's text to the part that it can take in an n-gram."""

    def role(word: str) -> int:
        if language == CHINESE and is_han(word):
            return _NONE if word in stops else _LETTER if len(word) == 1 else _WORD
        if word == "A" or _NUMBER.fullmatch(word):
            return _ENDING
        if not has_letters(word) or text.normalise(word) in stops or word[0] in "'’":
            return _NONE
        if len(word) == 1:
            return _LETTER if word.isupper() else _NONE
        if word.endswith(".") and word.islower():  # As in "e.g."
            return _NONE
        return _POSSESSIVE if is_possessive(word) else _WORD

    return Memo(role)
