"""Reading one layer's attention, and its output, from a pretrained model."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from bench import InputError

from ..common import encoders
from .pieces import Pieces, Splitter

Floats = NDArray[np.float32]

_STEP = 16


class Window(NamedTuple):
    """What a layer makes of one window of a text."""

    pieces: slice
    """Which of the text's pieces the window holds."""
    own: slice
    """Where those lie in the arrays below, which also cover the model's special pieces."""
    attention: Floats
    """[heads, pieces, pieces]: each row is one piece's attention, and sums to one."""
    states: Floats
    """[pieces, width]: the layer's output."""


class AttentionReader:
    """Runs a model up to one of its layers, counted from 1. With no layer, it runs the whole model."""

    def __init__(
        self, folder: Path, device: str, *, layer: int | None, context: int, mixed_precision: bool
    ) -> None:
        config, tokenizer = encoders.load_encoder_config(folder), encoders.load_tokenizer(folder)
        if layer and layer > config.num_hidden_layers:
            raise InputError(f"There is no layer {layer}: the model has {config.num_hidden_layers}.")
        config.num_hidden_layers = layer or config.num_hidden_layers
        config.use_cache = False
        self.heads: int = config.num_attention_heads
        self._context = min(context, encoders.context_of(config, tokenizer))
        self.splitter = Splitter(tokenizer, self._context)
        dtype = encoders.precision(device, mixed=mixed_precision)
        self.precision = str(dtype).removeprefix("torch.")
        self._model = encoders.load_model(folder, config, dtype=dtype, attention="eager").to(device)

    def read(self, pieces: Pieces) -> Iterator[Window]:
        """Read a text in equal windows. Each is run alone, so no result depends on other texts."""
        skipped = len(self.splitter.before)
        for window in pieces.windows(self.splitter.room):
            own = slice(skipped, skipped + window.stop - window.start)
            yield Window(window, own, *self._run(self.splitter.wrap(pieces.ids[window])))

    @torch.inference_mode()
    def _run(self, ids: list[int]) -> tuple[Floats, Floats]:
        # oneDNN compiles its kernels anew for each length, which takes longer than a little padding does.
        size, padding = len(ids), min(-len(ids) % _STEP, self._context - len(ids))
        rows = torch.tensor([ids + [0] * padding, [1] * size + [0] * padding], device=self._model.device)
        output = self._model(rows[:1], attention_mask=rows[1:], output_attentions=True)
        attention, states = output.attentions[-1][0, :, :size, :size], output.last_hidden_state[0, :size]
        return attention.float().cpu().numpy(), states.float().cpu().numpy()
