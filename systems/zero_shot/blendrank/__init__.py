"""blendrank: one pass of a small sentence encoder, blended with counts, positions and lengths."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat

from bench import Document, Keyphrase
from bench.core.system import Diagnostics
from bench.text.languages import ENGLISH

from ...common import hub
from ...common.candidates import Candidates
from ..base import ZeroShotRanker, ZeroShotSettings
from .features import features, with_parts
from .selection import choose

if TYPE_CHECKING:
    from ..attention import AttentionReader

COEFFICIENTS = {
    "attention": 0.69,
    "one_word_attention": 0.39,
    "share": 2.07,
    "cosine": 1.29,
    "count": 0.84,
    "fragment": -0.74,
    "head": 0.53,
    "lateness": -0.61,
    "one_word": -1.12,
    "extra_words": -0.47,
    "letters": 0.59,
    "acronym": 0.84,
}
"""The weight of each feature, as benchmarks/zero_shot_tuning.py fits them on validation splits."""
MULTILINGUAL_COEFFICIENTS = {
    "attention": 0.28,
    "one_word_attention": 0.36,
    "share": 0.35,
    "count": 1.27,
    "phrase_count": 0.54,
    "fragment": -0.26,
    "head": 0.66,
    "lateness": -0.76,
    "one_word": -0.32,
    "name": 1.08,
}
"""The same for every other language, where the candidates are n-grams and the encoder is multilingual."""


class BlendRankSettings(ZeroShotSettings):
    overlap_penalty: NonNegativeFloat = 0.8
    """What a phrase loses if a better one has all the same words. It loses less for fewer."""
    context: int = Field(default=512, ge=16)
    """The most pieces in a window, where the model can read so many."""
    mixed_precision: bool = True
    """Whether to compute in bfloat16 where the device has it natively."""


class BlendRank(ZeroShotRanker["AttentionReader"]):
    """Noun phrases, ranked by a small sentence encoder's attention, their counts and their shapes."""

    settings: BlendRankSettings = BlendRankSettings(candidates="noun-phrases")
    groups = (*ZeroShotRanker.groups, "default")
    passes = 0.8
    version = 1

    @classmethod
    def language_settings(cls, language: str, profile: str) -> Mapping[str, Any]:
        return {} if language == ENGLISH else {"weights": hub.MULTILINGUAL, "candidates": "ngrams"}

    def load_model(self, folder: Path) -> "AttentionReader":
        from ..attention import AttentionReader

        settings = self.settings
        return AttentionReader(
            folder,
            self.device,
            layer=None,
            context=settings.context,
            mixed_precision=settings.mixed_precision,
        )

    def candidates(self, doc: Document) -> Candidates:
        found = super().candidates(doc)
        return with_parts(found) if self.settings.candidates == "noun-phrases" else found

    @property
    def coefficients(self) -> dict[str, float]:
        return COEFFICIENTS if self.language == ENGLISH else MULTILINGUAL_COEFFICIENTS

    def features(self, candidates: Candidates, names: Iterable[str]) -> NDArray[np.float64]:
        """Return [candidates, names]: the named features of each candidate."""
        pieces = self.model.splitter.split(candidates.passage)
        found = features(candidates, pieces, self.model.read(pieces))
        return np.stack([found[name] for name in names], axis=1)

    def extract(self, doc: Document, k: int | None = 10) -> list[Keyphrase]:
        if not (candidates := self.candidates(doc)):
            return []
        scores = self.features(candidates, self.coefficients) @ list(self.coefficients.values())
        return choose(candidates, scores, self.settings.overlap_penalty, k)

    def diagnose(self, docs: Sequence[Document]) -> Diagnostics:
        return {"precision": self.model.precision}
