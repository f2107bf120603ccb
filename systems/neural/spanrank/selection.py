"""How many of a document's ranked phrases to return, and how validation chooses among options."""

from collections.abc import Sequence

import numpy as np

from bench import Keyphrase

APPETITES = (1.0, 0.7, 1.4, 0.5, 2.0)
"""What validation chooses from. The first is right where the probabilities are."""
_NOISE = 0.005


def clearly_best(scores: Sequence[float]) -> int:
    """Give the index of the best score, or 0 unless that beats the first by more than noise."""
    best = int(np.argmax(scores))
    return best if scores[best] - scores[0] > _NOISE else 0


def choose(ranked: Sequence[Keyphrase], appetite: float) -> list[Keyphrase]:
    """Keep the first k phrases, for the k with the best expected F1: 2 · hits / (k + gold).

    Scores are probabilities, so their sum is the gold to expect; `appetite` scales it. This amounts to a
    threshold for each document, and always lets the best phrase through.
    """
    if not ranked:
        return []
    hits = np.cumsum([phrase.score for phrase in ranked])
    expected = hits / (np.arange(1, len(ranked) + 1) + appetite * hits[-1])
    return list(ranked[: int(expected.argmax()) + 1])
