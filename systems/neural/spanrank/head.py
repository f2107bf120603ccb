"""From an encoder's states to the scores of spans, and from those to the scores of phrases."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ...common.kernels import Dropout, Linear
from . import lexicon, spans
from .settings import SpanRankSettings


class SpanBatch(NamedTuple):
    """The spans of a batch, each with its window, its first and last pieces there, and its features."""

    row: Tensor
    first: Tensor
    last: Tensor
    words: Tensor
    features: Tensor


class SpanHead(nn.Module):
    """A hidden layer that scores each span.

    It reads the span's first, last and mean vectors, its number of words and its features, as well as the
    mean vector of its window and the span's cosine with that.
    """

    def __init__(self, size: int, settings: SpanRankSettings) -> None:
        super().__init__()
        self.dropout = Dropout(settings.dropout)
        self.project = Linear(size, 3 * settings.width)
        self.words = nn.Embedding(settings.words + 1, settings.width)
        self.features = nn.Linear(spans.FEATURES + lexicon.FEATURES, settings.width)
        self.subject, self.likeness = nn.Linear(size, settings.width), nn.Linear(1, settings.width)
        self.output = nn.Linear(settings.width, 2)
        nn.init.normal_(self.words.weight, std=0.2)
        nn.init.constant_(self.output.bias, -2.0)  # About one phrase in fifty is gold.

    def forward(self, states: Tensor, mask: Tensor, batch: SpanBatch) -> Tensor:
        """Turn [windows, pieces, size] states into the [spans, 2] scores that `pool` takes."""
        row, first, last = batch.row, batch.first, batch.last

        def at(vectors: Tensor, pieces: Tensor) -> Tensor:
            return vectors.flatten(0, 1).index_select(0, row * states.size(1) + pieces)

        def mean(vectors: Tensor) -> Tensor:
            sums = vectors.cumsum(1)
            return (at(sums, last) - at(sums, first - 1)) / (last - first + 1)[:, None]

        # Each piece is projected once, however many spans it is in.
        starts, ends, insides = self.project(self.dropout(states)).float().chunk(3, dim=-1)
        with torch.autocast(states.device.type, enabled=False):
            states = states.float()
            subject = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
            likeness = nn.functional.cosine_similarity(mean(states), subject.index_select(0, row))
            hidden = at(starts, first) + at(ends, last) + mean(insides) + self.words(batch.words)
            hidden = hidden + self.features(batch.features) + self.subject(subject).index_select(0, row)
            hidden = hidden + self.likeness(3 * likeness[:, None] - 1.2)
            return self.output(nn.functional.gelu(hidden))


def pool(scores: Tensor, phrase: Tensor, phrases: int) -> Tensor:
    """Pool [spans, 2] scores into phrases' logits: the best first score plus the mean of the second."""
    best, mean = (
        scores.new_zeros(phrases).scatter_reduce(0, phrase, column, how, include_self=False)
        for column, how in zip(scores.T, ("amax", "mean"), strict=True)
    )
    return best + mean
