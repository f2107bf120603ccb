"""TF×IDF over n-grams."""

from pathlib import Path

from bench import Document, Keyphrase, System, Training

from ..common.candidates import Candidates, ngrams
from ..common.frequencies import Frequencies, NgramSettings


class TfIdf(System):
    """N-grams ranked by TF×IDF, with frequencies from the learning split."""

    settings: NgramSettings = NgramSettings()
    groups = ("classical",)
    version = 1

    _frequencies: Frequencies | None = None

    @property
    def frequencies(self) -> Frequencies:
        if self._frequencies is None:
            raise self.untrained()
        return self._frequencies

    def candidates(self, doc: Document) -> Candidates:
        return ngrams(doc.text, self.settings.n, self.language)

    def fit(self, training: Training) -> None:
        self._frequencies = Frequencies.count(self.candidates(e.document) for e in training.labelled)

    def extract(self, doc: Document, k: int | None = 10) -> list[Keyphrase]:
        candidates = self.candidates(doc)
        return candidates.best(self.frequencies.tfidf(candidates), k)

    def save_state(self, folder: Path) -> None:
        self.frequencies.save(folder)

    def load_state(self, folder: Path) -> None:
        self._frequencies = Frequencies.load(folder)
