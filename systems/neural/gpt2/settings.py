"""The settings of the GPT-2 taggers, and what each profile changes."""

from typing import Any, Literal

from pydantic import PositiveInt

from ...common import hub
from ..settings import BUDGETS, TaggerSettings


class Gpt2Settings(TaggerSettings):
    weights: hub.Pretrained = "openai-community/gpt2"
    head: Literal["linear", "crf"] = "linear"
    width: PositiveInt = 768
    """The width of the BiLSTM below the CRF."""
    frozen: bool = False
    """Whether only the head learns, on features that are computed once for all epochs and folds."""
    training_documents: PositiveInt | None = None
    """The most documents to learn from. When GPT-2 is frozen, their features are most of the cost."""


_FROZEN: dict[str, Any] = {"frozen": True, "decay_steps": None, "gradient_norm": 1.0}
PROFILES: dict[str, dict[str, Any]] = {
    "paper": {},
    "cpu": {
        **BUDGETS["cpu"],
        **_FROZEN,
        "epochs": 6,
        "width": 128,
        "training_documents": 1_500,
        "learning_rate": 1e-3,
    },
    "smoke": {
        **BUDGETS["smoke"],
        **_FROZEN,
        "width": 32,
        "training_documents": 50,
        "learning_rate": 5e-3,
        "batch_size": 4,  # In fewer steps than this gives, a CRF may not get beyond tagging nothing.
    },
}
