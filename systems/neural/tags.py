"""From gold phrases to tags on tokens, and from tags back to phrases."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from bench import Keyphrase
from bench.text import KeyedText

from ..common.words import Token, phrase_key, spell
from .batching import Ints

OUTSIDE, INSIDE, BEGIN = 0, 1, 2
MAX_WORDS = 4
_CLAUSE_ENDS = frozenset(".?!:;。！？")
Span = tuple[int, int]


def gold_spans(tokens: Sequence[Token], keys: Iterable[str], language: str) -> list[Span]:
    """Find the tokens [start, stop) of every stemmed occurrence of a gold phrase."""
    return sorted(span for _, span in _occurrences(tokens, keys, language))


def first_spans(tokens: Sequence[Token], keys: Iterable[str], language: str) -> dict[str, Span]:
    """Find the first occurrence of each key that has one."""
    return dict(reversed(list(_occurrences(tokens, keys, language))))


def _occurrences(tokens: Sequence[Token], keys: Iterable[str], language: str) -> Iterator[tuple[str, Span]]:
    owners = [index for index, token in enumerate(tokens) for _ in token.key.split()]
    keyed = KeyedText(["".join(f"{token.key} " for token in tokens if token.key)], language)
    for key in keys:
        for at in keyed.positions(key):
            yield key, (owners[at], owners[at + key.count(" ")] + 1)


def binary_tags(length: int, spans: Iterable[Span]) -> Ints:
    tags = np.full(length, OUTSIDE, dtype=np.int64)
    for start, stop in spans:
        tags[start:stop] = INSIDE
    return tags


def bio_tags(length: int, spans: Iterable[Span]) -> Ints:
    """Tag the spans with B and I. Of two that overlap, the longer wins, and then the earlier."""
    tags = np.full(length, OUTSIDE, dtype=np.int64)
    for start, stop in sorted(spans, key=lambda span: (span[0] - span[1], span[0])):
        if not tags[start:stop].any():
            tags[start], tags[start + 1 : stop] = BEGIN, INSIDE
    return tags


def runs(tags: Ints) -> Iterator[Span]:
    """Find the longest runs of tagged tokens."""
    edges = np.flatnonzero(np.diff(tags != OUTSIDE, prepend=False, append=False)).tolist()
    return zip(edges[::2], edges[1::2], strict=True)


def decode_runs(tokens: Sequence[Token], tags: Ints, probabilities: NDArray[np.float64]) -> list[Keyphrase]:
    """Decode as TNT-KID does (section 3.3). A phrase scores the mean of its words' best probabilities."""
    best: dict[str, float] = {}
    for token, probability in zip(tokens, probabilities.tolist(), strict=False):
        best[token.normal] = max(probability, best.get(token.normal, 0.0))
    found = []
    for start, stop in runs(tags):
        phrase = trim(tokens[start:stop])
        words = [token for token in phrase if _is_word(token)]
        joined = all(_is_word(token) or _is_joiner(token) for token in phrase)
        # A hyphenated compound is one word, as it is to the paper's tokeniser.
        if words and joined and sum(token.spaced for token in words[1:]) < MAX_WORDS:
            found.append((phrase, sum(best[token.normal] for token in words) / len(words)))
    return rank(found)


def decode_bio(tokens: Sequence[Token], tags: Ints, probabilities: NDArray[np.float64]) -> list[Keyphrase]:
    """Decode each B and the Is after it into a phrase, which scores the mean probability of its tags."""
    others = np.append(np.flatnonzero(tags != INSIDE), len(tags)).tolist()
    spans = (span for span in pairwise(others) if tags[span[0]] == BEGIN)
    return rank((trim(tokens[start:stop]), float(probabilities[start:stop].mean())) for start, stop in spans)


def within_clauses(tokens: Sequence[Token], tags: Ints) -> Ints:
    """Untag the marks that end a clause, a title or a paragraph, so that no phrase runs across one."""
    ends = np.array([_ends_clause(tokens, at) for at in range(len(tags))], dtype=bool)
    return np.where(ends, OUTSIDE, tags)


def trim(phrase: Sequence[Token]) -> Sequence[Token]:
    """Remove the dashes and apostrophes at a phrase's ends."""
    kept = [index for index, token in enumerate(phrase) if not _is_joiner(token)]
    return phrase[kept[0] : kept[-1] + 1] if kept else ()


def rank(found: Iterable[tuple[Sequence[Token], float]]) -> list[Keyphrase]:
    """Sort phrases by score, one for each key. Scores are rounded, so that batching cannot break a tie."""
    phrases: dict[str, Keyphrase] = {}
    for tokens, score in sorted(found, key=lambda pair: -round(pair[1], 4)):
        if any(map(_is_word, tokens)):
            phrases.setdefault(phrase_key(tokens), Keyphrase(spell(tokens), round(score, 4)))
    return list(phrases.values())


def _ends_clause(tokens: Sequence[Token], at: int) -> bool:
    return tokens[at].text in _CLAUSE_ENDS and (at + 1 == len(tokens) or tokens[at + 1].spaced)


def _is_word(token: Token) -> bool:
    return token.text[0].isalnum()


def _is_joiner(token: Token) -> bool:
    return token.normal == "'" or (not token.key and token.normal != "/")
