"""TF×IDF."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from bench import Document, Training

from ..common.candidates import Candidates
from ..common.frequencies import Frequencies
from ..common.ranker import Ranker
from ..common.words import lacks_spaces
from .occurrences import Kept, Occurrences

_MOST_KEYS = 300_000
"""About 10,000 abstracts have this many n-grams. A larger collection takes no more memory."""
_KEPT = Kept()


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
        self._frequencies = Frequencies.count(self.occurrences(e.document).keys for e in training.labelled)

    def save_state(self, folder: Path) -> None:
        self.frequencies.save(folder)

    def load_state(self, folder: Path) -> None:
        self._frequencies = Frequencies.load(folder)

    def learnable(self, doc: Document) -> Candidates:
        """Select a training document's candidates. One in a script without spaces has none."""
        return self.candidates(Document() if lacks_spaces(doc.text, self.language) else doc)

    def occurrences(self, doc: Document) -> Occurrences:
        """Describe a training document's candidates, which are selected only once if they can be kept."""
        if type(self).candidates is not Ranker.candidates:  # A subclass's may depend on anything.
            return Occurrences.of(self.learnable(doc))
        selector = self.settings.candidates, self.settings.n, self.language, self.stop_words
        return _KEPT.get(selector, doc.original, lambda: self.learnable(doc))


class TfIdf(FrequencyRanker):
    """N-grams ranked by TF×IDF, with frequencies from the learning split or from unlabelled text."""

    version = 2

    def fit_text(self, documents: Iterable[Document]) -> None:
        self.fit_prepared(map(self.prepare_text, documents))

    def prepare_text(self, doc: Document) -> str:
        """Do one document's part of `fit_text`, which may be in another process. It gives a key a line."""
        return "\n".join(self.learnable(doc).by_key)

    def fit_prepared(self, prepared: Iterable[str]) -> None:
        """Finish `fit_text`, from what `prepare_text` gave for each document."""
        # One empty document more leaves some weight to a phrase that all have, as each has in a single text.
        self._frequencies = Frequencies.count(map(str.splitlines, chain(prepared, [""])), most=_MOST_KEYS)

    def weigh(self, candidates: Candidates) -> list[float]:
        return self.frequencies.tfidf(candidates.keys, candidates.counts)
