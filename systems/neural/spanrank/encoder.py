"""The pretrained encoder, through transformers."""

from pathlib import Path
from typing import Any

import torch
from torch import nn

from bench import InputError

from ..layers import Linear


def load_encoder(folder: Path, *, pretrained: bool) -> Any:
    from transformers import AutoConfig, AutoModel
    from transformers.utils import logging

    if not (folder / "config.json").is_file():
        raise InputError(f"{folder} does not hold a Hugging Face model: it has no config.json.")
    logging.disable_progress_bar()
    config = AutoConfig.from_pretrained(folder)
    # Over so few epochs dropout gains nothing, and on a CPU it is slow.
    config.update({name: 0.0 for name, rate in vars(config).items() if "dropout" in name and rate})
    encoder = (
        _pretrained(folder, config) if pretrained else AutoModel.from_config(config, dtype=torch.float32)
    )
    # A few thousand documents cannot improve the embeddings, which are half of a small encoder.
    encoder.get_input_embeddings().requires_grad_(False)
    for module in encoder.modules():
        if type(module) is nn.Linear:
            module.__class__ = Linear
    return encoder


def _pretrained(folder: Path, config: Any) -> Any:
    from transformers import AutoModel
    from transformers.utils import logging

    # It would list the weights of the pretraining head, which are left out on purpose.
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        encoder, report = AutoModel.from_pretrained(
            folder, config=config, dtype=torch.float32, use_safetensors=True, output_loading_info=True
        )
    finally:
        logging.set_verbosity(verbosity)
    if missing := sorted(name for name in report["missing_keys"] if not name.startswith("pooler.")):
        raise InputError(
            f"The model in {folder.name} lacks weights that its encoder needs, such as {missing[0]}."
        )
    return encoder
