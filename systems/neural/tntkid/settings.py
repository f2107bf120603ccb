"""The settings of TNT-KID, and what each profile changes."""

from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from ..settings import BUDGETS, STAND_IN, TaggerSettings, heads_divide_width

_ENCODER_SETTINGS = {
    *("pretraining", "vocabulary", "pos", "context", "mixed_precision"),
    *("layers", "width", "heads", "feed_forward", "cutoffs", "band_shrink"),
}


class TntKidSettings(TaggerSettings):
    """The defaults are the published model, Table 3's lm+bpe+rnn."""

    pretraining: Literal["none", "autoregressive", "masked"] = "autoregressive"
    vocabulary: Literal["words", "pieces"] = "pieces"
    pos: bool = False
    head: Literal["linear", "rnn", "crf"] = "rnn"

    layers: PositiveInt = 8
    width: PositiveInt = 512
    heads: PositiveInt = 8
    feed_forward: PositiveInt = 2048
    pieces: int = Field(default=32_000, ge=200)
    words: int = Field(default=250_000, ge=10)
    cutoffs: tuple[PositiveInt, ...] = (20_000, 30_000)
    """Where the adaptive inputs and softmax divide the vocabulary into bands."""
    band_shrink: PositiveInt = 4
    """How many times narrower each band's vectors are than the last one's."""

    lm_epochs: PositiveInt = 10
    lm_pieces: PositiveInt | None = None
    """The most pieces that pretraining reads, over all its epochs."""
    lm_document_words: PositiveInt | None = None
    """The most tokens taken from one document, so that a few long ones do not crowd out the rest."""
    lm_large_split: bool | str = True
    """Whether the domain's large train split is downloaded and read, or a dataset that stands in for it."""
    lm_batch_size: PositiveInt = 8
    lm_learning_rate: PositiveFloat = 3e-4
    lm_warmup_steps: NonNegativeInt = 0
    lm_decay_steps: PositiveInt | None = 100_000
    lm_gradient_norm: PositiveFloat = 0.25
    lm_dropout: float = Field(default=0.3, ge=0, lt=1)
    lm_seed: NonNegativeInt = 0
    """A run's seed leaves the language model alone, so that all seeds share it."""

    _check_heads = model_validator(mode="after")(heads_divide_width)

    @property
    def vocabulary_size(self) -> int:
        return self.pieces if self.vocabulary == "pieces" else self.words

    @property
    def text_key(self) -> list[object]:
        """The settings that decide which text is prepared for pretraining."""
        return [self.lm_pieces, self.lm_document_words, self.pos]

    @property
    def language_model_key(self) -> list[object]:
        """The settings that decide the language model. Systems that agree on them share one."""
        shared = {name: value for name, value in self if name in _ENCODER_SETTINGS or name.startswith("lm_")}
        return [shared, self.vocabulary_size]


_SMALL: dict[str, Any] = {
    "lm_large_split": False,
    "lm_decay_steps": None,
    "lm_dropout": 0.0,
    "band_shrink": 2,
}
PROFILES: dict[str, dict[str, Any]] = {
    "paper": {},
    "cpu": {
        **BUDGETS["cpu"],
        **_SMALL,
        "epochs": 2,
        "learning_rate": 7e-4,
        "warmup_steps": 5,
        "decay_steps": None,
        "dropout": 0.1,
        "layers": 3,
        "width": 256,
        "heads": 4,
        "feed_forward": 768,
        "pieces": 12_000,
        "words": 24_000,
        "cutoffs": (1_000, 4_000),
        "lm_large_split": STAND_IN,
        "lm_pieces": 8_000_000,
        "lm_document_words": 2_000,
        "lm_learning_rate": 1.5e-3,
        "lm_warmup_steps": 200,
        "lm_gradient_norm": 1.0,
    },
    "smoke": {
        **BUDGETS["smoke"],
        **_SMALL,
        "layers": 1,
        "width": 48,
        "heads": 2,
        "feed_forward": 96,
        "pieces": 1_000,
        "words": 2_000,
        "cutoffs": (200, 600),
        "lm_pieces": 40_000,
        "lm_document_words": 200,
        "lm_learning_rate": 5e-3,
        "learning_rate": 5e-3,
        "dropout": 0.1,
    },
}
