"""SAMRank (Kang and Shin, 2023)."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt, model_validator

from bench import Document, InputError
from bench.core.system import Diagnostics

from ..common import hub
from ..common.candidates import Candidates, Span, noun_phrases
from ..common.words import character_spans
from .base import BERT, GPT2, MINILM, ZeroShotRanker, ZeroShotSettings
from .pieces import Pieces, sums

if TYPE_CHECKING:
    from .attention import AttentionReader

HEADS = {BERT: (3, 11), GPT2: (11, 1), MINILM: (6, 11)}
"""The layer and the head that did best on Inspec's validation split (benchmarks/zero_shot_tuning.py)."""
_LONGEST = 5


class SamRankSettings(ZeroShotSettings):
    weights: hub.Pretrained = BERT
    layer: PositiveInt | None = None
    """The layer, counted from 1. Only the models in `HEADS` have a default."""
    head: PositiveInt | None = None
    """The head in that layer, counted from 1."""
    context: int = Field(default=1024, ge=16)
    """The most pieces in a window, where the model can read so many."""
    mixed_precision: bool = True
    """Whether to compute in bfloat16 where the device has it natively."""

    @model_validator(mode="after")
    def _check_head(self) -> Self:
        if (self.layer is None) != (self.head is None):
            raise ValueError("layer and head have to be set together")
        if self.layer is None and hub.name_of(self.weights) not in HEADS:
            raise ValueError(f"no attention head has been chosen for {self.weights}, so set layer and head")
        return self

    @property
    def layer_and_head(self) -> tuple[int, int]:
        return (self.layer, self.head) if self.layer and self.head else HEADS[hub.name_of(self.weights)]


class SamRank(ZeroShotRanker["AttentionReader"]):
    """Noun phrases, ranked by what they get from one attention head of BERT or GPT-2 (Kang and Shin)."""

    settings: SamRankSettings = SamRankSettings(candidates="noun-phrases")
    profiles = {"paper": {}, "cpu": {}, "smoke": {"weights": MINILM}}
    passes = 0.3
    version = 1

    def load_model(self, folder: Path) -> "AttentionReader":
        from .attention import AttentionReader

        settings = self.settings
        layer, head = settings.layer_and_head
        reader = AttentionReader(
            folder,
            self.device,
            layer=layer,
            context=settings.context,
            mixed_precision=settings.mixed_precision,
        )
        if head > reader.heads:
            raise InputError(f"There is no head {head}: each of the model's layers has {reader.heads}.")
        return reader

    def candidates(self, doc: Document) -> Candidates:
        if self.settings.candidates == "noun-phrases":
            return noun_phrases(doc.text, _LONGEST)
        return super().candidates(doc)

    def weigh(self, candidates: Candidates) -> list[float]:
        if not candidates:
            return []
        pieces, head = self.model.splitter.split(candidates.passage), self.settings.layer_and_head[1]
        scores = np.zeros(len(pieces.ids))
        for window in self.model.read(pieces):
            scores[window.pieces] = piece_scores(window.attention[head - 1])[window.own]
        return Occurrences(candidates, pieces, self.model.splitter.room).scores(scores).tolist()

    def diagnose(self, docs: Sequence[Document]) -> Diagnostics:
        layer, head = self.settings.layer_and_head
        return {"layer": layer, "head": head, "precision": self.model.precision}


def piece_scores(attention: NDArray[Any]) -> NDArray[Any]:
    """Add each piece's global score and its proportional score, from one head's [pieces, pieces] map."""
    received = attention.sum(0)
    # Much attention comes to rest on BERT's last piece, or on the first where a model reads left to right.
    received[-1 if attention[0, 1:].any() else 0] = 0
    scaled = attention * received
    return received + (scaled / (scaled.sum(0) + 1e-10)).sum(1)


class Occurrences:
    """The pieces whose scores count for each candidate."""

    def __init__(self, candidates: Candidates, pieces: Pieces, room: int) -> None:
        found = _occurrences(candidates)
        places = character_spans(candidates.passage, candidates.tokens)
        spans = [(places[start][0], places[stop - 1][1]) for _, (start, stop) in found]
        self._starts, self._stops = pieces.covering(spans)
        self._numbers, self._count = [number for number, _ in found], len(candidates)
        # A phrase adds up its occurrences. A single word takes their mean in each window.
        windows = np.searchsorted([window.stop for window in pieces.windows(room)], self._starts, "right")
        groups = list(zip(self._numbers, windows.tolist(), strict=True))
        sizes = Counter(groups)
        self._shares = np.array(
            [
                1 / sizes[group] if stop - start == 1 else 1
                for group, (_, (start, stop)) in zip(groups, found, strict=True)
            ]
        )

    def scores(self, of_pieces: NDArray[Any]) -> NDArray[Any]:
        """Score each candidate, given the score of each piece of the text."""
        own = self._shares * sums(of_pieces, self._starts, self._stops)
        return np.bincount(self._numbers, own, self._count)


def _occurrences(candidates: Candidates) -> list[tuple[int, Span]]:
    """Find every occurrence of each longer candidate, and those of single words that are outside them."""
    keys = tuple(token.key for token in candidates.tokens)
    numbers = {keys[slice(*spans[0])]: number for number, spans in enumerate(candidates.by_key.values())}
    lengths: dict[str, set[int]] = defaultdict(set)
    for words in numbers:
        lengths[words[0]].add(len(words))
    found, covered = [], 0
    for start, key in enumerate(keys):
        for length in sorted(lengths.get(key, ()), reverse=True):
            number, stop = numbers.get(keys[start : start + length]), start + length
            if number is not None and stop <= len(keys) and (length > 1 or start >= covered):
                found.append((number, (start, stop)))
                covered = max(covered, stop)
    return found
