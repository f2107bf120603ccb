"""CopyRNN (Meng et al., 2019) and CatSeqD (Yuan et al., 2020), which write a document's phrases in a row."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from bench import Document, Keyphrase, LearnsFrom, Training
from bench.core.answers import prediction_line
from bench.core.cost import Cost, Workload
from bench.core.system import Diagnostics

from ..base import NeuralSystem
from .cost import estimate
from .settings import PROFILES, GeneratorSettings

if TYPE_CHECKING:
    from .network import Generator


class CopyRnn(NeuralSystem["Generator"]):
    """A GRU encoder-decoder with copying, which can also write absent phrases (Meng et al.)."""

    settings: GeneratorSettings = GeneratorSettings()
    profiles = PROFILES
    generates = True
    version = 3

    def estimate_cost(self, workload: Workload) -> Cost:
        return estimate(self.settings, workload)

    def network_class(self) -> "type[Generator]":
        from .network import Generator

        return Generator

    @property
    def learns_from(self) -> LearnsFrom:
        large, further = self.settings.large_split, self.settings.further_datasets
        return LearnsFrom(dataset=False, domain="labels", large_domain=large, afterwards=further)

    def fit(self, training: Training) -> Diagnostics:
        from .training import fit

        self._model, diagnostics = fit(self.settings, training)
        return diagnostics

    def attach(self, docs: Sequence[Document], training: Training | None) -> dict[str, Any]:
        """Train further on the dataset, and keep the predictions at each stage (TNT-KID's Figure 5)."""
        from .training import train_further

        if training is None:
            return {}
        stages = {}

        def observe(steps: int) -> None:
            rankings = self.rank_batch(docs, None)
            stages[steps] = [
                prediction_line(doc, ranking, self.language)
                for doc, ranking in zip(docs, rankings, strict=True)
            ]

        train_further(self.model, training, observe)
        return {"fine-tuning": stages}

    def phrases(self, passages: Sequence[str]) -> list[list[Keyphrase]]:
        return self.model.extract(passages, self.language)


class CatSeqD(CopyRnn):
    """CopyRNN with semantic coverage and orthogonal regularisation (Yuan et al.)."""

    settings = GeneratorSettings(
        orthogonality=0.1, semantic_coverage=0.1, further_datasets=("inspec", "krapivin", "semeval")
    )
