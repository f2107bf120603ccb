"""Layers that several networks use."""

from collections.abc import Callable
from contextlib import nullcontext

import torch
from torch import Tensor, nn

from ..common.kernels import Dropout


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """Return [positions, width] sines and then cosines, as in Vaswani et al. (2017), section 3.5."""
    angles = positions[:, None] / 10_000 ** (torch.arange(0, width, 2, device=positions.device) / width)
    return torch.cat([angles.sin(), angles.cos()], dim=-1)[:, :width]


def reverser(mask: Tensor) -> Callable[[Tensor], Tensor]:
    """Return a function that reverses each row of a [batch, length, size] tensor within its own length."""
    batch, length = mask.shape
    positions = torch.arange(length, device=mask.device)
    mirror = torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)
    mirror = (mirror + length * torch.arange(batch, device=mask.device)[:, None]).flatten()
    return lambda rows: rows.flatten(0, 1).index_select(0, mirror).view(batch, length, -1)


class BiLstm(nn.Module):
    """A bidirectional LSTM that does not read padding. Its last layer's two directions are summed.

    Each row is reversed within its own length. Packed sequences do the same, but on a CPU they leave the
    fused kernel and are three times slower.
    """

    def __init__(self, inputs: int, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        sizes = [inputs] + [2 * width] * (layers - 1)
        self.rightward = nn.ModuleList(nn.LSTM(size, width, batch_first=True) for size in sizes)
        self.leftward = nn.ModuleList(nn.LSTM(size, width, batch_first=True) for size in sizes)
        self.dropout = Dropout(dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """Turn [batch, length, inputs] states with a [batch, length] mask into [batch, length, width]."""
        reverse = reverser(mask)
        # Autocast may hand cuDNN float16, whose small gradients vanish without loss scaling.
        with torch.autocast("cuda", enabled=False) if states.is_cuda else nullcontext():
            directions = [states.float()]
            for rightward, leftward in zip(self.rightward, self.leftward, strict=True):
                states = self.dropout(torch.cat(directions, dim=-1))
                directions = [rightward(states)[0], reverse(leftward(reverse(states))[0])]
        return directions[0] + directions[1]
