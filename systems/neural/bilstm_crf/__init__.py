"""BiLSTM-CRF (Alzaidy, Caragea and Giles, 2019), the strongest baseline in TransKP's paper."""

from typing import TYPE_CHECKING

from ..base import WordTaggerSystem
from .settings import PROFILES, BiLstmCrfSettings

if TYPE_CHECKING:
    from .network import BiLstmCrfTagger


class BiLstmCrf(WordTaggerSystem):
    """Word embeddings, one BiLSTM and a CRF (Alzaidy et al.)."""

    settings: BiLstmCrfSettings = BiLstmCrfSettings()
    profiles = PROFILES
    version = 2

    def network_class(self) -> "type[BiLstmCrfTagger]":
        from .network import BiLstmCrfTagger

        return BiLstmCrfTagger
