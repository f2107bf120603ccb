"""MultipartiteRank (Boudin, 2018)."""

import numpy as np
from pydantic import NonNegativeFloat

from ..common.candidates import Candidates
from .pagerank import dense_pagerank
from .topicrank import TopicRank, TopicSettings, closeness, cluster


class MultipartiteSettings(TopicSettings):
    alpha: NonNegativeFloat = 1.1
    """How strongly the first candidate of each topic is promoted."""


class MultipartiteRank(TopicRank):
    """Noun phrases, ranked by PageRank over links between phrases of different topics (Boudin)."""

    settings: MultipartiteSettings = MultipartiteSettings(candidates="noun-phrases")
    version = 1

    def weigh(self, candidates: Candidates) -> list[float]:
        if not candidates:
            return []
        topics = cluster(candidates, self.settings.threshold)
        same_topic = topics[:, None] == topics
        edges = np.where(same_topic, 0, closeness(candidates, np.arange(len(topics))))
        # The edges into a topic's first candidate gain the weight of those into its other candidates.
        firsts = np.unique(topics, return_index=True)[1]
        positions = np.array([spans[0][0] + 1 for spans in candidates.by_key.values()])[firsts]
        np.fill_diagonal(same_topic, False)
        edges[:, firsts] += self.settings.alpha * np.exp(1 / positions) * (edges @ same_topic[:, firsts])
        return dense_pagerank(edges, self.settings.damping).tolist()
