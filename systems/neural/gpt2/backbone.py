"""Loading GPT-2 through transformers, and caching its features when it is frozen."""

import io
import zipfile
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import GPT2Config, GPT2Model

from bench import InputError, text
from bench.io import files
from bench.io.cache import Cache

from ...common import encoders
from ...common.kernels import PackedLinear, has_bfloat16
from ..batching import Ints, pad

_PRODUCTS = ("attn.c_attn", "attn.c_proj", "mlp.c_fc", "mlp.c_proj")
_UNREADABLE = (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile)


def load_config(folder: Path) -> Any:
    if (
        not (folder / "config.json").is_file()
        or files.read_json(folder / "config.json").get("model_type") != "gpt2"
    ):
        raise InputError(f"{folder} does not hold a GPT-2 model: that takes a config.json which says so.")
    config = GPT2Config.from_pretrained(folder)
    # The same function as GPT-2's own GELU, in one kernel.
    config.activation_function = {"gelu_new": "gelu_pytorch_tanh"}.get(
        config.activation_function, config.activation_function
    )
    config.use_cache = False
    return config


def load_model(folder: Path, *, pretrained: bool = True) -> Any:
    config = load_config(folder)
    return encoders.load_model(folder, config) if pretrained else GPT2Model(config)


def states(model: Any, ids: Tensor) -> Tensor:
    """Return the [batch, pieces, width] states. Padding is on the right, where the causal mask hides it."""
    # GPT-2's first position only soaks up attention, so a start marker takes it.
    marked = nn.functional.pad(ids, (1, 0), value=model.config.bos_token_id)
    return model(input_ids=marked, attention_mask=torch.ones_like(marked)).last_hidden_state[:, 1:]


class Frozen:
    """A frozen GPT-2. Each window is computed alone, so that its features do not depend on a batch."""

    def __init__(self, folder: Path, identity: str, device: torch.device, mixed: bool) -> None:
        self._folder, self._identity, self._device = folder, identity, device
        self._mixed = mixed and has_bfloat16(device)

    def words(self, inputs: Ints, store: Cache | None) -> NDArray[np.float16]:
        """Return [words, width] features. A row of `inputs` has a piece's id and whether it ends a word."""
        if store is None:
            return self._compute(inputs)
        key = [self._identity, text.VERSION, self._device.type, self._mixed, inputs.tobytes().hex()]
        path = store.path("gpt2-features", key).with_suffix(".npz")
        # A zip archive has a checksum, so a damaged file is computed again just as a missing one is.
        with suppress(*_UNREADABLE), zipfile.ZipFile(path) as archive:
            return np.load(io.BytesIO(archive.read("words.npy")))
        words = self._compute(inputs)
        with files.atomic(path) as draft:
            np.savez(draft, words=words)
        return words

    @torch.no_grad()
    def _compute(self, inputs: Ints) -> NDArray[np.float16]:
        with torch.autocast(self._device.type, dtype=torch.bfloat16, enabled=self._mixed):
            found = states(self._model, pad([inputs[:, 0]], self._device))[0]
        return found.float().cpu().numpy()[np.flatnonzero(inputs[:, 1])].astype(np.float16)

    @cached_property
    def _model(self) -> Any:
        # Loading draws random numbers, and happens only if a window is not in the store.
        with torch.random.fork_rng(devices=[]):
            model = load_model(self._folder).to(self._device).eval()
        encoders.use_fast_attention(model)
        for block in model.h if self._mixed else ():
            block.attn.to(torch.bfloat16)
            block.mlp.to(torch.bfloat16)
            for name in _PRODUCTS if self._device.type == "cpu" else ():
                layer = block.get_submodule(name)
                block.set_submodule(name, PackedLinear(layer.weight.T, layer.bias))
        return model


frozen = lru_cache(maxsize=1)(Frozen)
"""All the folds that a process runs share one loaded GPT-2."""
