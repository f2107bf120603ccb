"""BiLSTM-CRF (Alzaidy, Caragea and Giles, 2019), the strongest baseline in TransKP's paper."""

from typing import Any

from pydantic import PositiveFloat, PositiveInt

from ..base import BUDGETS, CRF_BIASES, WordTaggerSettings, WordTaggerSystem

_SMALL: dict[str, Any] = {"large_splits": (), "batch_size": 8, "biases": CRF_BIASES}


class BiLstmCrfSettings(WordTaggerSettings):
    embedding: PositiveInt = 100
    width: PositiveInt = 300
    learning_rate: PositiveFloat = 1e-3


class BiLstmCrf(WordTaggerSystem):
    """Word embeddings, one BiLSTM and a CRF (Alzaidy et al.)."""

    settings: BiLstmCrfSettings = BiLstmCrfSettings()
    profiles = {
        "paper": {},
        "cpu": {**BUDGETS["cpu"], **_SMALL, "words": 24_000, "width": 128, "learning_rate": 3e-3},
        "smoke": {**BUDGETS["smoke"], **_SMALL, "embedding": 32, "width": 32, "learning_rate": 2e-2},
    }
    network = "bench.systems.neural.bilstm_crf.network:BiLstmCrfTagger"
    version = 1
