"""BiLSTM-CRF (Alzaidy, Caragea and Giles, 2019), the strongest baseline in TransKP's paper."""

from typing import TYPE_CHECKING

from bench.core.cost import Cost, Workload

from ..base import WordTaggerSystem
from ..costs import Shape, lstm_parameters, tagger_cost
from .settings import PROFILES, BiLstmCrfSettings

if TYPE_CHECKING:
    from .network import BiLstmCrfTagger


class BiLstmCrf(WordTaggerSystem):
    """Word embeddings, one BiLSTM and a CRF (Alzaidy et al.)."""

    settings: BiLstmCrfSettings = BiLstmCrfSettings()
    profiles = PROFILES
    version = 3

    def estimate_cost(self, workload: Workload) -> Cost:
        settings = self.settings
        active = lstm_parameters(settings.embedding, settings.width)
        shape = Shape(active, active + settings.words * settings.embedding, layers=20)
        return tagger_cost(settings, shape, workload)

    def network_class(self) -> "type[BiLstmCrfTagger]":
        from .network import BiLstmCrfTagger

        return BiLstmCrfTagger
