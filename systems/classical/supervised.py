"""What KEA and Maui share: features for each candidate, and a classifier over them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from bench import InputError, Training

from ..common.candidates import Candidates
from .occurrences import Occurrences
from .pagerank import Floats
from .tfidf import FrequencyRanker

Model = dict[str, NDArray[Any]]
_FILE = "classifier.safetensors"


class CandidateClassifier(FrequencyRanker):
    """A subclass writes `learn` and `score`, and may add to `features`."""

    _model: Model

    def learn(self, features: Floats, labels: NDArray[np.bool_], seed: int) -> Model:
        raise NotImplementedError

    def score(self, model: Model, features: Floats) -> Floats:
        raise NotImplementedError

    def features(self, found: Candidates | Occurrences, gold: frozenset[str] | None) -> list[Any]:
        """Give columns with a value for each candidate, starting with TF×IDF and first position.

        `gold` is given for a training document, which has to be left out of whatever was counted on it.
        """
        return [
            self.frequencies.tfidf(found.keys, found.counts, counted=gold is not None),
            np.array(found.first) / max(1, found.token_count),
        ]

    def fit(self, training: Training) -> None:
        super().fit(training)
        features, labels = map(np.concatenate, zip(*self._instances(training), strict=True))
        if labels.all() or not labels.any():
            raise InputError(
                f"{self.name} needs candidates that are gold and others that are not, but {labels.sum()} "
                f"of the {len(labels)} in its training documents are gold. Check that the keywords occur "
                "in the texts."
            )
        self._model = self.learn(features, labels, training.seed)

    def weigh(self, candidates: Candidates) -> list[float]:
        features = np.column_stack(self.features(candidates, None))
        # Both classifiers are step functions, so ties are common. KEA breaks them by TF×IDF.
        return (self.score(self._model, features) + 1e-9 * features[:, 0]).tolist()

    def save_state(self, folder: Path) -> None:
        super().save_state(folder)
        save_file(self._model, folder / _FILE)

    def load_state(self, folder: Path) -> None:
        super().load_state(folder)
        self._model = load_file(folder / _FILE)

    def _instances(self, training: Training) -> Iterator[tuple[Floats, NDArray[np.bool_]]]:
        for example in training.labelled:
            found, gold = self.occurrences(example.document), example.all_gold_keys()
            labels = np.array([key in gold for key in found.keys], dtype=bool)
            yield np.column_stack(self.features(found, gold)), labels
