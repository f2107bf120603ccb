"""GPT-2 as a tagger. Its head sees one vector for each word: that of the word's last piece."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from bench import Example, InputError, Training
from bench.core.system import Diagnostics
from bench.io import files
from bench.text.languages import ENGLISH

from ...common import hub
from ...common.kernels import Dropout
from ...common.words import Token
from ..batching import Batch, Encoded, Ints, Window, pad
from ..heads import CrfHead, SoftmaxHead
from ..layers import BiLstm
from ..tagger import LabelledWindow, Tagger
from ..tokenizer import Tokenizer
from . import backbone
from .settings import Gpt2Settings

_BACKBONE = "backbone.json"
_STANDARDISING_DOCUMENTS = 200
_SPARE_POSITIONS = 8
"""For the start marker, and for rounding a batch's length up."""


class Gpt2Tagger(Tagger):
    settings: Gpt2Settings
    mean: Tensor
    deviation: Tensor

    def __init__(self, settings: Gpt2Settings, weights: str | Path, *, pretrained: bool) -> None:
        super().__init__(settings)
        folder = hub.fetch(weights)
        self.identity = hub.identity(weights) if settings.frozen else ""
        self.folder, self.config, self.tokenizer = folder, backbone.load_config(folder), Tokenizer(folder)
        if settings.context > self.config.n_positions - _SPARE_POSITIONS:
            raise InputError(
                f"This GPT-2 allows a context of at most {self.config.n_positions - _SPARE_POSITIONS}."
            )
        size, crf = self.config.n_embd, settings.head == "crf"
        self.gpt2 = None if settings.frozen else backbone.load_model(folder, pretrained=pretrained)
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("deviation", torch.ones(size))
        self.lstm = BiLstm(size, settings.width, 1, settings.dropout) if crf else None
        self.classifier = nn.Sequential(
            Dropout(settings.dropout), nn.Linear(settings.width if crf else size, 2)
        )
        self.head = CrfHead() if crf else SoftmaxHead()

    @classmethod
    def create(cls, settings: Gpt2Settings, training: Training) -> tuple[Self, Diagnostics]:
        torch.manual_seed(training.seed)
        model = cls(settings, settings.weights, pretrained=True).to(training.device)
        model.cache = training.cache
        used = training.train[: settings.training_documents]
        if settings.frozen:
            # A few of GPT-2's dimensions are hundreds of times the rest, which a small head cannot undo.
            sample = [
                model._frozen_words(window.inputs.astype(np.int64))
                for window in model.training_windows(used[:_STANDARDISING_DOCUMENTS])
            ]
            features = torch.from_numpy(np.concatenate(sample)).float()
            model.mean.copy_(features.mean(0))
            model.deviation.copy_(features.std(0, correction=0).clamp(min=1e-3))
        return model, {"training_documents": len(used)}

    @classmethod
    def restore(cls, settings: Gpt2Settings, folder: Path) -> Self:
        if not settings.frozen:
            return cls(settings, folder, pretrained=False)
        # Models of release 0.1.0 did not record which GPT-2 they learnt on.
        learnt_on: str = files.read_json(folder / _BACKBONE) if (folder / _BACKBONE).exists() else ""
        model = cls(settings, learnt_on if "@" in learnt_on else settings.weights, pretrained=False)
        if learnt_on and model.identity != learnt_on:
            raise InputError(
                f"This model learnt on the GPT-2 in {settings.weights}, whose files have changed since. "
                "Put them back, or train the model again."
            )
        return model

    def save(self, folder: Path) -> None:
        """Save the model. A frozen GPT-2 is not copied: its commit, or its folder's hash, is recorded."""
        super().save(folder)
        if self.gpt2 is None:
            files.write_json(folder / _BACKBONE, self.identity)
        else:
            self.config.save_pretrained(folder)
            self.tokenizer.save(folder)

    def pieces(self, tokens: Sequence[Token]) -> tuple[Ints, Ints]:
        return self.tokenizer.pieces(tokens)

    def encode(self, passage: str, language: str = ENGLISH, *, whole: bool) -> Encoded:
        encoded, windows = super().encode(passage, language, whole=whole), []
        for ids, owners, trusted in encoded.windows:
            last = np.diff(owners, append=-1) != 0
            windows.append(Window(np.column_stack([ids, last]), owners[last], trusted))
        return Encoded(encoded.tokens, windows)

    def training_windows(self, examples: Sequence[Example]) -> list[LabelledWindow]:
        return super().training_windows(examples[: self.settings.training_documents])

    def forward(self, batch: Batch) -> Tensor:
        words = self.word_states(batch)
        return self.classifier(words if self.lstm is None else self.lstm(words, batch.mask))

    def word_states(self, batch: Batch) -> Tensor:
        """Return one state for each word, [batch, words, width], because a CRF needs a mask without gaps."""
        if self.gpt2 is None:
            rows = zip(batch.inputs.cpu().numpy(), batch.lengths.tolist(), strict=True)
            features = pad([self._frozen_words(row[:length]) for row, length in rows], self.device)
            return (features.float() - self.mean) / self.deviation
        last = batch.inputs[..., 1].argsort(dim=1, descending=True, stable=True)[:, : batch.mask.size(1)]
        return backbone.states(self.gpt2, batch.inputs[..., 0]).take_along_dim(last[..., None], dim=1)

    def _frozen_words(self, inputs: Ints) -> np.ndarray:
        frozen = backbone.frozen(self.folder, self.identity, self.device, self.settings.mixed_precision)
        return frozen.words(inputs, self.cache)
