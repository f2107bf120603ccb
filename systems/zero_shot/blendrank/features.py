"""blendrank's candidates, and what it measures of each (docs/zero-shot.md)."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...common.candidates import Candidates, Span
from ...common.nominals import nominal_letters
from ...common.words import character_spans, has_letters
from ..pieces import Pieces, sums

if TYPE_CHECKING:
    from ..attention import Window

_LONGEST = 5
_OPENING = 100
"""A first occurrence anywhere within so many tokens is early."""
_LEAST_ATTENTION = 0.05
"""It is added before a logarithm is taken. The average piece receives 1."""


def with_parts(noun_phrases: Candidates) -> Candidates:
    """Select every part of a noun phrase, itself included, that ends in a noun and has at most five words."""
    tokens = noun_phrases.tokens
    letters, keys = nominal_letters(tokens), [token.key for token in tokens]
    content = [False] * len(tokens)
    found: dict[str, list[Span]] = {}
    for first, last in sorted(span for spans in noun_phrases.by_key.values() for span in spans):
        content[first:last] = [True] * (last - first)
        for start in range(first, last):
            stands_alone = len(tokens[start].text) > 1 and has_letters(tokens[start].text)
            for stop in range(start + (1 if stands_alone else 2), min(last, start + _LONGEST) + 1):
                if letters[stop - 1] == "N":
                    found.setdefault(" ".join(keys[start:stop]), []).append((start, stop))
    return Candidates(noun_phrases.passage, tokens, found, content)


def features(candidates: Candidates, pieces: Pieces, windows: Iterable["Window"]) -> dict[str, NDArray[Any]]:
    """Measure each candidate. A run is the whole noun phrase, or run of content words, that it lies in."""
    counts = np.array([len(spans) for spans in candidates.by_key.values()])
    starts, stops = np.array([span for spans in candidates.by_key.values() for span in spans]).T
    firsts = np.cumsum(counts) - counts

    def mean(of_occurrences: NDArray[Any]) -> NDArray[Any]:
        return np.add.reduceat(of_occurrences.astype(np.float64), firsts) / counts

    # Each token's run starts after the nearest gap to its left, and stops at the nearest to its right.
    gaps = np.flatnonzero(~np.array([False, *candidates.content, False])) - 1
    run_starts = gaps[np.searchsorted(gaps, starts) - 1] + 1
    run_stops = gaps[np.searchsorted(gaps, stops)]

    of_tokens = pieces.covering(character_spans(candidates.passage, candidates.tokens))
    received, cosines = (sums(values, *of_tokens) for values in _read(pieces, windows))
    received += _LEAST_ATTENTION
    attention = mean(sums(np.log(received), starts, stops) / (stops - starts))
    words = np.array(candidates.lengths)
    capital = np.array([token.text[0].isupper() for token in candidates.tokens])
    opens_sentence = np.array([True, *(token.ends_sentence for token in candidates.tokens)])
    return {
        "attention": attention,
        "one_word_attention": attention * (words == 1),
        "share": mean(sums(received, starts, stops) / sums(received, run_starts, run_stops)),
        "cosine": mean(
            sums(cosines, starts, stops) / sums(of_tokens[1] - of_tokens[0], starts, stops).clip(1)
        ),
        "count": np.log(counts),
        "phrase_count": np.log(counts) * (words > 1),
        "fragment": mean((starts == run_starts) & (stops == run_stops)) == 0,
        "head": mean(stops == run_stops) > 0,
        "lateness": np.log((starts[firsts] / _OPENING).clip(1)),
        "one_word": words == 1,
        "extra_words": (words - 3).clip(0),
        "letters": np.log([len(phrase) for phrase in candidates.phrases]),
        "acronym": _acronyms(candidates),
        "name": (mean(capital[starts] & capital[stops - 1]) == 1) & (mean(opens_sentence[starts]) < 1),
    }


def _read(pieces: Pieces, windows: Iterable["Window"]) -> NDArray[np.float64]:
    """Give the attention that each piece receives, and its cosine with the mean of the first window."""
    found, topic = np.zeros((2, len(pieces.ids))), None
    for window in windows:
        topic = window.states.mean(0) if topic is None else topic
        lengths = np.linalg.norm(window.states, axis=1) * np.linalg.norm(topic)
        found[0, window.pieces] = window.attention.sum(1).mean(0)[window.own]
        found[1, window.pieces] = (window.states @ topic / lengths)[window.own]
    return found


def _acronyms(candidates: Candidates) -> NDArray[np.bool_]:
    """Mark the single words that are in capitals wherever they occur, unless most of the text is."""
    tokens = candidates.tokens
    if 2 * sum(token.text.isupper() for token in tokens) > len(tokens):
        return np.zeros(len(candidates), dtype=np.bool_)
    return np.array(
        [
            " " not in key and all(tokens[start].text.removesuffix("s").isupper() for start, _ in spans)
            for key, spans in candidates.by_key.items()
        ]
    )
