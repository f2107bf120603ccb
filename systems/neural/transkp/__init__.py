"""TransKP (Rungta et al., 2020): a transformer encoder-decoder that writes a B, I or O for each word."""

from pathlib import Path
from typing import Any

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from bench import InputError, UnavailableError
from bench.text.languages import ENGLISH

from ..base import BUDGETS, WordTaggerSettings, WordTaggerSystem, heads_divide_width
from . import glove


class TransKpSettings(WordTaggerSettings):
    layers: PositiveInt = 6
    """In the encoder, and as many in the decoder."""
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
_PROFILES: dict[str, dict[str, Any]] = {
    "paper": {},
    "cpu": {
        **BUDGETS["cpu"],
        **_SMALL,
        "epoch_pieces": 100_000,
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


class TransKp(WordTaggerSystem):
    """TransKP: a transformer encoder-decoder over words and B/I/O tags (Rungta et al.)."""

    settings: TransKpSettings = TransKpSettings()
    profiles = _PROFILES
    network = "bench.systems.neural.transkp.network:TransKpTagger"
    version = 1

    def require(self) -> None:
        if self.settings.vectors and not self.settings.vectors.is_file():
            raise InputError(f"There is no file of vectors {self.settings.vectors}.")


class GloveSettings(TransKpSettings):
    download: bool = True
    """Whether GloVe is downloaded if it is not at hand and `vectors` names no other file."""


class TransKpGlove(TransKp):
    """TransKP with its embeddings started from GloVe 300d, a download of 862 MB."""

    settings: GloveSettings = GloveSettings()
    profiles = _PROFILES | {"smoke": {**_PROFILES["smoke"], "download": False}}
    network = "bench.systems.neural.transkp.network:GloveTagger"

    @property
    def languages(self) -> tuple[str, ...] | None:  # type: ignore[override]
        return None if self.settings.vectors else (ENGLISH,)

    @property
    def shown_as(self) -> str:
        return "transkp" if self.settings.vectors else self.name

    def downloads(self) -> list[str]:
        return ["GloVe (862 MB)"] if self.settings.download and self._lacks_vectors else []

    def require(self) -> None:
        super().require()
        if self._lacks_vectors and not self.settings.download:
            raise UnavailableError("GloVe is not downloaded under these settings", glove.REMEDY)
        if self._lacks_vectors:
            glove.fetch()

    @property
    def _lacks_vectors(self) -> bool:
        return not self.settings.vectors and not glove.archive().exists()
