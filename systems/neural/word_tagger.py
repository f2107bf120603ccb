"""What taggers that learn their own embeddings of lower-cased words have in common."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from bench import Training
from bench.core.system import Diagnostics

from ..common.words import Token
from .batching import Ints
from .settings import TaggerSettings
from .tagger import Tagger
from .vocabulary import WordVocabulary, count_words


class WordTagger(Tagger):
    def __init__(self, settings: TaggerSettings, vocabulary: WordVocabulary) -> None:
        super().__init__(settings)
        self.vocabulary = vocabulary

    @classmethod
    def create(cls, settings: Any, training: Training) -> tuple[Self, Diagnostics]:
        torch.manual_seed(training.seed)
        return cls(settings, WordVocabulary.learn(count_words(training.train), settings.words)), {}

    @classmethod
    def restore(cls, settings: Any, folder: Path) -> Self:
        return cls(settings, WordVocabulary.load(folder))

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.vocabulary.save(folder)

    def pieces(self, tokens: Sequence[Token]) -> tuple[Ints, Ints]:
        ids = [self.vocabulary.ids(token.normal)[0] for token in tokens]
        return np.array(ids, dtype=np.int64), np.arange(len(tokens))
