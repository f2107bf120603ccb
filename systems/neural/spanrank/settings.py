"""The settings of spanrank, and what each profile changes."""

from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from ...common import hub
from ...common.stopwords import StopWordSettings
from ..settings import STAND_IN, NeuralSettings

VERSION = 3
"""The system's version, which is also in the cache key of its first stage."""
LARGE_ENCODER, SMALL_ENCODER = "answerdotai/ModernBERT-base", "sentence-transformers/all-MiniLM-L6-v2"
LARGE_MULTILINGUAL = "FacebookAI/xlm-roberta-base"


class SpanRankSettings(NeuralSettings, StopWordSettings):
    weights: hub.Pretrained = LARGE_ENCODER
    words: int = Field(default=6, ge=1, le=20)
    """The most words in a span."""
    width: PositiveInt = 256
    """The width of the hidden layer that scores a span."""
    context: int = Field(default=512, ge=64)
    """The most pieces in one window."""
    training_windows: PositiveInt = 4
    """How many of a document's windows training reads. Extraction reads them all."""
    first_epochs: NonNegativeInt = 1
    """The epochs of the first stage, on the domain's labelled documents. Zero leaves that stage out."""
    first_split: bool | str = STAND_IN
    """The dataset whose large train split is the first stage in its domain. If false, the learning splits
    are, and if true, the domain's published large split."""
    first_documents: PositiveInt | None = None
    """The most documents in the first stage."""
    first_steps: PositiveInt | None = None
    """The most steps of the first stage. The lexicon also counts the documents that these do not reach."""
    recased: float = Field(default=0.5, ge=0, le=1)
    """The share of training documents that lose the capitals of their title or of their whole text."""
    second_epochs: PositiveInt = 2
    """Passes over the dataset's own documents after a first stage, counting that stage's if it had them."""
    second_rate: PositiveFloat = 0.7
    """The share of the learning rate that is left after a first stage."""
    second_shares: tuple[Annotated[float, Field(ge=0, le=1)], ...] = Field(default=(0.5, 1.0), min_length=1)
    """How far the weights may end on the way from the first stage's to the second's. Validation chooses."""
    head_rate: PositiveFloat = 20
    """How many times faster than the encoder the new layers learn."""
    epochs: PositiveInt = 3
    """The epochs on the dataset's own documents when there is no first stage."""
    selection_documents: PositiveInt | None = 2_000
    learning_rate: PositiveFloat = 5e-5
    warmup_steps: NonNegativeInt = 20
    decay_steps: PositiveInt | None = None
    gradient_norm: PositiveFloat = 1.0
    dropout: float = Field(default=0.1, ge=0, lt=1)


_SMALL: dict[str, Any] = {
    "weights": SMALL_ENCODER,
    "training_windows": 1,
    "batch_size": 4,
    "learning_rate": 1e-4,
    "head_rate": 10,
}


PROFILES: dict[str, dict[str, Any]] = {
    "paper": {},
    "cpu": _SMALL | {"first_steps": 7_000, "epoch_pieces": 320_000, "selection_documents": 400},
    "smoke": _SMALL
    | {
        "first_epochs": 0,
        "epochs": 2,
        "epoch_pieces": 5_000,
        "selection_documents": 30,
        "warmup_steps": 2,
        "head_rate": 50,
        "mixed_precision": False,
    },
}
