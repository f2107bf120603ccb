"""TNT-KID's transformer encoder (section 3.1), which pretraining and tagging share."""

import torch
from torch import Tensor, nn

from ...common import pos
from ...common.kernels import Dropout, Linear, attend
from ..layers import sinusoids
from .adaptive import DEVIATION, AdaptiveEmbedding
from .settings import TntKidSettings

EMBEDDING_SCALE = 16


class Attention(nn.Module):
    """Attention as softmax((QKᵀ + QK_posᵀ) / √d) V, in one call on K + K_pos, with no projection."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.content = Linear(width, 3 * width)
        self.position = Linear(width, width)

    def project(self, states: Tensor, positions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return Q, K + K_pos and V for [batch, length, width] states, each [batch, heads, length, d]."""
        query, key, value = self.content(states).chunk(3, dim=-1)
        key = key + self.position(positions)
        query, key, value = (x.unflatten(-1, (self.heads, -1)).transpose(1, 2) for x in (query, key, value))
        return query, key, value

    def forward(self, states: Tensor, positions: Tensor, visible: Tensor | None) -> Tensor:
        """Attend within `visible`, [batch, 1, 1, length], or under the causal mask if that is None."""
        mixed = attend(*self.project(states, positions), visible, causal=visible is None)
        return mixed.transpose(1, 2).flatten(2)

    def diagonal(self, states: Tensor, positions: Tensor, visible: Tensor | None) -> Tensor:
        """Return the attention that each position pays to itself, [batch, heads, length]."""
        query, key, _ = self.project(states, positions)
        scores = query @ key.mT / query.size(-1) ** 0.5
        if visible is None:
            visible = torch.ones_like(scores[0, 0], dtype=torch.bool).tril()
        return scores.masked_fill(~visible, -torch.inf).softmax(-1).diagonal(dim1=-2, dim2=-1)


class Block(nn.Module):
    def __init__(self, settings: TntKidSettings, dropout: float) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(settings.width)
        self.attention = Attention(settings.width, settings.heads)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(settings.width),
            Linear(settings.width, settings.feed_forward),
            nn.GELU(),
            Linear(settings.feed_forward, settings.width),
            Dropout(dropout),
        )

    def forward(self, states: Tensor, positions: Tensor, visible: Tensor | None) -> Tensor:
        states = states + self.attention(self.attention_norm(states), positions, visible)
        return states + self.feed_forward(states)


class Encoder(nn.Module):
    """The transformer. Its inputs are [batch, length, 2]: each piece's id and its part of speech."""

    def __init__(self, settings: TntKidSettings, vocabulary_size: int, dropout: float) -> None:
        super().__init__()
        self.settings = settings
        self.embedding = AdaptiveEmbedding(
            vocabulary_size, settings.width, settings.cutoffs, settings.band_shrink
        )
        self.parts_of_speech = nn.Embedding(len(pos.TAGS) + 1, settings.width) if settings.pos else None
        self.blocks = nn.ModuleList(Block(settings, dropout) for _ in range(settings.layers))
        self.norm = nn.LayerNorm(settings.width)
        for module in self.modules():
            if isinstance(module, nn.Linear | nn.Embedding):
                nn.init.normal_(module.weight, std=DEVIATION)
            if isinstance(module, nn.Linear):
                nn.init.zeros_(module.bias)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        states, positions, visible = self._embed(inputs, lengths)
        for block in self.blocks:
            states = block(states, positions, visible)
        return self.norm(states)

    def attention_diagonal(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Return the last layer's attention diagonals, [batch, heads, length], for Figure 6."""
        states, positions, visible = self._embed(inputs, lengths)
        *lower, last = self.blocks
        for block in lower:
            states = block(states, positions, visible)
        assert isinstance(last, Block)
        return last.attention.diagonal(last.attention_norm(states), positions, visible)

    def _embed(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        states = self.embedding(inputs[..., 0])
        if self.parts_of_speech is not None:
            states = states + self.parts_of_speech(inputs[..., 1])
        index = torch.arange(inputs.size(1), device=inputs.device)
        # Counting down from the fixed context, not from this batch's length, keeps batches from mattering.
        positions = sinusoids(self.settings.context - 1 - index, self.settings.width)
        visible = (index < lengths[:, None])[:, None, None] if self.settings.pretraining == "masked" else None
        return states * EMBEDDING_SCALE, positions, visible
