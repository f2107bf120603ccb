"""GPT-2 (Radford et al., 2019) as a tagger: the two pretrained baselines in TNT-KID's paper."""

from typing import Any, Literal

from pydantic import PositiveInt

from bench.text.languages import ENGLISH

from ...common import hub
from ..base import BUDGETS, TaggerSettings, TaggerSystem, with_crf


class Gpt2Settings(TaggerSettings):
    weights: hub.Pretrained = "openai-community/gpt2"
    head: Literal["linear", "crf"] = "linear"
    width: PositiveInt = 768
    """Of the BiLSTM below the CRF."""
    frozen: bool = False
    """Whether only the head learns, on features that are computed once for all epochs and folds."""
    training_documents: PositiveInt | None = None
    """The most documents to learn from. When GPT-2 is frozen, their features are most of the cost."""


_FROZEN: dict[str, Any] = {"frozen": True, "decay_steps": None, "gradient_norm": 1.0}
_PROFILES: dict[str, dict[str, Any]] = {
    "paper": {},
    "cpu": {**BUDGETS["cpu"], **_FROZEN, "width": 128, "training_documents": 1_500, "learning_rate": 1e-3},
    "smoke": {**BUDGETS["smoke"], **_FROZEN, "width": 32, "training_documents": 50, "learning_rate": 5e-3},
}


class Gpt2(TaggerSystem):
    """GPT-2 with a linear tagging head."""

    settings: Gpt2Settings = Gpt2Settings()
    profiles = _PROFILES
    network = "bench.systems.neural.gpt2.network:Gpt2Tagger"
    languages = (ENGLISH,)
    version = 1

    def downloads(self) -> list[str]:
        return hub.to_download(self.settings.weights)

    def require(self) -> None:
        hub.fetch(self.settings.weights)


class Gpt2BiLstmCrf(Gpt2):
    """GPT-2 with one BiLSTM layer and a CRF (Sahrawat et al.)."""

    settings = Gpt2Settings(head="crf")
    profiles = with_crf(_PROFILES)
