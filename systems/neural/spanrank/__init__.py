"""spanrank: every short span of a text is scored on a pretrained encoder, and the best phrases are kept."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from bench import Document, Keyphrase, LearnsFrom, Training
from bench.core.answers import Ranking
from bench.core.cost import Cost, Workload
from bench.core.system import Diagnostics
from bench.text.languages import ENGLISH, SEGMENTED_LANGUAGES

from ...common import hub
from ...common.stopwords import UsesStopWords
from ..base import NeuralSystem, texts_of
from .cost import estimate
from .settings import LARGE_ENCODER, LARGE_MULTILINGUAL, PROFILES, SMALL_ENCODER, VERSION, SpanRankSettings

if TYPE_CHECKING:
    from .network import SpanRanker


class SpanRank(UsesStopWords, NeuralSystem["SpanRanker"]):
    """Scores every span of up to six words on a pretrained encoder: the modern reference point."""

    settings: SpanRankSettings = SpanRankSettings()
    profiles = PROFILES
    version = VERSION

    @classmethod
    def language_settings(cls, language: str, profile: str) -> Mapping[str, Any]:
        if language == ENGLISH:
            return {}
        return {"weights": LARGE_MULTILINGUAL if profile == "paper" else hub.MULTILINGUAL}

    def estimate_cost(self, workload: Workload) -> Cost:
        return estimate(self.settings, workload)

    def network_class(self) -> "type[SpanRanker]":
        from .network import SpanRanker

        return SpanRanker

    @property
    def languages(self) -> tuple[str, ...] | None:  # type: ignore[override]
        return (
            (ENGLISH,)
            if hub.name_of(self.settings.weights) in (LARGE_ENCODER, SMALL_ENCODER)
            else SEGMENTED_LANGUAGES
        )

    @property
    def learns_from(self) -> LearnsFrom:
        if not self.settings.first_epochs:
            return LearnsFrom()
        return LearnsFrom(domain="labels", large_domain=self.settings.first_split)

    def pretrain(self, training: Training) -> None:
        from .training import first_stage

        if training.domain and self.settings.first_epochs:
            first_stage(self.settings, training.domain, training)

    def fit(self, training: Training) -> Diagnostics:
        from .training import fit

        self._model, diagnostics = fit(self.settings, training)
        return diagnostics

    def rank(self, passages: Sequence[str]) -> list[list[Keyphrase]]:
        """Return each text's fifty likeliest phrases and their probabilities, before a number is chosen."""
        return self.model.rank(passages, self.language)

    def phrases(self, passages: Sequence[str]) -> list[list[Keyphrase]]:
        return [self.model.choose(ranked) for ranked in self.rank(passages)]

    def rank_batch(self, docs: Sequence[Document], k: int | None) -> list[Ranking]:
        rankings = self.rank(texts_of(docs, self.language))
        return [Ranking.of(self.model.choose(ranked)[:k], ranked, self.language) for ranked in rankings]

    def downloads(self) -> list[str]:
        return hub.to_download(self.settings.weights)

    def revisions(self) -> dict[str, str]:
        return hub.revisions(self.settings.weights)

    def require(self) -> None:
        hub.fetch(self.settings.weights)
