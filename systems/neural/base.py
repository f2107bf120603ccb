"""The system side of a neural model. It imports torch only once there is a model to train or load."""

from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from bench import Document, Keyphrase, LearnsFrom, Settings, System, Training
from bench.core.documents import as_document
from bench.core.system import Diagnostics, check_k

if TYPE_CHECKING:
    from .network import Network
    from .tagger import Tagger  # noqa: F401 (named in a base class)

N = TypeVar("N", bound="Network")
CRF_BIASES = (0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0)
"""A CRF has no class-balanced loss, so after little training its best path tags too few words."""
BUDGETS: dict[str, dict[str, Any]] = {
    "cpu": {"epoch_pieces": 200_000, "selection_documents": 300, "patience": 2},
    "smoke": {"epochs": 8, "epoch_pieces": 10_000, "selection_documents": 30, "mixed_precision": False},
}
"""How much fine-tuning the two small profiles allow any tagger."""


def with_crf(profiles: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """The same profiles, with the small ones choosing a bias."""
    return {
        name: sizes | ({"biases": CRF_BIASES} if name in BUDGETS else {}) for name, sizes in profiles.items()
    }


def heads_divide_width(settings: Any) -> Any:
    """A validator for a transformer's settings."""
    if settings.width % settings.heads:
        raise ValueError(f"width {settings.width} is not a multiple of heads {settings.heads}")
    return settings


class NeuralSettings(Settings):
    """How a network is trained. The defaults are TNT-KID's published regime."""

    epochs: PositiveInt = 10
    patience: PositiveInt | None = None
    """Stop after this many epochs with no better validation score."""
    epoch_pieces: PositiveInt | None = None
    """The most pieces in one epoch, which bounds the time however large the dataset."""
    selection_documents: PositiveInt | None = None
    """The most documents that are scored after each epoch."""
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat = 3e-4
    warmup_steps: NonNegativeInt = 0
    decay_steps: PositiveInt | None = 100_000
    """The length of the cosine decay, or of the run if that is longer."""
    gradient_norm: PositiveFloat = 0.25
    dropout: float = Field(default=0.3, ge=0, lt=1)
    mixed_precision: bool = True
    """Train in bfloat16 where the device has it natively. Prediction is always in float32."""


class NeuralSystem(System, Generic[N]):
    """A system around a `Network`. A subclass writes `fit` and `phrases`."""

    network: ClassVar[str]
    """The network's class, as `module:Class`."""
    groups: ClassVar[tuple[str, ...]] = ("neural",)
    chooses_k = True
    threaded = True

    _model: N | None = None

    @property
    def model(self) -> N:
        if self._model is None:
            raise self.untrained()
        return self._model

    def phrases(self, passages: Sequence[str]) -> list[list[Keyphrase]]:
        """All the phrases that it chooses for each text, best first."""
        raise NotImplementedError

    def extract(self, doc: Document, k: int | None = 10) -> list[Keyphrase]:
        return self.extract_batch([doc], k)[0]

    def extract_batch(self, docs: Sequence[Document | str], k: int | None = 10) -> list[list[Keyphrase]]:
        check_k(k)
        return [found[:k] for found in self.phrases([as_document(doc).text for doc in docs])]

    def save_state(self, folder: Path) -> None:
        self.model.save(folder)

    def load_state(self, folder: Path) -> None:
        self._model = resolve_name(self.network).load(self.settings, folder, self.device)


class TaggerSettings(NeuralSettings):
    context: int = Field(default=256, ge=8)
    """The most pieces in one window."""
    windows: bool = False
    """Whether training and benchmark runs slide the window over a document, or read only its start."""
    biases: tuple[float, ...] = Field(default=(0.0,), min_length=1)
    """Amounts to add to the keyword tags' scores when decoding. Validation chooses one."""


class TaggerSystem(NeuralSystem["Tagger"]):
    """A system that tags words. A subclass names its network, and adds settings and profiles."""

    settings: TaggerSettings

    def fit(self, training: Training) -> Diagnostics:
        from .fine_tuning import fine_tune

        self._model, diagnostics = fine_tune(resolve_name(self.network), self.settings, training)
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


class WordTaggerSettings(TaggerSettings):
    """The regime of TransKP and its baseline, which read whole documents and have no pretraining."""

    context: int = Field(default=200, ge=8)
    windows: bool = True
    words: int = Field(default=100_000, ge=10)
    large_splits: tuple[str, ...] = ("kp20k",)
    """Datasets whose large train split is learnt from, as published."""
    selection_documents: PositiveInt | None = 2_000
    batch_size: PositiveInt = 32
    decay_steps: PositiveInt | None = None
    gradient_norm: PositiveFloat = 1.0


class WordTaggerSystem(TaggerSystem):
    settings: WordTaggerSettings

    @property
    def learns_from(self) -> LearnsFrom:
        return LearnsFrom(large_splits=self.settings.large_splits)
