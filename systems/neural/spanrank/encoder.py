"""The pretrained encoder, through transformers."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface, AutoModel
from transformers.masking_utils import sdpa_mask

from ...common import encoders
from ...common.kernels import attend, with_fast_products

_ATTENTION = "keyphrase_bench"


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    return attend(query, key, value, attention_mask, scale=options.get("scaling")).transpose(1, 2), None


AttentionInterface.register(_ATTENTION, _attention)
AttentionMaskInterface.register(_ATTENTION, sdpa_mask)


def load_encoder(folder: Path, *, pretrained: bool) -> Any:
    config = encoders.load_config(folder)
    # Over so few epochs dropout gains nothing, and on a CPU it is slow.
    config.update({name: 0.0 for name, rate in vars(config).items() if "dropout" in name and rate})
    if pretrained:
        encoder = encoders.load_model(folder, config)
    else:
        encoder = with_fast_products(AutoModel.from_config(config, dtype=torch.float32))
    if encoder.is_backend_compatible():
        encoder.set_attn_implementation(_ATTENTION)
    # A few thousand documents cannot improve the embeddings, which are half of a small encoder.
    encoder.get_input_embeddings().requires_grad_(False)
    return encoder
