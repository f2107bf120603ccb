"""Adaptive inputs (Baevski and Auli, 2019) tied to an adaptive softmax (Grave et al., 2017)."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..batching import Ints, to_device

DEVIATION = 0.02
_ROW_MULTIPLE = 64
_IGNORED = -100


class AdaptiveEmbedding(nn.Module):
    """Embeddings in bands by frequency. Each rarer band has narrower vectors, projected to full width."""

    def __init__(self, size: int, width: int, cutoffs: Sequence[int], shrink: int) -> None:
        super().__init__()
        self.bands = list(pairwise([0, *sorted({cutoff for cutoff in cutoffs if cutoff < size}), size]))
        widths = [max(1, width // shrink**band) for band in range(len(self.bands))]
        self.tables = nn.ParameterList(
            torch.randn(stop - start, narrow) * DEVIATION
            for (start, stop), narrow in zip(self.bands, widths, strict=True)
        )
        self.projections = nn.ParameterList(
            torch.randn(narrow, width) * narrow**-0.5 for narrow in widths[1:]
        )

    def forward(self, ids: Tensor) -> Tensor:
        # Every band is looked up for every id and masked: picking out a band's ids would wait for the GPU.
        vectors = []
        for (start, stop), table in zip(self.bands, self.tables, strict=True):
            found = functional.embedding((ids - start).clamp(0, stop - start - 1), table)
            vectors.append(found * ((ids >= start) & (ids < stop))[..., None])
        if len(vectors) == 1:
            return vectors[0]
        return vectors[0] + torch.cat(vectors[1:], dim=-1) @ torch.cat(list(self.projections))


class AdaptiveSoftmax(nn.Module):
    """An output layer that predicts a frequent piece or a band, and then the piece within the band."""

    def __init__(self, embedding: AdaptiveEmbedding) -> None:
        super().__init__()
        bands, width = len(embedding.bands), embedding.tables[0].size(1)
        self.clusters = nn.Parameter(torch.randn(bands - 1, width) * DEVIATION)
        self.biases = nn.ParameterList(
            torch.zeros(stop - start + (bands - 1) * (start == 0)) for start, stop in embedding.bands
        )

    def loss(self, embedding: AdaptiveEmbedding, states: Tensor, rows: Ints, targets: Ints) -> Tensor:
        """Return the mean negative log-likelihood of `targets` at `rows` of the [positions, width] states.

        Both stay on the host, where sorting them into bands costs the GPU no wait.
        """
        band = np.searchsorted([stop for _, stop in embedding.bands], targets, side="right")
        head = torch.cat([embedding.tables[0], self.clusters])
        chosen, labels = _select(states, rows, np.where(band == 0, targets, embedding.bands[0][1] + band - 1))
        total = _summed_loss(chosen, head, self.biases[0], labels)
        for index, projection in enumerate(embedding.projections, 1):
            members = band == index
            chosen, labels = _select(states, rows[members], targets[members] - embedding.bands[index][0])
            total = total + _summed_loss(
                chosen @ projection.T, embedding.tables[index], self.biases[index], labels
            )
        return total / max(1, len(targets))


def _select(states: Tensor, rows: Ints, labels: Ints) -> tuple[Tensor, Tensor]:
    # Rounding the number of rows up keeps the matrix shapes few, and so their compiled kernels reusable.
    filler = (0, -len(rows) % _ROW_MULTIPLE)
    chosen = states.index_select(0, to_device(np.pad(rows, filler), states.device))
    return chosen, to_device(np.pad(labels, filler, constant_values=_IGNORED), states.device)


def _summed_loss(states: Tensor, table: Tensor, bias: Tensor, labels: Tensor) -> Tensor:
    logits = functional.linear(states, table, bias)
    # Autocast would copy all the logits to float32. Only the sum needs that precision.
    with torch.autocast(logits.device.type, enabled=False):
        losses = functional.cross_entropy(logits, labels, ignore_index=_IGNORED, reduction="none")
    return losses.float().sum()
