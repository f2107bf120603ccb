"""Counting the work of a network from its sizes, for a run's estimate. This module does not import torch."""

import math
from dataclasses import dataclass

from bench.core.cost import Cost, Size, Work, Workload

from .settings import NeuralSettings, TaggerSettings

TOKENS_PER_WORD, PIECES_PER_WORD = 1.2, 1.4
"""For each word between spaces: tokens with punctuation, and pieces of a subword vocabulary."""
OVERLAP = 1.2
"""How much more is read through overlapping windows, in a mix of short and long documents."""
SECONDS_PER_WORD = 2e-6
"""The time that Python takes to turn text into a network's input or its output into phrases."""
WEIGHT_BYTES = 4
_PREDICTION_PIECES = 8_000
_PATIENCES = 3.5
"""Training that stops early typically lasts this many times its patience."""


@dataclass(frozen=True)
class Shape:
    """The sizes of a network that decide its cost."""

    active: float
    """The parameters that each piece is multiplied by, which leaves out embedding tables."""
    stored: float
    """All the parameters in a saved model."""
    layers: float
    """The layers that one batch passes through in turn."""
    pieces_per_word: float = TOKENS_PER_WORD
    seconds_per_word: float = SECONDS_PER_WORD
    prediction_slowness: float = 1.0
    """How many times longer prediction takes than its products alone would."""

    @property
    def bytes(self) -> int:
        return round(WEIGHT_BYTES * self.stored)

    def predicting(self, text: Size) -> Work:
        pieces = text.words * self.pieces_per_word
        batches = pieces / _PREDICTION_PIECES
        operations = 2 * self.active * pieces * self.prediction_slowness
        return Work(text.words * self.seconds_per_word, operations, batches * self.layers)

    def learning(self, pieces: float, steps: float) -> Work:
        """Count training, in which the backward pass costs twice the forward one."""
        return Work(0, 6 * self.active * pieces, 3 * steps * (self.layers + 2))

    def training(self, settings: NeuralSettings, train: Size, selection: Size, epochs: float) -> Work:
        """Count the preparation, the epochs and the validation after each."""
        epochs = min(epochs, _PATIENCES * (settings.patience or math.inf))
        pieces = train.words * self.pieces_per_word
        share = min(1.0, (settings.epoch_pieces or math.inf) / max(1.0, pieces))
        epoch = self.learning(share * pieces, share * train.documents / settings.batch_size)
        validation = self.predicting(selection.at_most(settings.selection_documents))
        prepared = min(1.0, 2 * epochs * share) * train.words
        return Work(prepared * self.seconds_per_word) + (epoch + validation) * epochs


def lstm_parameters(inputs: int, width: int) -> int:
    """Count the weights of one bidirectional LSTM layer."""
    return 2 * 4 * width * (inputs + width)


def as_read(settings: TaggerSettings, shape: Shape, text: Size) -> Size:
    """Give the amount that a tagger reads of some documents in a benchmark run."""
    if settings.windows:
        return Size(text.documents, round(text.words * OVERLAP))
    return text.at_most(words_each=settings.context / shape.pieces_per_word)


def tagger_cost(settings: TaggerSettings, shape: Shape, workload: Workload) -> Cost:
    settings = settings.for_documents(workload.train.documents)
    test, train, selection = (
        as_read(settings, shape, text) for text in (workload.test, workload.train, workload.selection)
    )
    return Cost(
        shape.predicting(test), shape.training(settings, train, selection, settings.epochs), shape.bytes
    )
