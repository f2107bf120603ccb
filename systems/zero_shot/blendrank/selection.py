"""Putting scored candidates in order, so that near-duplicates do not crowd the top."""

import numpy as np
from numpy.typing import NDArray

from bench import Keyphrase

from ...common.candidates import Candidates

_COMPARED = 60
"""Only so many of the best candidates are compared with each other. The rest bear the whole penalty."""


def choose(
    candidates: Candidates, scores: NDArray[np.float64], penalty: float, k: int | None
) -> list[Keyphrase]:
    """Take the best phrase in turn. Each loses `penalty` times its greatest overlap with one already taken.

    The overlap of two phrases is the share of their stems that both have (the Jaccard index).
    """
    best = np.argsort(-scores, kind="stable")[:_COMPARED]
    keys = list(candidates.by_key)
    stems = [set(keys[at].split()) for at in best]
    vocabulary = set().union(*stems)
    has = np.array([[stem in own for stem in vocabulary] for own in stems], dtype=np.float64)
    both = has @ has.T
    losses = penalty * both / (has.sum(1) + has.sum(1)[:, None] - both)

    final, lost = scores - penalty, np.zeros(len(best))
    for _ in best:
        taken = np.argmax(scores[best] - lost)
        final[best[taken]] = scores[best[taken]] - lost[taken]
        lost = np.maximum(lost, losses[taken])
        lost[taken] = np.inf
    return candidates.best(final.tolist(), k)
