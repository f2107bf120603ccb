"""Post-norm transformer layers (Vaswani et al., 2017) whose decoder can advance one step at a time.

States are [batch, length, width]; `visible` is [batch, 1, 1, length], true for the source's real words.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .settings import TransKpSettings

Memory = Tensor
"""[2, batch, heads, length, width / heads]: the keys and the values that an attention reads."""


class Attention(nn.Module):
    """Multi-head attention, with its residual connection and norm."""

    def __init__(self, settings: TransKpSettings) -> None:
        super().__init__()
        self.heads = settings.heads
        self.query = nn.Linear(settings.width, settings.width)
        self.key_value = nn.Linear(settings.width, 2 * settings.width)
        self.output = nn.Sequential(nn.Linear(settings.width, settings.width), nn.Dropout(settings.dropout))
        self.norm = nn.LayerNorm(settings.width)

    def remember(self, states: Tensor) -> Memory:
        return self.key_value(states).unflatten(-1, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)

    def forward(self, states: Tensor, memory: Memory, visible: Tensor | None, causal: bool = False) -> Tensor:
        query = self.query(states).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        keys, values = memory.unbind()
        mixed = functional.scaled_dot_product_attention(
            query, keys, values, attn_mask=visible, is_causal=causal
        )
        return self.norm(states + self.output(mixed.transpose(1, 2).flatten(2)))


class FeedForward(nn.Module):
    def __init__(self, settings: TransKpSettings) -> None:
        super().__init__()
        self.network = nn.Sequential(
            nn.Linear(settings.width, settings.feed_forward),
            nn.ReLU(),
            nn.Linear(settings.feed_forward, settings.width),
            nn.Dropout(settings.dropout),
        )
        self.norm = nn.LayerNorm(settings.width)

    def forward(self, states: Tensor) -> Tensor:
        return self.norm(states + self.network(states))


class EncoderLayer(nn.Module):
    def __init__(self, settings: TransKpSettings) -> None:
        super().__init__()
        self.attention = Attention(settings)
        self.feed_forward = FeedForward(settings)

    def forward(self, states: Tensor, visible: Tensor) -> Tensor:
        return self.feed_forward(self.attention(states, self.attention.remember(states), visible))


class DecoderLayer(nn.Module):
    def __init__(self, settings: TransKpSettings) -> None:
        super().__init__()
        self.earlier = Attention(settings)
        self.source = Attention(settings)
        self.feed_forward = FeedForward(settings)

    def forward(self, states: Tensor, encoded: Tensor, visible: Tensor) -> Tensor:
        """Run all steps at once, for training."""
        states = self.earlier(states, self.earlier.remember(states), None, causal=True)
        return self.feed_forward(self.source(states, self.source.remember(encoded), visible))

    def start(self, encoded: Tensor) -> tuple[Memory, Memory]:
        """Return the source's keys and values, and room for the decoder's own."""
        source = self.source.remember(encoded).contiguous()
        return source, torch.empty_like(source)

    def step(self, state: Tensor, index: int, source: Memory, earlier: Memory, visible: Tensor) -> Tensor:
        """Run one step of length 1, and add its keys and values to `earlier`."""
        earlier[..., index : index + 1, :] = self.earlier.remember(state)
        state = self.earlier(state, earlier[..., : index + 1, :], None)
        return self.feed_forward(self.source(state, source, visible))
