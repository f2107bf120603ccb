"""TopicRank (Bougouin, Boudin and Daille, 2013)."""

from collections.abc import Sequence
from dataclasses import replace
from heapq import nlargest

import numpy as np
from pydantic import Field

from bench import Document, Keyphrase

from ..common.candidates import Candidates
from ..common.ranker import Ranker, RankerSettings
from .pagerank import Floats, Ints, dense_pagerank

_LONGEST = 5
_MOST_CANDIDATES = 1_500
_NEIGHBOURS = 500
"""The graph is complete, so these two bound the time and the memory that a book takes."""
_BLOCK = 2_000


class TopicSettings(RankerSettings):
    threshold: float = Field(default=0.74, ge=0, le=1)
    """The greatest mean Jaccard distance at which two clusters of candidates become one topic."""
    damping: float = Field(default=0.85, gt=0, lt=1)


class TopicRank(Ranker):
    """Topics of similar phrases, ranked by PageRank, each giving its first phrase (Bougouin et al.)."""

    settings: TopicSettings = TopicSettings(candidates="noun-phrases")
    groups = ("classical",)
    version = 1

    def candidates(self, doc: Document) -> Candidates:
        """Keep those of up to five words and, in a very long text, only the most frequent."""
        found = super().candidates(doc)
        kept = {key: spans for key, spans in found.by_key.items() if spans[0][1] - spans[0][0] <= _LONGEST}
        if len(kept) > _MOST_CANDIDATES:
            frequent = set(nlargest(_MOST_CANDIDATES, kept, key=lambda key: len(kept[key])))
            kept = {key: spans for key, spans in kept.items() if key in frequent}
        return replace(found, by_key=kept)

    def weigh(self, candidates: Candidates) -> list[float]:
        """Give the first candidate of each topic the topic's rank, and the others zero."""
        if not candidates:
            return []
        topics = cluster(candidates, self.settings.threshold)
        edges = closeness(candidates, topics)
        np.fill_diagonal(edges, 0)
        scores = np.zeros(len(candidates))
        scores[np.unique(topics, return_index=True)[1]] = dense_pagerank(edges, self.settings.damping)
        return scores.tolist()

    def extract(self, doc: Document, k: int | None = 10) -> list[Keyphrase]:
        candidates = self.candidates(doc)
        return [phrase for phrase in candidates.best(self.weigh(candidates), k) if phrase.score]


def cluster(candidates: Candidates, threshold: float) -> Ints:
    """Number each candidate's topic from zero, by average linkage on the overlap of their words' stems."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    size = len(candidates)
    topics = list(range(2 * size - 1))
    if size > 1:
        merges = linkage(squareform(_jaccard_distances(candidates), checks=False), "average")
        # Row i joins two clusters into cluster size + i. SciPy's `fcluster` takes longer to check its input.
        for step, (left, right, _, _) in reversed(
            list(enumerate(merges[merges[:, 2] <= threshold].tolist()))
        ):
            topics[int(left)] = topics[int(right)] = topics[size + step]
    numbers: dict[int, int] = {}
    return np.array([numbers.setdefault(topic, len(numbers)) for topic in topics[:size]])


def closeness(candidates: Candidates, nodes: Sequence[int] | Ints) -> Floats:
    """Sum, for each two nodes, the inverse distances between their candidates' occurrences."""
    listed = zip(np.asarray(nodes).tolist(), candidates.by_key.values(), strict=True)
    starts, stops, owners = np.array(sorted([(*span, node) for node, spans in listed for span in spans])).T
    size, count = owners.max() + 1, len(owners)
    sums = np.zeros(size * size)
    for first in range(0, count, _BLOCK):
        own = np.arange(first, min(first + _BLOCK, count))[:, None]
        later = own + np.arange(1, min(_NEIGHBOURS + 1, count))
        # The distance runs from the last word of one occurrence to the first word of the other.
        weights = (later < count) / np.maximum(starts.take(later, mode="clip") - stops[own] + 1, 1)
        pairs = owners[own] * size + owners.take(later, mode="clip")
        sums += np.bincount(pairs.ravel(), weights.ravel(), minlength=size * size)
    forward = sums.reshape(size, size)
    return forward + forward.T


def _jaccard_distances(candidates: Candidates) -> Floats:
    numbers: dict[str, int] = {}
    rows, columns = [], []
    for row, spans in enumerate(candidates.by_key.values()):
        for token in candidates.tokens[slice(*spans[0])]:
            rows.append(row)
            columns.append(numbers.setdefault(token.key, len(numbers)))
    words = np.zeros((len(candidates), len(numbers)), dtype=np.float32)
    words[rows, columns] = 1
    shared = (words @ words.T).astype(np.float64)
    lengths = shared.diagonal()
    return 1 - shared / (lengths[:, None] + lengths - shared)
