"""Post-norm transformer layers (Vaswani et al., 2017) whose decoder can advance one step at a time.

States are [batch, length, width]; `visible` is [batch, 1, 1, length], true for the source's real words.
"""

from torch import Tensor, nn

from ...common.kernels import Dropout, attend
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
        self.output = nn.Sequential(nn.Linear(settings.width, settings.width), Dropout(settings.dropout))
        self.norm = nn.LayerNorm(settings.width)

    def remember(self, states: Tensor) -> Memory:
        return self.key_value(states).unflatten(-1, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)

    def forward(self, states: Tensor, memory: Memory, visible: Tensor | None, causal: bool = False) -> Tensor:
        query = self.query(states).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        keys, values = memory.unbind()
        mixed = attend(query, keys, values, visible, causal=causal)
        return self.norm(states + self.output(mixed.transpose(1, 2).flatten(2)))


class FeedForward(nn.Module):
    def __init__(self, settings: TransKpSettings) -> None:
        super().__init__()
        self.network = nn.Sequential(
            nn.Linear(settings.width, settings.feed_forward),
            nn.ReLU(),
            nn.Linear(settings.feed_forward, settings.width),
            Dropout(settings.dropout),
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

    def start(self, encoded: Tensor, decodings: int) -> tuple[Memory, Memory]:
        """Return the source's keys and values, and room for those of several decodings of each row."""
        source = self.source.remember(encoded).contiguous()
        return source, source.new_empty(2, len(encoded) * decodings, *source.shape[2:])

    def step(self, state: Tensor, index: int, source: Memory, earlier: Memory, visible: Tensor) -> Tensor:
        """Run one step on a [batch, decodings, width] state, and add its keys and values to `earlier`."""
        rows = state.flatten(0, 1)[:, None]
        earlier[..., index : index + 1, :] = self.earlier.remember(rows)
        state = self.earlier(rows, earlier[..., : index + 1, :], None).view_as(state)
        return self.feed_forward(self.source(state, source, visible))
