"""The settings of the generators, and what each profile changes."""

from typing import Any

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from ..settings import STAND_IN, NeuralSettings


class GeneratorSettings(NeuralSettings):
    """The defaults are those that the authors released."""

    words: int = Field(default=50_000, ge=10)
    """The size of the vocabulary. Any other word can only be copied."""
    embedding: PositiveInt = 100
    width: int = Field(default=150, ge=2, multiple_of=2)
    context: int = Field(default=800, ge=8)
    """The most words read at once. Training reads no further; extraction goes on, stretch by stretch."""
    orthogonality: NonNegativeFloat = 0
    """The weight of the orthogonal regularisation."""
    semantic_coverage: NonNegativeFloat = 0
    """The weight of the semantic coverage loss. Above zero, the network has a target encoder."""
    beams: PositiveInt = 50
    sequences: PositiveInt = 500
    """How many of the best sequences lend their phrases. With one, the model alone decides their number."""
    longest: int = Field(default=40, ge=2)
    """The most words and separators in a sequence."""
    length_penalty: NonNegativeFloat = 0
    """A sequence's log-probability is divided by this power of its length."""
    large_split: bool | str = True
    """Whether it learns from the domain's large train split in place of the learning splits, or a dataset
    that stands in for that split."""
    epochs: PositiveInt = 30
    max_steps: PositiveInt | None = 100_000
    selection_documents: PositiveInt | None = 500
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 1e-3
    decay_steps: PositiveInt | None = None
    gradient_norm: PositiveFloat = 2.0
    dropout: float = Field(default=0.1, ge=0, lt=1)
    mixed_precision: bool = False
    further_datasets: tuple[str, ...] = ()
    """The datasets on which a run also trains it further, only for the fine-tuning figure."""
    further_stages: PositiveInt = 5
    further_steps: PositiveInt = 20_000
    """The steps in each stage of further training."""


_SMALL: dict[str, Any] = {"large_split": False, "max_steps": None}
PROFILES: dict[str, dict[str, Any]] = {
    "paper": {},
    "cpu": {
        **_SMALL,
        "large_split": STAND_IN,
        "words": 5_000,
        "context": 400,
        "beams": 20,
        "sequences": 200,
        "longest": 24,
        "length_penalty": 0.5,
        "epochs": 8,
        "max_steps": 2_600,
        "selection_documents": 200,
        "batch_size": 32,
        "learning_rate": 3e-3,
        "dropout": 0.1,
        "further_stages": 3,
        "further_steps": 50,
    },
    "smoke": {
        **_SMALL,
        "words": 100,
        "embedding": 32,
        "width": 32,
        "context": 200,
        "beams": 4,
        "sequences": 8,
        "longest": 12,
        "epochs": 10,
        "epoch_pieces": 10_000,
        "selection_documents": 10,
        "batch_size": 8,
        "learning_rate": 1e-2,
        "further_stages": 2,
        "further_steps": 4,
    },
}
