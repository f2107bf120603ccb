"""TextRank (Mihalcea and Tarau, 2004) and SingleRank (Wan and Xiao, 2008)."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from bench import Document, Keyphrase, Settings, System
from bench.text.languages import ENGLISH

from ..common import pos
from ..common.candidates import Candidates, Span
from ..common.words import Token, phrase_key, split_compounds

_TOLERANCE = 1e-4
_TOLERANCE_NODES = 100
"""NetworkX allows the tolerance for each node, which on a whole book would stop after one round."""
_MAX_ITERATIONS = 100
_RUNS = re.compile(b"\x01+")


class GraphSettings(Settings):
    window: int = Field(default=2, ge=2)
    """Two words are linked when they fit in this many consecutive tokens."""
    weighted: bool = False
    damping: float = Field(default=0.85, gt=0, lt=1)


class TextRank(System):
    """Runs of nouns and adjectives, ranked by PageRank over adjacent words (Mihalcea and Tarau)."""

    settings: GraphSettings = GraphSettings()
    groups = ("classical",)
    languages = (ENGLISH,)
    libraries = ("textblob",)
    version = 1

    def extract(self, doc: Document, k: int | None = 10) -> list[Keyphrase]:
        tokens = split_compounds(doc.text)
        return self.rank(tokens, [tag in pos.NOMINAL for tag in pos.tag(tokens)], k)

    def rank(self, tokens: Sequence[Token], nominal: Sequence[bool], k: int | None) -> list[Keyphrase]:
        """The best phrases, given which tokens are nouns or adjectives."""
        numbers: dict[str, int] = {}
        nodes = [
            numbers.setdefault(t.key, len(numbers)) if ok else -1
            for t, ok in zip(tokens, nominal, strict=True)
        ]
        if not numbers:
            return []
        indices = np.array(nodes)
        ranks = pagerank(*self._edges(indices, len(numbers)), len(numbers), self.settings.damping)
        weights = ranks[indices].tolist()
        found: dict[str, list[Span]] = {}
        for run in _RUNS.finditer(bytes(nominal)):
            start, stop = run.span()
            found.setdefault(phrase_key(tokens[start:stop]), [(start, stop)])
        # As in pke, of two phrases with equal sums the later one comes first.
        scores = [sum(weights[start:stop]) + start * 1e-12 for ((start, stop),) in found.values()]
        return Candidates("", tokens, found).best(scores, k)

    def _edges(self, nodes: NDArray[np.int64], size: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Sources and targets, in both directions. A weighted edge is repeated."""
        gaps = range(1, max(2, min(self.settings.window, len(nodes))))
        left, right = (
            np.concatenate([nodes[:-gap] for gap in gaps]),
            np.concatenate([nodes[gap:] for gap in gaps]),
        )
        linked = (left >= 0) & (right >= 0) & (left != right)
        left, right = left[linked], right[linked]
        pairs = np.concatenate([left * size + right, right * size + left])
        return np.divmod(pairs if self.settings.weighted else np.unique(pairs), size)


class SingleRank(TextRank):
    """TextRank with a window of ten and edges weighted by count (Wan and Xiao)."""

    settings = GraphSettings(window=10, weighted=True)


def pagerank(
    sources: NDArray[np.int64], targets: NDArray[np.int64], size: int, damping: float
) -> NDArray[np.float64]:
    """Power iteration. A node with no edge spreads its weight evenly."""
    share = damping / np.bincount(sources, minlength=size)[sources]
    weights = np.full(size, 1 / size)
    for _ in range(_MAX_ITERATIONS):
        passed = np.bincount(targets, weights[sources] * share, minlength=size)
        weights, previous = passed + (1 - passed.sum()) / size, weights
        if np.abs(weights - previous).sum() < min(size, _TOLERANCE_NODES) * _TOLERANCE:
            break
    return weights
