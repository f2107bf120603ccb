"""GPT-2 (Radford et al., 2019) as a tagger: the two pretrained baselines in TNT-KID's paper."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bench.core.cost import Cost, Workload
from bench.text.languages import ENGLISH

from ...common import hub
from ..base import TaggerSystem
from ..settings import with_crf
from .cost import estimate
from .settings import PROFILES, Gpt2Settings

if TYPE_CHECKING:
    from .network import Gpt2Tagger


class Gpt2(TaggerSystem):
    """GPT-2 with a linear tagging head."""

    settings: Gpt2Settings = Gpt2Settings()
    profiles = PROFILES
    languages = (ENGLISH,)
    version = 3

    def estimate_cost(self, workload: Workload) -> Cost:
        return estimate(self.settings, workload)

    def network_class(self) -> "type[Gpt2Tagger]":
        from .network import Gpt2Tagger

        return Gpt2Tagger

    def downloads(self) -> list[str]:
        return hub.to_download(self.settings.weights)

    def revisions(self) -> dict[str, str]:
        return hub.revisions(self.settings.weights)

    def require(self) -> None:
        hub.fetch(self.settings.weights)

    def saved_settings(self) -> dict[str, Any]:
        """Keep the path of a frozen GPT-2's folder, which is not copied, relative to home where it can be."""
        weights = self.settings.weights
        if not self.settings.frozen or isinstance(weights, str):
            return super().saved_settings()
        with suppress(ValueError):
            weights = "~" / weights.relative_to(Path.home())
        return super().saved_settings() | {"weights": weights.as_posix()}


class Gpt2BiLstmCrf(Gpt2):
    """GPT-2 with one BiLSTM layer and a CRF (Sahrawat et al.)."""

    settings = Gpt2Settings(head="crf")
    profiles = with_crf(PROFILES)
