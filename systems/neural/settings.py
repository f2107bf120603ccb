"""The settings that neural systems share. This module does not import torch."""

from typing import Any, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from bench import Settings

STAND_IN = "acm"
"""The dataset whose train split takes the place of KP20k's under `cpu`."""
LARGE = 20_000
BIASES = (0.0, -0.5, -1.0, -1.5, -2.0, -2.5, -3.0, -4.0, 0.5)
"""A class-balanced loss tags several times too many words, which a negative bias undoes."""
CRF_BIASES = (0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0)
"""A CRF has no class-balanced loss, so after little training its best path tags too few words."""
BUDGETS: dict[str, dict[str, Any]] = {
    "cpu": {"epoch_pieces": 200_000, "selection_documents": 300, "patience": 2, "biases": BIASES},
    "smoke": {"epochs": 8, "epoch_pieces": 10_000, "selection_documents": 30, "mixed_precision": False},
}
"""How much fine-tuning the two small profiles allow any tagger."""


def with_crf(profiles: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Copy profiles, and let validation choose a bias in the small ones."""
    return {
        name: sizes | ({"biases": CRF_BIASES} if name in BUDGETS else {}) for name, sizes in profiles.items()
    }


def heads_divide_width(settings: Any) -> Any:
    """Check that a transformer's width is a multiple of its number of heads."""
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
    """Train in bfloat16 where the device has it natively. Only spanrank also predicts in it, on a CPU."""


class TaggerSettings(NeuralSettings):
    context: int = Field(default=256, ge=8)
    """The most pieces in one window."""
    windows: bool = False
    """Whether training and benchmark runs slide the window over a document, or read only its start."""
    biases: tuple[float, ...] = Field(default=(0.0,), min_length=1)
    """Amounts to add to the keyword tags' scores when decoding. Validation chooses one."""

    def for_documents(self, count: float) -> Self:
        """Return the settings that apply when there are this many documents to learn from."""
        return self


class WordTaggerSettings(TaggerSettings):
    """The regime of TransKP and its baseline, which read whole documents and have no pretraining."""

    context: int = Field(default=200, ge=8)
    windows: bool = True
    words: int = Field(default=100_000, ge=10)
    large_splits: tuple[str, ...] = ("kp20k", STAND_IN)
    """Datasets whose large train split is learnt from, as published."""
    large_epoch_pieces: PositiveInt | None = None
    """What takes the place of `epoch_pieces` when there are at least `LARGE` documents to learn from."""
    selection_documents: PositiveInt | None = 2_000
    batch_size: PositiveInt = 32
    decay_steps: PositiveInt | None = None
    gradient_norm: PositiveFloat = 1.0

    def for_documents(self, count: float) -> Self:
        if count < LARGE or not self.large_epoch_pieces:
            return self
        return self.model_copy(update={"epoch_pieces": self.large_epoch_pieces})
