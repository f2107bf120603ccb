"""PageRank, for the sparse graphs of words and the complete graphs of topics."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_TOLERANCE = 1e-4
_TOLERANCE_NODES = 100
"""NetworkX allows the tolerance for each node, which on a whole book would stop after one round."""
_MAX_ITERATIONS = 100


def pagerank(sources: Ints, targets: Ints, jumps: Floats, damping: float) -> Floats:
    """Rank the nodes of a list of edges, by power iteration.

    `jumps` is the probability of restarting at each node, and a node with no edge always restarts.
    """
    size = len(jumps)
    share = damping / np.bincount(sources, minlength=size)[sources]
    weights = np.full(size, 1 / size)
    for _ in range(_MAX_ITERATIONS):
        passed = np.bincount(targets, weights[sources] * share, minlength=size)
        weights, previous = passed + (1 - passed.sum()) * jumps, weights
        if np.abs(weights - previous).sum() < min(size, _TOLERANCE_NODES) * _TOLERANCE:
            break
    return weights


def dense_pagerank(edges: Floats, damping: float) -> Floats:
    """Rank the nodes exactly, given the weight of the edge from each row's node to each column's."""
    outgoing = edges.sum(axis=1)
    steps = edges.T * (damping / np.where(outgoing > 0, outgoing, 1))
    weights = np.linalg.solve(np.eye(len(edges)) - steps, np.ones(len(edges)))
    # Rounding keeps the noise of a machine's arithmetic from breaking ties.
    return (weights / weights.sum()).round(12)
