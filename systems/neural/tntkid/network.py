"""TNT-KID as a tagger: the encoder under one of Table 3's three heads."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor, nn

from bench import Training
from bench.core.system import Diagnostics
from bench.io import files

from ...common.kernels import Dropout
from ...common.words import Token
from ..batching import Batch, Encoded, Ints, collate, map_in_batches
from ..heads import CrfHead, SoftmaxHead
from ..layers import BiLstm
from ..tagger import Tagger
from ..vocabulary import VOCABULARIES, Vocabulary, count_words
from . import pretraining
from .encoder import Encoder
from .inputs import marked_words, word_pieces
from .settings import TntKidSettings


class TntKidTagger(Tagger):
    settings: TntKidSettings

    def __init__(self, settings: TntKidSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings)
        width, crf = settings.width, settings.head == "crf"
        self.vocabulary = vocabulary
        self.encoder = Encoder(settings, len(vocabulary), settings.dropout)
        self.lstm = (
            None if settings.head == "linear" else BiLstm(width, width, 1 if crf else 2, settings.dropout)
        )
        activation = [] if crf else [nn.ReLU(), Dropout(settings.dropout)]
        self.classifier = nn.Sequential(*activation, nn.Linear(width, 2))
        self.head = CrfHead() if crf else SoftmaxHead()

    @classmethod
    def create(cls, settings: TntKidSettings, training: Training) -> tuple[Self, Diagnostics]:
        if settings.pretraining == "none":
            counts = count_words(training.train)
            torch.manual_seed(training.seed)
            return cls(
                settings, VOCABULARIES[settings.vocabulary].learn(counts, settings.vocabulary_size)
            ), {}
        folder = pretraining.pretrained(settings, training)
        torch.manual_seed(training.seed)
        model = cls.restore(settings, folder)
        model.encoder.load_state_dict(load_file(folder / pretraining.ENCODER))
        return model, {"pretraining": files.read_json(folder / pretraining.HISTORY)}

    @classmethod
    def restore(cls, settings: TntKidSettings, folder: Path) -> Self:
        return cls(settings, VOCABULARIES[settings.vocabulary].load(folder))

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.vocabulary.save(folder)

    def pieces(self, tokens: Sequence[Token]) -> tuple[Ints, Ints]:
        words, parts, owners = marked_words(tokens, tagged=self.settings.pos)
        ids, sizes = word_pieces(words, self.vocabulary)
        return np.column_stack([ids, np.repeat(parts, sizes)]), np.repeat(owners, sizes)

    def forward(self, batch: Batch) -> Tensor:
        states = self.encoder(batch.inputs, batch.lengths)
        if self.lstm is not None:
            states = states + self.lstm(states, batch.mask)
        return self.classifier(states)

    @torch.no_grad()
    def diagnose(self, texts: Iterable[Encoded]) -> Diagnostics:
        """Average each head's attention of a position to itself over the documents, for Figure 6."""
        windows = [window for encoded in texts for window in encoded.windows]

        def diagonals(indices: list[int]) -> NDArray[np.float32]:
            batch = collate([windows[index] for index in indices], self.device)
            return self.encoder.attention_diagonal(batch.inputs, batch.lengths).cpu().numpy()

        lengths = [len(window.inputs) for window in windows]
        sums = np.zeros((self.settings.heads, self.settings.context))
        counts = np.zeros(self.settings.context, dtype=np.int64)
        for length, diagonal in zip(
            lengths, map_in_batches(diagonals, lengths, self.batch_pieces), strict=True
        ):
            sums[:, :length] += diagonal[:, :length]
            counts[:length] += 1
        reached = counts > 0
        return {
            "attention": {
                "diagonal": (sums[:, reached] / counts[reached]).round(5).tolist(),
                "documents": counts[reached].tolist(),
                "causal": self.settings.pretraining != "masked",
            }
        }
