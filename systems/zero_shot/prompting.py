"""The log-probabilities that a T5 model gives to many continuations of one prompt, in a single pass."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from bench import InputError

from ..common import encoders
from .pieces import Splitter


class PrefixTree:
    """Sequences that share their common beginnings. Each node is one input of the decoder."""

    def __init__(self, prompt: Sequence[int], continuations: Sequence[Sequence[int]]) -> None:
        self.pieces = list(prompt)
        self.parents = list(range(-1, len(prompt) - 1))
        self.steps: list[tuple[int, int, int]] = []
        """For each piece of each continuation: its continuation, the node that predicts it, and its id."""
        children: dict[tuple[int, int], int] = {}
        for number, continuation in enumerate(continuations):
            node = len(prompt) - 1
            for at, piece in enumerate(continuation, 1):
                self.steps.append((number, node, piece))
                if at < len(continuation):  # Nothing is predicted from a last piece, so it needs no node.
                    if (node, piece) not in children:
                        children[node, piece] = len(self.pieces)
                        self.pieces.append(piece)
                        self.parents.append(node)
                    node = children[node, piece]

    def ancestors(self) -> NDArray[np.bool_]:
        """[nodes, nodes]: each node's row marks the node itself and all that come before it."""
        marked = np.eye(len(self.pieces), dtype=np.bool_)
        for node, parent in enumerate(self.parents[1:], 1):
            marked[node] |= marked[parent]
        return marked


class PromptScorer:
    """Scores continuations with T5's own layers, under a mask that transformers' forward pass cannot take."""

    def __init__(self, folder: Path, device: str, *, context: int, mixed_precision: bool) -> None:
        config = encoders.load_config(folder)
        if config.model_type not in ("t5", "mt5"):
            raise InputError(f"promptrank needs a T5 model, not a {config.model_type} one.")
        self.splitter = Splitter(encoders.load_tokenizer(folder), context)
        dtype = encoders.precision(device, mixed=mixed_precision)
        self._model = encoders.load_model(folder, config, kind="AutoModelForSeq2SeqLM", dtype=dtype).to(
            device
        )
        self._device = device
        self.precision = str(dtype).removeprefix("torch.")
        self._encoder_bias = _position_bias(self._model.encoder, context)

    @torch.inference_mode()
    def log_probabilities(
        self, source: Sequence[int], prompt: Sequence[int], continuations: Sequence[Sequence[int]]
    ) -> NDArray[np.float64]:
        """Sum each continuation's log-probabilities, given `source` to encode and `prompt` to decode from.

        As in PromptRank, the decoder's start id takes the place of the prompt's first piece.
        """
        model, config = self._model, self._model.config
        encoded = self._run(model.encoder, source, self._encoder_bias[:, :, : len(source), : len(source)])
        tree = PrefixTree([config.decoder_start_token_id, *prompt[1:]], continuations)
        ancestors = torch.from_numpy(tree.ancestors()).to(self._device)
        depths = ancestors.sum(1) - 1
        bias = _position_bias(model.decoder, int(depths.max()) + 1)[:, :, depths[:, None], depths]
        states = self._run(model.decoder, tree.pieces, bias.masked_fill(~ancestors, -torch.inf), encoded)
        if getattr(config, "scale_decoder_outputs", config.model_type == "t5" and config.tie_word_embeddings):
            states = states * config.d_model**-0.5
        numbers, nodes, pieces = torch.tensor(tree.steps, dtype=torch.long).reshape(-1, 3).T
        found = model.lm_head(states[0]).float().log_softmax(-1)[nodes, pieces]
        return np.bincount(numbers.numpy(), found.cpu().numpy(), len(continuations)).astype(np.float64)

    def _run(self, stack: Any, ids: Sequence[int], bias: Tensor, encoded: Tensor | None = None) -> Tensor:
        # The sums between layers grow large in T5, so they stay in float32 whatever the weights are in.
        states = stack.embed_tokens(torch.tensor([ids], device=self._device)).float()
        bias = bias.contiguous()
        for block in stack.block:
            own = block.layer[0].layer_norm(states)
            states = states + _attend(block.layer[0].SelfAttention, own, own, bias)
            if encoded is not None:
                own = block.layer[1].layer_norm(states)
                states = states + _attend(block.layer[1].EncDecAttention, own, encoded, None)
            states = block.layer[-1](states)
        return stack.final_layer_norm(states)


def _position_bias(stack: Any, length: int) -> Tensor:
    """[1, heads, length, length]: what every layer of the stack adds to its attention scores."""
    return stack.block[0].layer[0].SelfAttention.compute_bias(length, length).detach()


def _attend(layer: Any, states: Tensor, seen: Tensor, bias: Tensor | None) -> Tensor:
    query, key, value = (
        projected.unflatten(-1, (layer.n_heads, -1)).transpose(1, 2)
        for projected in (layer.q(states), layer.k(seen), layer.v(seen))
    )
    return layer.o(scaled_dot_product_attention(query, key, value, bias, scale=1).transpose(1, 2).flatten(2))
