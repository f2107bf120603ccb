"""The settings of BiLSTM-CRF, and what each profile changes."""

from typing import Any

from pydantic import PositiveFloat, PositiveInt

from ..settings import BUDGETS, CRF_BIASES, STAND_IN, WordTaggerSettings

_SMALL: dict[str, Any] = {"large_splits": (), "batch_size": 8, "biases": CRF_BIASES}


class BiLstmCrfSettings(WordTaggerSettings):
    embedding: PositiveInt = 100
    width: PositiveInt = 300
    learning_rate: PositiveFloat = 1e-3


PROFILES: dict[str, dict[str, Any]] = {
    "paper": {},
    "cpu": {
        **BUDGETS["cpu"],
        **_SMALL,
        "large_splits": (STAND_IN,),
        "large_epoch_pieces": 1_200_000,
        "words": 24_000,
        "width": 128,
        "learning_rate": 3e-3,
    },
    "smoke": {**BUDGETS["smoke"], **_SMALL, "embedding": 32, "width": 32, "learning_rate": 2e-2},
}
