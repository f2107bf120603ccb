"""Maui (Medelyan, Frank and Witten, 2009), without its Wikipedia features."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from bench import Training
from bench.io import files

from ..common.candidates import Candidates
from ..common.ranker import RankerSettings
from .occurrences import Occurrences
from .pagerank import Floats
from .supervised import CandidateClassifier, Model

_FILE = "keyphraseness.json.gz"
_LEAF = -1


class MauiSettings(RankerSettings):
    trees: PositiveInt = 10
    leaf_size: PositiveInt = 100
    """The fewest candidates in a leaf. It stands in for the pruning of the paper's C4.5 trees."""
    bag_size: PositiveInt = 200_000
    """The most candidates that one tree is grown on."""


class Maui(CandidateClassifier):
    """Bagged trees on KEA's features, keyphraseness, length, spread and last position (Medelyan et al.)."""

    settings: MauiSettings = MauiSettings()
    libraries = ("scikit-learn", "textblob")
    version = 2

    _keyphraseness: dict[str, int]

    def fit(self, training: Training) -> None:
        self._keyphraseness = Counter(key for e in training.labelled for key in sorted(e.all_gold_keys()))
        super().fit(training)

    def features(self, found: Candidates | Occurrences, gold: frozenset[str] | None) -> list[Any]:
        tfidf, first = super().features(found, gold)
        last = np.array(found.last) / max(1, found.token_count)
        keyphraseness = [self._keyphraseness.get(key, 0) - (key in (gold or ())) for key in found.keys]
        return [tfidf, first, keyphraseness, found.lengths, last - first, last]

    def learn(self, features: Floats, labels: NDArray[np.bool_], seed: int) -> Model:
        """Grow the trees into one table of nodes, which can be stored without pickling."""
        from sklearn.tree import DecisionTreeClassifier

        generator = np.random.default_rng(seed)
        tables, offset = [], 0
        for _ in range(self.settings.trees):
            bag = generator.integers(len(labels), size=min(len(labels), self.settings.bag_size))
            learner = DecisionTreeClassifier(
                criterion="entropy", min_samples_leaf=self.settings.leaf_size, random_state=seed
            )
            tree = learner.fit(features[bag], labels[bag]).tree_
            children = np.column_stack([tree.children_left, tree.children_right])
            tables.append(
                {
                    "roots": np.array([offset]),
                    # A leaf is its own child, so that all candidates can descend in step.
                    "children": np.where(children == _LEAF, np.arange(tree.node_count)[:, None], children)
                    + offset,
                    "feature": tree.feature.clip(min=0),
                    "threshold": tree.threshold,
                    "probability": tree.value[:, 0] @ learner.classes_.astype(float),
                    "depth": np.array([tree.max_depth]),
                }
            )
            offset += tree.node_count
        return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}

    def score(self, model: Model, features: Floats) -> Floats:
        values = features.astype(np.float32).ravel()  # The precision at which the trees were grown.
        rows = np.arange(0, values.size, features.shape[1])[:, None]
        nodes = np.tile(model["roots"], (len(features), 1))
        for _ in range(model["depth"].max()):
            right = values[rows + model["feature"][nodes]] > model["threshold"][nodes]
            nodes = model["children"].ravel()[2 * nodes + right]
        return model["probability"][nodes].mean(axis=1)

    def save_state(self, folder: Path) -> None:
        super().save_state(folder)
        files.write_json(folder / _FILE, self._keyphraseness)

    def load_state(self, folder: Path) -> None:
        super().load_state(folder)
        self._keyphraseness = files.read_json(folder / _FILE)
