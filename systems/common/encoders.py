"""The one loader of pretrained models and their tokenisers. It imports torch, so import it lazily."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor
from transformers.utils import logging

from bench import InputError

from .kernels import attend, has_bfloat16, with_fast_products

_ATTENTION = "keyphrase_bench"


def precision(device: str, *, mixed: bool) -> torch.dtype:
    """Choose bfloat16 if it is allowed and the device has it, and otherwise float32."""
    return torch.bfloat16 if mixed and has_bfloat16(torch.device(device)) else torch.float32


def context_of(config: Any, tokenizer: Any) -> int:
    """Give the most pieces that a model can read at once, counting its special ones."""
    return int(min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", 512)))


def load_config(folder: Path) -> Any:
    if not (folder / "config.json").is_file():
        raise InputError(f"{folder} does not hold a Hugging Face model: it has no config.json.")
    return transformers.AutoConfig.from_pretrained(folder)


def load_encoder_config(folder: Path) -> Any:
    """Load the configuration of a model that is one stack of layers, such as BERT or GPT-2."""
    config = load_config(folder)
    if config.is_encoder_decoder:
        raise InputError(f"This system needs an encoder such as BERT, not a {config.model_type} model.")
    return config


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


def use_fast_attention(model: Any) -> None:
    """Have a model that has no dropout in its attention compute it with `attend`, if its class allows."""
    from transformers.masking_utils import sdpa_mask

    transformers.AttentionInterface.register(_ATTENTION, _attention)
    transformers.AttentionMaskInterface.register(_ATTENTION, sdpa_mask)
    if model.is_backend_compatible():
        model.set_attn_implementation(_ATTENTION)


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    causal = attention_mask is None and getattr(module, "is_causal", False)
    mixed = attend(query, key, value, attention_mask, causal=causal, scale=options.get("scaling"))
    return mixed.transpose(1, 2).contiguous(), None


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
