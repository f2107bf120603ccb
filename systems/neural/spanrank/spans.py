"""A text's candidate spans, grouped into phrases by key, and what can be told of them by counting."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...common.words import Token
from ..batching import Ints

Floats = NDArray[np.float32]
FEATURES = 11
_INNER_MARKS = frozenset(".'&")
"""Punctuation that a phrase may hold where no space follows it, as in "802.11" and "Ohm's law"."""


@dataclass(frozen=True)
class Spans:
    """A text's spans, in the order of their first tokens. Each array has an entry for each span."""

    keys: list[str]
    """The keys of the distinct phrases."""
    phrase: Ints
    """Indices into `keys`."""
    first: Ints
    last: Ints
    words: Ints

    def before(self, token: int) -> "Spans":
        """Keep the spans that start before a token. Phrases are numbered in order, so theirs come first."""
        kept = slice(np.searchsorted(self.first, token))
        keys = self.keys[: self.phrase[kept].max(initial=-1) + 1]
        return Spans(keys, self.phrase[kept], self.first[kept], self.last[kept], self.words[kept])


def find_spans(tokens: Sequence[Token], most_words: int, stops: frozenset[str]) -> Spans:
    """Find the runs of words that cross no punctuation and have no stop word at either end."""
    is_word = [token.text[0].isalnum() for token in tokens]
    # "IT" and "US" are names, and the "on" of "on-line" is part of a word.
    hyphen = [False, *(not token.spaced and not token.key for token in tokens), False]
    can_end = [
        is_word[at]
        and (token.normal not in stops or hyphen[at] or hyphen[at + 2] or token.text[1:].isupper())
        for at, token in enumerate(tokens)
    ]
    numbers: dict[str, int] = {}
    found = []
    for first in np.flatnonzero(can_end).tolist():
        key, words = "", 0
        for last in range(first, min(len(tokens), first + 3 * most_words)):
            token = tokens[last]
            if token.key:
                key = f"{key} {token.key}" if key else token.key
            if is_word[last]:
                words += 1
                if can_end[last]:
                    found.append((numbers.setdefault(key, len(numbers)), first, last, words))
                if words == most_words:
                    break
            elif token.key and not _is_inner(tokens, last):
                break
    return Spans(list(numbers), *np.array(found, dtype=np.int64).reshape(-1, 4).T)


def _is_inner(tokens: Sequence[Token], at: int) -> bool:
    return tokens[at].normal in _INNER_MARKS and at + 1 < len(tokens) and not tokens[at + 1].spaced


def features(tokens: Sequence[Token], spans: Spans) -> Floats:
    """Return [spans, FEATURES] values of count, position, case and nesting, each of about unit size."""
    phrase, size = spans.phrase, len(tokens)
    count = np.bincount(phrase)[phrase]
    earliest, latest = np.full(len(spans.keys), size), np.zeros(len(spans.keys), dtype=np.int64)
    np.minimum.at(earliest, phrase, spans.first)
    np.maximum.at(latest, phrase, spans.first)
    earliest, latest = earliest[phrase], latest[phrase]
    title_end = next((at for at, token in enumerate(tokens) if token.ends_sentence), size)
    columns = [
        np.log(count),
        count > 1,
        np.log1p(earliest) / 3,
        np.log1p(spans.first) / 3,
        (latest - earliest) / max(1, size),
        earliest <= title_end,
        np.array([token.text[0].isupper() for token in tokens])[spans.first],
        np.array([token.text[1:].isupper() for token in tokens])[spans.last],
        _nesting(spans, spans.first, count),
        _nesting(spans, spans.last, count),
        np.full(len(phrase), np.log1p(min(size, 1000)) - 5),
    ]
    return np.column_stack(columns).astype(np.float32)


def _nesting(spans: Spans, anchor: Ints, count: Ints) -> NDArray[np.float64]:
    """Give the share of each phrase's occurrences that its commonest extension from `anchor` explains."""
    order = np.lexsort((spans.words, anchor))
    extends = anchor[order[1:]] == anchor[order[:-1]]
    most = np.zeros(len(spans.keys))
    np.maximum.at(most, spans.phrase[order[:-1][extends]], count[order[1:][extends]])
    return most[spans.phrase] / count
