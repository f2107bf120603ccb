"""GPT-2 itself, through transformers: its states, and a store of them for when it is frozen."""

from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from bench import InputError
from bench.io import files
from bench.io.cache import Cache

from ..batching import Ints, pad
from ..loop import has_bfloat16


def load_config(folder: Path) -> Any:
    from transformers import GPT2Config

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
    from transformers import GPT2Model
    from transformers.utils import logging

    logging.disable_progress_bar()
    config = load_config(folder)
    return (
        GPT2Model.from_pretrained(folder, config=config, dtype=torch.float32, use_safetensors=True)
        if pretrained
        else GPT2Model(config)
    )


def states(model: Any, ids: Tensor) -> Tensor:
    """[batch, pieces] to [batch, pieces, width]. Padding is on the right, where the causal mask hides it."""
    # GPT-2's first position only soaks up attention, so a start marker takes it.
    marked = nn.functional.pad(ids, (1, 0), value=model.config.bos_token_id)
    return model(input_ids=marked, attention_mask=torch.ones_like(marked)).last_hidden_state[:, 1:]


class Frozen:
    """The states of an unchanging GPT-2. Each window is computed alone, so that no batch can affect it."""

    def __init__(self, folder: Path, device: torch.device, mixed: bool) -> None:
        self._folder, self._device = folder, device
        self._mixed = mixed and has_bfloat16(device)

    def words(self, inputs: Ints, store: Cache | None) -> NDArray[np.float16]:
        """[words, width], from a window's [pieces, 2] ids and flags for each word's last piece."""
        if store is None:
            return self._compute(inputs)
        path = store.path("gpt2-features", [self._identity, inputs.tobytes().hex()]).with_suffix(".npy")
        if not path.exists():
            with files.atomic(path) as draft:
                np.save(draft, self._compute(inputs))
        return np.load(path)

    @torch.no_grad()
    def _compute(self, inputs: Ints) -> NDArray[np.float16]:
        with torch.autocast(self._device.type, dtype=torch.bfloat16, enabled=self._mixed):
            found = states(self._model, pad([inputs[:, 0]], self._device))[0]
        return found.float().cpu().numpy()[np.flatnonzero(inputs[:, 1])].astype(np.float16)

    @cached_property
    def _identity(self) -> list[object]:
        weights = sorted(
            map(files.path_digest, [*self._folder.glob("*.safetensors"), self._folder / "config.json"])
        )
        return [weights, self._device.type, self._mixed]

    @cached_property
    def _model(self) -> Any:
        # Loading draws random numbers, and happens only if a window is not in the store.
        with torch.random.fork_rng(devices=[]):
            model = load_model(self._folder).to(self._device).eval()
        for block in model.h if self._mixed else ():
            block.attn.to(torch.bfloat16)
            block.mlp.to(torch.bfloat16)
        return model


frozen = cache(Frozen)
"""One for each process, which all folds share."""
