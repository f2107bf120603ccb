"""What the rankers on a pretrained model share: finding the model, loading it once, and declaring it."""

from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from bench.core.cost import Cost, Work, Workload
from bench.text.languages import ENGLISH

from ..common import hub
from ..common.ranker import Ranker, RankerSettings

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MPNET = "sentence-transformers/all-mpnet-base-v2"
BERT, GPT2 = "google-bert/bert-base-uncased", "openai-community/gpt2"
T5_BASE, T5_SMALL = "google-t5/t5-base", "google-t5/t5-small"

_ENGLISH_MODELS = {MINILM: 11e6, MPNET: 85e6, BERT: 85e6, GPT2: 85e6, T5_BASE: 223e6, T5_SMALL: 61e6}
_PARAMETERS = _ENGLISH_MODELS | {hub.MULTILINGUAL: 21e6}
"""The parameters in the matrix products of the models that are known here."""
_WORDS_PER_SECOND = 100_000
"""The speed of selecting candidates and splitting pieces."""

Model = TypeVar("Model")


class ZeroShotSettings(RankerSettings):
    weights: hub.Pretrained = MINILM
    """The model: a name on the Hugging Face Hub, or a folder."""


class ZeroShotRanker(Ranker, Generic[Model]):
    """A ranker on a pretrained model. A subclass writes `load_model` and `weigh`."""

    settings: ZeroShotSettings = ZeroShotSettings()
    groups: ClassVar[tuple[str, ...]] = ("zero-shot",)
    libraries = (*Ranker.libraries, "transformers")
    imports = ("torch",)
    threaded = True

    model_files: ClassVar[tuple[str, ...]] = ()
    """The model's files that it reads besides the configuration, the tokeniser and the weights."""
    passes: ClassVar[float] = 1.0
    """Roughly how many times it runs the whole model over a text's pieces, for the estimate of its cost."""
    words_read: ClassVar[int | None] = None
    """Roughly the most words of a text that it reads in a run, for the same estimate."""

    _loaded: tuple[str, Model] | None = None

    def load_model(self, folder: Path) -> Model:
        """Load the model onto `self.device`. Only this may import torch."""
        raise NotImplementedError

    @property
    def model(self) -> Model:
        if self._loaded is None or self._loaded[0] != self.device:
            self._loaded = self.device, self.load_model(hub.fetch(self.settings.weights, self.model_files))
        return self._loaded[1]

    def __getstate__(self) -> dict[str, Any]:
        """Leave the model behind when the system is sent to a worker, which loads its own."""
        return {**vars(self), "_loaded": None}

    @property
    def languages(self) -> tuple[str, ...]:  # type: ignore[override]
        return (ENGLISH,) if hub.name_of(self.settings.weights) in _ENGLISH_MODELS else super().languages

    def downloads(self) -> list[str]:
        return hub.to_download(self.settings.weights, self.model_files)

    def revisions(self) -> dict[str, str]:
        return hub.revisions(self.settings.weights)

    def require(self) -> None:
        hub.fetch(self.settings.weights, self.model_files)

    def estimate_cost(self, workload: Workload) -> Cost | None:
        weights, words = self.settings.weights, workload.test.at_most(words_each=self.words_read).words
        if not (parameters := _PARAMETERS.get(hub.name_of(weights))):
            return None
        work = Work(words / _WORDS_PER_SECOND, 2 * parameters * self.passes * 1.3 * words)
        return Cost(work, download_bytes=hub.download_bytes(weights))
