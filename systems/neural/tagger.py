"""The base of every tagging network: from text to windows, and from the network's scores to phrases."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from bench import Example, Keyphrase, Training
from bench.core import progress
from bench.core.system import Diagnostics
from bench.io.cache import Cache
from bench.text.languages import ENGLISH

from ..common.words import Token, split_words
from . import tags
from .batching import NO_WORD, Batch, Encoded, Ints, collate, map_in_batches, slide
from .heads import CrfHead, SoftmaxHead
from .network import Network
from .settings import TaggerSettings


class LabelledWindow(NamedTuple):
    """A window to train on, in narrow types because a large split has a million of them."""

    inputs: NDArray[np.int32]
    gold: NDArray[np.int8]
    """[units]: the tag of each of the network's outputs."""


class Tagger(Network):
    """A tagging network. A subclass writes `create`, `restore`, `pieces` and `forward`, and sets `head`."""

    head: SoftmaxHead | CrfHead
    bias: Tensor
    """The one of `settings.biases` that validation chose."""
    cache: Cache | None = None
    """Set only while it trains, so that the speed of extraction is that of new documents."""

    def __init__(self, settings: TaggerSettings) -> None:
        super().__init__()
        self.settings = settings
        self.register_buffer("bias", torch.tensor(settings.biases[0]))

    @classmethod
    def create(cls, settings: Any, training: Training) -> tuple[Self, Diagnostics]:
        """Return a network that is ready for fine-tuning, and diagnostics of how it was made."""
        raise NotImplementedError

    def pieces(self, tokens: Sequence[Token]) -> tuple[NDArray[Any], Ints]:
        """Return the network's input, [pieces, ...], and the token that each piece belongs to."""
        raise NotImplementedError

    def forward(self, batch: Batch) -> Tensor:
        """Return the scores of each unit's tags, [batch, units, 2]. A unit is a piece or a word."""
        raise NotImplementedError

    def loss(self, batch: Batch, gold: Tensor) -> Tensor:
        return self.head.loss(self(batch), gold, batch.mask)

    def predict(self, batch: Batch, biases: Sequence[float]) -> list[tuple[Tensor, Tensor]]:
        """Return each unit's tag and probability, for each bias. A word takes its units' rounded mean."""
        scores = self(batch)
        return [self.head.decode(scores, batch.mask, bias) for bias in biases]

    def gold_tags(self, length: int, spans: Iterable[tags.Span]) -> Ints:
        return tags.binary_tags(length, spans)

    def phrases(
        self, tokens: Sequence[Token], found: Ints, probabilities: NDArray[np.float64]
    ) -> list[Keyphrase]:
        return tags.decode_runs(tokens, found, probabilities)

    def diagnose(self, texts: Iterable[Encoded]) -> Diagnostics:
        return {}

    def encode(self, passage: str, language: str = ENGLISH, *, whole: bool) -> Encoded:
        tokens = split_words(passage, language)
        # Every token is at least one piece; two more let the last one read see what follows it.
        read = tokens if whole else tokens[: self.settings.context + 2]
        return Encoded(tokens, slide(*self.pieces(read), self.settings.context, whole=whole))

    def training_windows(self, examples: Sequence[Example]) -> list[LabelledWindow]:
        labelled = []
        with progress.activity("preparing the training documents", len(examples)) as advance:
            for example in examples:
                encoded = self.encode(example.document.text, example.language, whole=self.settings.windows)
                spans = tags.gold_spans(encoded.tokens, example.all_gold_keys(), example.language)
                gold = self.gold_tags(len(encoded.tokens), spans)
                for inputs, words, _ in encoded.windows:
                    own = np.where(words == NO_WORD, tags.OUTSIDE, gold[words])
                    labelled.append(LabelledWindow(inputs.astype(np.int32), own.astype(np.int8)))
                advance(1)
        return labelled

    def extract(self, texts: Sequence[Encoded]) -> list[list[Keyphrase]]:
        return self.extract_with(texts, [self.bias.item()])[0]

    @torch.no_grad()
    def extract_with(self, texts: Sequence[Encoded], biases: Sequence[float]) -> list[list[list[Keyphrase]]]:
        """Return each text's phrases, once for each bias."""
        windows = [window for encoded in texts for window in encoded.windows]

        def predict(indices: list[int]) -> NDArray[np.float32]:
            predicted = self.predict(collate([windows[index] for index in indices], self.device), biases)
            return torch.stack([torch.stack(pair, dim=-1) for pair in predicted], dim=2).cpu().numpy()

        in_order = iter(
            map_in_batches(predict, [len(window.inputs) for window in windows], self.batch_pieces)
        )
        phrases: list[list[list[Keyphrase]]] = [[] for _ in biases]
        for encoded in texts:
            sums, counts = np.zeros((encoded.tokens_read, len(biases), 2)), np.zeros(encoded.tokens_read)
            for window in encoded.windows:
                kept = np.flatnonzero(
                    (window.words >= window.trusted.start) & (window.words < window.trusted.stop)
                )
                np.add.at(sums, window.words[kept], next(in_order)[kept])
                np.add.at(counts, window.words[kept], 1)
            means = sums / counts[:, None, None]
            for found, (votes, probabilities) in zip(phrases, means.transpose(1, 2, 0), strict=True):
                found.append(self.phrases(encoded.tokens, np.rint(votes).astype(np.int64), probabilities))
        return phrases
