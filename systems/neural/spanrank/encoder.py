"""The pretrained encoder, through transformers."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel

from ...common import encoders
from ...common.kernels import with_fast_products


def load_encoder(folder: Path, *, pretrained: bool) -> Any:
    config = encoders.load_config(folder)
    # Over so few epochs dropout gains nothing, and on a CPU it is slow.
    config.update({name: 0.0 for name, rate in vars(config).items() if "dropout" in name and rate})
    if pretrained:
        encoder = encoders.load_model(folder, config)
    else:
        encoder = with_fast_products(AutoModel.from_config(config, dtype=torch.float32))
    encoders.use_fast_attention(encoder)
    # A few thousand documents cannot improve the embeddings, which are half of a small encoder.
    encoder.get_input_embeddings().requires_grad_(False)
    return encoder
