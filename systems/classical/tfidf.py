"""TF×IDF."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from bench import Document, Training

from ..common.candidates import Candidates
from ..common.frequencies import Frequencies
from ..common.ranker import Ranker
from ..common.words import lacks_spaces

_MOST_KEYS = 300_000
"""About 10,000 abstracts have this many n-grams. A larger collection takes no more memory."""


class FrequencyRanker(Ranker):
    """A ranker that learns in how many documents each candidate occurs."""

    groups = ("classical",)

    _frequencies: Frequencies | None = None

    @property
    def frequencies(self) -> Frequencies:
        if self._frequencies is None:
            raise self.untrained()
        return self._frequencies

    def fit(self, training: Training) -> None:
        self._frequencies = Frequencies.count(self._keys(example.document for example in training.labelled))

    def save_state(self, folder: Path) -> None:
        self.frequencies.save(folder)

    def load_state(self, folder: Path) -> None:
        self._frequencies = Frequencies.load(folder)

    def learnable(self, doc: Document) -> Candidates:
        """Select a training document's candidates. One in a script without spaces has none."""
        return self.candidates(Document() if lacks_spaces(doc.text) else doc)

    def _keys(self, documents: Iterable[Document]) -> Iterable[Iterable[str]]:
        return (self.learnable(doc).by_key.keys() for doc in documents)


class TfIdf(FrequencyRanker):
    """N-grams ranked by TF×IDF, with frequencies from the learning split or from unlabelled text."""

    version = 2

    def fit_text(self, documents: Iterable[Document]) -> None:
        # One empty document more leaves some weight to a phrase that all have, as each has in a single text.
        self._frequencies = Frequencies.count(chain(self._keys(documents), [()]), most=_MOST_KEYS)

    def weigh(self, candidates: Candidates) -> list[float]:
        return self.frequencies.tfidf(candidates)
