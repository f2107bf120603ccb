"""TransKP (Rungta et al., 2020): a transformer encoder-decoder that writes a B, I or O for each word."""

from dataclasses import replace
from typing import TYPE_CHECKING

from bench import InputError, UnavailableError
from bench.core.cost import Cost, Workload
from bench.text.languages import ENGLISH, SPACED_LANGUAGES

from ..base import WordTaggerSystem
from . import glove
from .cost import estimate
from .settings import PROFILES, GloveSettings, TransKpSettings

if TYPE_CHECKING:
    from .network import GloveTagger, TransKpTagger

_GLOVE = "GloVe"


class TransKp(WordTaggerSystem):
    """TransKP: a transformer encoder-decoder over words and B/I/O tags (Rungta et al.)."""

    settings: TransKpSettings = TransKpSettings()
    profiles = PROFILES
    version = 3

    def estimate_cost(self, workload: Workload) -> Cost:
        return estimate(self.settings, workload)

    def network_class(self) -> "type[TransKpTagger]":
        from .network import TransKpTagger

        return TransKpTagger

    def require(self) -> None:
        if self.settings.vectors and not self.settings.vectors.is_file():
            raise InputError(f"There is no file of vectors {self.settings.vectors}.")


class TransKpGlove(TransKp):
    """TransKP with its embeddings started from GloVe 300d, a download of 862 MB."""

    settings: GloveSettings = GloveSettings()
    profiles = PROFILES | {"smoke": {**PROFILES["smoke"], "download": False}}

    def network_class(self) -> "type[GloveTagger]":
        from .network import GloveTagger

        return GloveTagger

    @property
    def languages(self) -> tuple[str, ...] | None:  # type: ignore[override]
        return SPACED_LANGUAGES if self.settings.vectors else (ENGLISH,)

    @property
    def shown_as(self) -> str:
        return "transkp" if self.settings.vectors else self.name

    def estimate_cost(self, workload: Workload) -> Cost:
        return replace(super().estimate_cost(workload), download_bytes={_GLOVE: glove.BYTES})

    def downloads(self) -> list[str]:
        return [_GLOVE] if self.settings.download and self._lacks_vectors else []

    def require(self) -> None:
        super().require()
        if self._lacks_vectors and not self.settings.download:
            raise UnavailableError("GloVe is not downloaded under these settings", glove.REMEDY)
        if self._lacks_vectors:
            glove.fetch()

    @property
    def _lacks_vectors(self) -> bool:
        return not self.settings.vectors and not glove.archive().exists()
