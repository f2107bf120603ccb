"""PromptRank (Kong et al., 2023)."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat

from bench import Document
from bench.core.system import Diagnostics

from ..common import hub
from ..common.candidates import Candidates
from .base import T5_BASE, T5_SMALL, ZeroShotRanker, ZeroShotSettings

if TYPE_CHECKING:
    from .prompting import PromptScorer

_WORDS = 512
"""The paper cuts a text after this many words, and its position penalty is made for such a text."""
_PIECES_IN_A_PHRASE = 64


class PromptRankSettings(ZeroShotSettings):
    weights: hub.Pretrained = T5_BASE
    encoder_prompt: str = "Book:"
    """What comes before the text, which follows in quotation marks."""
    decoder_prompt: str = Field(default="This book mainly talks about", pattern=r"\S")
    """What comes before a candidate."""
    ending: str = "."
    """What follows a candidate and is scored with it. With none, the score is the paper's equation."""
    length_factor: NonNegativeFloat = 0.6
    """The power of a candidate's number of pieces that divides its log-probability (the paper's alpha)."""
    position_factor: NonNegativeFloat = 1.2e8
    """The higher it is, the less a candidate's position matters (the paper's gamma)."""
    context: int = Field(default=512, ge=16, le=4096)
    """The most pieces that the encoder reads at once."""
    mixed_precision: bool = True
    """Whether to compute in bfloat16 where the device has it natively."""


class PromptRank(ZeroShotRanker["PromptScorer"]):
    """Noun phrases, ranked by how likely T5 is to say that the text talks about them (Kong et al.)."""

    settings: PromptRankSettings = PromptRankSettings(candidates="noun-phrases")
    profiles = {"paper": {}, "cpu": {}, "smoke": {"weights": T5_SMALL}}
    passes = 0.5
    words_read = _WORDS
    version = 1

    def load_model(self, folder: Path) -> "PromptScorer":
        from .prompting import PromptScorer

        settings = self.settings
        return PromptScorer(
            folder, self.device, context=settings.context, mixed_precision=settings.mixed_precision
        )

    def candidates(self, doc: Document) -> Candidates:
        return super().candidates(Document(body=_first_words(doc.text)) if self.benchmarking else doc)

    def weigh(self, candidates: Candidates) -> list[float]:
        if not candidates:
            return []
        splitter = self.model.splitter
        spellings = [phrase.lower() + self.settings.ending for phrase in candidates.phrases]
        prompt, *phrases = splitter.ids([self.settings.decoder_prompt, *spellings])
        phrases = [ids[:_PIECES_IN_A_PHRASE] for ids in phrases]
        # A candidate's probability is its mean over the windows, taking it as zero where it does not occur.
        totals = np.full(len(phrases), -np.inf)
        windows = list(self._windows(candidates))
        for source, present in windows:
            found = self.model.log_probabilities(source, prompt, [phrases[at] for at in present])
            totals[present] = np.logaddexp(totals[present], found - np.log(len(windows)))
        lengths = np.array([len(ids) for ids in phrases])
        scores = (
            totals / lengths.clip(1) ** self.settings.length_factor * self._position_penalties(candidates)
        )
        return np.where(lengths > 0, scores, -np.inf).tolist()

    def characters_read(self, doc: Document) -> int:
        if not self.benchmarking:
            return len(doc.text)
        passage = _first_words(doc.text)
        read = self.model.splitter.characters_in_window(self._quoted(passage)) - self._opening
        return min(max(read, 0), len(passage))

    def diagnose(self, docs: Sequence[Document]) -> Diagnostics:
        return {"precision": self.model.precision}

    @property
    def _opening(self) -> int:
        """The number of characters that the encoder is given before the text."""
        return len(self.settings.encoder_prompt) + 1

    def _quoted(self, passage: str) -> str:
        return f'{self.settings.encoder_prompt}"{passage}"'

    def _windows(self, candidates: Candidates) -> Iterator[tuple[list[int], list[int]]]:
        """Yield each input of the encoder, with the numbers of the candidates to score on it."""
        splitter = self.model.splitter
        whole = splitter.split(self._quoted(candidates.passage)).ids
        if self.benchmarking or len(whole) <= splitter.room:
            yield splitter.wrap(whole[: splitter.room]), list(range(len(candidates)))
            return
        before, after = splitter.ids([f'{self.settings.encoder_prompt}"', '"'])
        pieces = splitter.split(candidates.passage)
        windows = pieces.windows(max(1, splitter.room - len(before) - len(after)))
        edges = [pieces.characters[window.start, 0] for window in windows[1:]]
        present: list[set[int]] = [set() for _ in windows]
        for number, spans in enumerate(candidates.characters):
            for start, _ in spans:
                present[bisect_right(edges, start)].add(number)
        for window, numbers in zip(windows, present, strict=True):
            if numbers:
                source = [*before, *pieces.ids[window], *after]
                yield splitter.wrap(source[: splitter.room]), sorted(numbers)

    def _position_penalties(self, candidates: Candidates) -> NDArray[np.float64]:
        words = len(candidates.passage.split())
        firsts = np.array([spans[0][0] for spans in candidates.by_key.values()])
        # Without the limit, the second term would vanish in a long text, and position alone would decide.
        return firsts / words + self.settings.position_factor / min(words, _WORDS) ** 3


def _first_words(passage: str) -> str:
    further = next(islice(re.finditer(r"\S+", passage), _WORDS, None), None)
    return passage[: further.start()].rstrip() if further else passage
