"""The one loader of pretrained models and their tokenisers. It imports torch, so import it lazily."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from transformers.utils import logging

from bench import InputError


class Linear(nn.Linear):
    """A linear layer whose float32 products go to oneDNN on a CPU. On AMD's, that is twice as fast as MKL."""

    def forward(self, states: Tensor) -> Tensor:
        plain = states.is_cpu and states.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
        if plain and torch.backends.mkldnn.is_available():
            rows = states.reshape(-1, self.in_features).to_mkldnn()
            return super().forward(rows).to_dense().view(*states.shape[:-1], self.out_features)
        return super().forward(states)


def has_bfloat16(device: torch.device) -> bool:
    """Tell whether the hardware computes in bfloat16. Emulating it is slower than using float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def load_config(folder: Path) -> Any:
    if not (folder / "config.json").is_file():
        raise InputError(f"{folder} does not hold a Hugging Face model: it has no config.json.")
    return transformers.AutoConfig.from_pretrained(folder)


def load_model(
    folder: Path,
    config: Any,
    *,
    kind: str = "AutoModel",
    dtype: torch.dtype = torch.float32,
    attention: str | None = None,
) -> Any:
    """Load a model's safetensors weights into the class of transformers that `kind` names.

    transformers would fill any weights that the folder lacks with random numbers, so that is an error here.
    """
    with _quietly():
        model, report = getattr(transformers, kind).from_pretrained(
            folder,
            config=config,
            dtype=dtype,
            attn_implementation=attention,
            use_safetensors=True,
            output_loading_info=True,
        )
    if missing := sorted(name for name in report["missing_keys"] if not name.startswith("pooler.")):
        raise InputError(f"The model in {folder.name} lacks weights that it needs, such as {missing[0]}.")
    return with_fast_products(model)


def with_fast_products(model: nn.Module) -> Any:
    """Turn each of a model's linear layers into a `Linear`, in place."""
    for module in model.modules():
        if type(module) is nn.Linear:
            module.__class__ = Linear
    return model


def load_tokenizer(folder: Path) -> Any:
    """Load the tokeniser as transformers configures it."""
    with _quietly():
        return transformers.AutoTokenizer.from_pretrained(folder)


@contextmanager
def _quietly() -> Iterator[None]:
    """Keep transformers from listing the weights that are left out on purpose, such as a pretraining head."""
    logging.disable_progress_bar()
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
