"""TextRank (Mihalcea and Tarau, 2004) and SingleRank (Wan and Xiao, 2008)."""

import numpy as np
from pydantic import Field

from ..common.candidates import Candidates
from ..common.ranker import Ranker, RankerSettings
from .pagerank import Floats, Ints, pagerank


class GraphSettings(RankerSettings):
    window: int = Field(default=2, ge=2)
    """Two words are linked when they fit in this many consecutive tokens."""
    weighted: bool = False
    damping: float = Field(default=0.85, gt=0, lt=1)


class TextRank(Ranker):
    """Runs of nouns and adjectives, ranked by PageRank over adjacent words (Mihalcea and Tarau)."""

    settings: GraphSettings = GraphSettings(candidates="nominal-runs")
    groups = ("classical",)
    version = 2

    def weigh(self, candidates: Candidates) -> list[float]:
        """Give each candidate the sum of its words' ranks."""
        if not candidates:
            return []
        numbers: dict[str, int] = {}
        words = zip(candidates.tokens, candidates.content, strict=True)
        nodes = np.array([numbers.setdefault(token.key, len(numbers)) if ok else -1 for token, ok in words])
        size = len(numbers)
        ranks = pagerank(*self._edges(nodes, size), self.jumps(nodes, size), self.settings.damping)
        weights = np.where(nodes >= 0, ranks[nodes], 0).tolist()
        firsts = (spans[0] for spans in candidates.by_key.values())
        # As in pke, of two phrases with equal sums the later one comes first.
        return [sum(weights[start:stop]) + start * 1e-12 for start, stop in firsts]

    def jumps(self, nodes: Ints, size: int) -> Floats:
        """Give the probability of restarting at each node. `nodes` has each token's node, or -1."""
        return np.full(size, 1 / size)

    def _edges(self, nodes: Ints, size: int) -> tuple[Ints, Ints]:
        """List the sources and the targets, in both directions. A weighted edge is repeated."""
        gaps = range(1, max(2, min(self.settings.window, len(nodes))))
        left = np.concatenate([nodes[:-gap] for gap in gaps])
        right = np.concatenate([nodes[gap:] for gap in gaps])
        linked = (left >= 0) & (right >= 0) & (left != right)
        left, right = left[linked], right[linked]
        pairs = np.concatenate([left * size + right, right * size + left])
        return np.divmod(pairs if self.settings.weighted else np.unique(pairs), size)


class SingleRank(TextRank):
    """TextRank with a window of ten and edges weighted by count (Wan and Xiao)."""

    settings = GraphSettings(candidates="nominal-runs", window=10, weighted=True)
