"""TNT-KID (Martinc, Škrlj and Pollak): a transformer tagger pretrained on its domain, and its ablations."""

from typing import TYPE_CHECKING

from bench import LearnsFrom, Training
from bench.core.cost import Cost, Workload
from bench.text.languages import ENGLISH, SPACED_LANGUAGES

from ..base import TaggerSystem
from ..settings import with_crf
from .cost import estimate
from .settings import PROFILES, TntKidSettings

if TYPE_CHECKING:
    from .network import TntKidTagger


class TntKid(TaggerSystem):
    """TNT-KID: a pretrained causal transformer on pieces, with a BiLSTM (Martinc et al.)."""

    settings: TntKidSettings = TntKidSettings()
    profiles = PROFILES
    version = 3

    def estimate_cost(self, workload: Workload) -> Cost:
        return estimate(self.settings, workload)

    def network_class(self) -> "type[TntKidTagger]":
        from .network import TntKidTagger

        return TntKidTagger

    @property
    def languages(self) -> tuple[str, ...] | None:  # type: ignore[override]
        return (ENGLISH,) if self.settings.pos else SPACED_LANGUAGES

    @property
    def learns_from(self) -> LearnsFrom:
        if self.settings.pretraining == "none":
            return LearnsFrom()
        return LearnsFrom(domain="text", large_domain=self.settings.lm_large_split)

    def pretrain(self, training: Training) -> None:
        from .pretraining import pretrained

        if training.domain and self.settings.pretraining != "none":
            pretrained(self.settings, training)


class _Ablation(TntKid):
    groups = ("neural", "ablation")


class NoLm(_Ablation):
    """TNT-KID on words, with no pretraining and no BiLSTM."""

    settings = TntKidSettings(pretraining="none", vocabulary="words", head="linear")


class Lm(_Ablation):
    """TNT-KID on words, with no BiLSTM."""

    settings = TntKidSettings(vocabulary="words", head="linear")


class MaskedLm(_Ablation):
    """TNT-KID on words, pretrained as a masked language model, with no BiLSTM."""

    settings = TntKidSettings(pretraining="masked", vocabulary="words", head="linear")


class LmBpe(_Ablation):
    """TNT-KID with no BiLSTM."""

    settings = TntKidSettings(head="linear")


class LmPos(_Ablation):
    """TNT-KID on words and their parts of speech, with no BiLSTM."""

    settings = TntKidSettings(vocabulary="words", pos=True, head="linear")


class LmRnn(_Ablation):
    """TNT-KID on words."""

    settings = TntKidSettings(vocabulary="words")


class LmBpeCrf(_Ablation):
    """TNT-KID with one BiLSTM layer and a CRF."""

    settings = TntKidSettings(head="crf")
    profiles = with_crf(PROFILES)
