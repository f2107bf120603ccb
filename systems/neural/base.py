"""The base classes of the neural systems. They import torch only once there is a model to train or load."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from bench import Document, Keyphrase, LearnsFrom, System, Training
from bench.core.documents import as_document
from bench.core.system import Diagnostics, check_k
from bench.text.languages import SPACED_LANGUAGES

from ..common.words import require_spaces
from .settings import TaggerSettings, WordTaggerSettings

if TYPE_CHECKING:
    from .network import Network
    from .tagger import Tagger  # noqa: F401 (named in a base class)

N = TypeVar("N", bound="Network")


def texts_of(docs: Sequence[Document | str], language: str) -> list[str]:
    """Return the documents' texts, refusing any in a script whose words the networks cannot tell apart."""
    passages = [as_document(doc).text for doc in docs]
    for passage in passages:
        require_spaces(passage, language)
    return passages


class NeuralSystem(System, Generic[N]):
    """A system around a `Network`. A subclass writes `network_class`, `fit` and `phrases`."""

    groups: ClassVar[tuple[str, ...]] = ("neural",)
    chooses_k = True
    stable_ranking = True
    threaded = True
    imports = ("torch",)
    languages: ClassVar[tuple[str, ...] | None] = SPACED_LANGUAGES

    _model: N | None = None

    @property
    def model(self) -> N:
        if self._model is None:
            raise self.untrained()
        return self._model

    def network_class(self) -> type[N]:
        """Import and return the class of the network."""
        raise NotImplementedError

    def phrases(self, passages: Sequence[str]) -> list[list[Keyphrase]]:
        """Return all the phrases that the model chooses for each text, best first."""
        raise NotImplementedError

    def extract(self, doc: Document, k: int | None = 10) -> list[Keyphrase]:
        return self.extract_batch([doc], k)[0]

    def extract_batch(self, docs: Sequence[Document | str], k: int | None = 10) -> list[list[Keyphrase]]:
        check_k(k)
        return [found[:k] for found in self.phrases(texts_of(docs, self.language))]

    def saved_settings(self) -> dict[str, Any]:
        """Reduce each path to its last part, because a saved model holds what it took from that file."""
        names = {name: value.name for name, value in self.settings if isinstance(value, Path)}
        return super().saved_settings() | names

    def save_state(self, folder: Path) -> None:
        self.model.save(folder)

    def load_state(self, folder: Path) -> None:
        self._model = self.network_class().load(self.settings, folder, self.device)


class TaggerSystem(NeuralSystem["Tagger"]):
    """A system that tags words. A subclass writes `network_class`, and adds settings and profiles."""

    settings: TaggerSettings

    def fit(self, training: Training) -> Diagnostics:
        from .fine_tuning import fine_tune

        self._model, diagnostics = fine_tune(self.network_class(), self.settings, training)
        return diagnostics

    def phrases(self, passages: Sequence[str]) -> list[list[Keyphrase]]:
        return self.model.extract(
            [self.model.encode(passage, self.language, whole=self._reads_whole) for passage in passages]
        )

    def characters_read(self, doc: Document) -> int:
        if self._reads_whole:
            return len(doc.text)
        return self.model.encode(doc.text, self.language, whole=False).characters_read(doc.text)

    def diagnose(self, docs: Sequence[Document]) -> Diagnostics:
        return self.model.diagnose(self.model.encode(doc.text, self.language, whole=False) for doc in docs)

    @property
    def _reads_whole(self) -> bool:
        return self.settings.windows or not self.benchmarking


class WordTaggerSystem(TaggerSystem):
    """A tagger that learns its own word embeddings, from a large train split where one is named."""

    settings: WordTaggerSettings

    @property
    def learns_from(self) -> LearnsFrom:
        return LearnsFrom(large_splits=self.settings.large_splits)
