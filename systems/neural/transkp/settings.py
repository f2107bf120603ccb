"""The settings of TransKP, and what each profile changes."""

from pathlib import Path
from typing import Any

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from ..settings import BUDGETS, STAND_IN, WordTaggerSettings, heads_divide_width


class TransKpSettings(WordTaggerSettings):
    layers: PositiveInt = 6
    """The layers in the encoder. The decoder has as many."""
    width: PositiveInt = 300
    heads: PositiveInt = 6
    feed_forward: PositiveInt = 2048
    dropout: float = Field(default=0.1, ge=0, lt=1)
    warmup_steps: NonNegativeInt = 200
    aligned: bool = True
    """Whether step i is also given word i's encoder state. Otherwise only positions tie the two."""
    vectors: Path | None = None
    """A text file of word vectors in GloVe's format, to start the embeddings from."""

    _check_heads = model_validator(mode="after")(heads_divide_width)


_SMALL: dict[str, Any] = {"large_splits": (), "batch_size": 8, "heads": 4}
PROFILES: dict[str, dict[str, Any]] = {
    "paper": {},
    "cpu": {
        **BUDGETS["cpu"],
        **_SMALL,
        "large_splits": (STAND_IN,),
        "epochs": 6,
        "epoch_pieces": 100_000,
        "large_epoch_pieces": 2_500_000,
        "biases": (0.0, -0.5, -1.0, -1.5, -2.0),
        "words": 24_000,
        "layers": 2,
        "width": 128,
        "feed_forward": 256,
        "learning_rate": 1e-3,
        "warmup_steps": 20,
    },
    "smoke": {
        **BUDGETS["smoke"],
        **_SMALL,
        "words": 2_000,
        "layers": 1,
        "width": 32,
        "feed_forward": 64,
        "learning_rate": 5e-3,
        "warmup_steps": 0,
    },
}


class GloveSettings(TransKpSettings):
    download: bool = True
    """Whether GloVe is downloaded if it is not at hand and `vectors` names no other file."""
