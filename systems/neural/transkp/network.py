"""TransKP as a tagger. It trains on gold tags shifted right, and predicts from its own."""

import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

from bench import Keyphrase, Training
from bench.core.system import Diagnostics
from bench.io import files

from ...common.kernels import Dropout
from ...common.words import Token
from .. import tags
from ..batching import Batch, Ints
from ..layers import sinusoids
from ..network import WEIGHTS
from ..vocabulary import WordVocabulary, count_words
from ..word_tagger import WordTagger
from . import glove
from .settings import TransKpSettings
from .transformer import DecoderLayer, EncoderLayer
from .vectors import read_vectors

START = 3
_DECODING = "decoding.json"
_CACHE_BYTES = 2 << 30
_LOSS_WEIGHTS = {tags.OUTSIDE: 0.13, tags.INSIDE: 1.0, tags.BEGIN: 0.78}


class TransKpTagger(WordTagger):
    settings: TransKpSettings
    weights: Tensor
    within_clauses = True
    """False for a model saved by release 0.1.0, which keeps the decoding that it was validated with."""

    def __init__(
        self, settings: TransKpSettings, vocabulary: WordVocabulary, vector_size: int | None = None
    ) -> None:
        super().__init__(settings, vocabulary)
        width, size = settings.width, vector_size or settings.width
        self.words, self.tags = nn.Embedding(len(vocabulary), size), nn.Embedding(START + 1, width)
        for table in (self.words, self.tags):
            nn.init.normal_(table.weight, std=table.embedding_dim**-0.5)
        self.projection = nn.Identity() if size == width else nn.Linear(size, width, bias=False)
        self.dropout = Dropout(settings.dropout)
        self.encoder = nn.ModuleList(EncoderLayer(settings) for _ in range(settings.layers))
        self.decoder = nn.ModuleList(DecoderLayer(settings) for _ in range(settings.layers))
        self.classifier = nn.Linear(width, len(_LOSS_WEIGHTS))
        self.register_buffer(
            "weights", torch.tensor([_LOSS_WEIGHTS[tag] for tag in range(START)]), persistent=False
        )

    @classmethod
    def vector_file(cls, settings: TransKpSettings) -> Path | zipfile.Path | None:
        return settings.vectors

    @classmethod
    def create(cls, settings: TransKpSettings, training: Training) -> tuple[Self, Diagnostics]:
        file = cls.vector_file(settings)
        if file is None:
            return super().create(settings, training)
        own = WordVocabulary.learn(count_words(training.train), settings.words)
        # Room that the training words leave goes to the file's, so that words new in a test have a vector.
        vectors = read_vectors(file, set(own.words), settings.words - len(own))
        vocabulary = WordVocabulary(list(dict.fromkeys([*own.words, *vectors])))
        matrix = torch.from_numpy(np.stack(list(vectors.values())))
        torch.manual_seed(training.seed)
        model = cls(settings, vocabulary, matrix.size(1))
        # Scaled as a whole to the length of the random vectors that they replace.
        scale = matrix.square().sum(1).mean().sqrt().clamp(min=1e-12)
        model.words.weight.data[[vocabulary.ids(word)[0] for word in vectors]] = matrix / scale
        covered = sum(word in vectors for word in own.words) / max(1, len(own.words))
        return model, {"vectors": {"file": file.name, "size": matrix.size(1), "covered": round(covered, 4)}}

    @classmethod
    def restore(cls, settings: TransKpSettings, folder: Path) -> Self:
        with safe_open(folder / WEIGHTS, framework="pt") as stored:
            model = cls(
                settings, WordVocabulary.load(folder), stored.get_slice("words.weight").get_shape()[1]
            )
        decoding = folder / _DECODING
        model.within_clauses = decoding.exists() and files.read_json(decoding)["within_clauses"]
        return model

    def save(self, folder: Path) -> None:
        super().save(folder)
        files.write_json(folder / _DECODING, {"within_clauses": self.within_clauses})

    @property
    def batch_pieces(self) -> int:
        """Decoding takes a step for each word, so a batch has as many rows as its keys and values allow."""
        attentions = 1 + len(self.settings.biases)
        cached_bytes = 2 * 4 * attentions * self.settings.layers * self.settings.width
        return min(8 * super().batch_pieces, _CACHE_BYTES // cached_bytes)

    def gold_tags(self, length: int, spans: Iterable[tags.Span]) -> Ints:
        return tags.bio_tags(length, spans)

    def phrases(
        self, tokens: Sequence[Token], found: Ints, probabilities: NDArray[np.float64]
    ) -> list[Keyphrase]:
        if self.within_clauses:
            found = tags.within_clauses(tokens, found)
        return tags.decode_bio(tokens, found, probabilities)

    def scores_given(self, batch: Batch, known: Tensor) -> Tensor:
        """Return each word's scores, [batch, words, 3], given the `known` tags of the words before it."""
        encoded, hints, visible = self._encode(batch)
        states = self._decoder_input(functional.pad(known[:, :-1], (1, 0), value=START), hints)
        for layer in self.decoder:
            states = layer(states, encoded, visible)
        return self.classifier(states)

    def loss(self, batch: Batch, gold: Tensor) -> Tensor:
        """Return the weighted cross-entropy of section III-F."""
        scores = self.scores_given(batch, gold).float().flatten(0, 1)
        return functional.cross_entropy(scores, gold.masked_fill(~batch.mask, -100).flatten(), self.weights)

    def predict(self, batch: Batch, biases: Sequence[float]) -> list[tuple[Tensor, Tensor]]:
        chosen, probabilities = self._decode(*self._encode(batch), biases)
        return list(zip(chosen.unbind(1), probabilities.unbind(1), strict=True))

    def _encode(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """Return the encoder's states, each decoder step's input about its word, and the attention mask."""
        positions = sinusoids(torch.arange(batch.inputs.size(1), device=self.device), self.settings.width)
        states = self.dropout(
            self.projection(self.words(batch.inputs) * self.words.embedding_dim**0.5) + positions
        )
        visible = batch.mask[:, None, None]
        for layer in self.encoder:
            states = layer(states, visible)
        return states, positions + states if self.settings.aligned else positions[None], visible

    def _decoder_input(self, previous: Tensor, hints: Tensor) -> Tensor:
        return self.dropout(self.tags(previous) * self.settings.width**0.5 + hints)

    def _decode(
        self, encoded: Tensor, hints: Tensor, visible: Tensor, biases: Sequence[float]
    ) -> tuple[Tensor, Tensor]:
        """Decode greedily with cached keys and values, into [batch, biases, words] tags and probabilities."""
        layers = [layer for layer in self.decoder if isinstance(layer, DecoderLayer)]
        memories = [layer.start(encoded, len(biases)) for layer in layers]
        is_keyword = torch.arange(START, device=self.device) != tags.OUTSIDE
        offsets = torch.tensor(biases, device=self.device)[:, None] * is_keyword
        previous = torch.full((len(encoded), len(biases)), START, device=self.device)
        chosen, probabilities = [], []
        for index in range(encoded.size(1)):
            state = self._decoder_input(previous, hints[:, index : index + 1])
            for layer, (source, earlier) in zip(layers, memories, strict=True):
                state = layer.step(state, index, source, earlier, visible)
            probability, previous = (self.classifier(state) + offsets).softmax(-1).max(-1)
            chosen.append(previous)
            probabilities.append(probability)
        return torch.stack(chosen, dim=-1).float(), torch.stack(probabilities, dim=-1)


class GloveTagger(TransKpTagger):
    @classmethod
    def vector_file(cls, settings: TransKpSettings) -> Path | zipfile.Path:
        return settings.vectors or glove.fetch()
