"""The base of every network that a system stores."""

from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from ..common.kernels import reuse_freed_memory

WEIGHTS = "weights.safetensors"
BATCH_PIECES = {"cpu": 2_048, "cuda": 16_384}
"""The pieces in one batch of prediction. A CPU is fastest while the activations fit in its cache."""


class Network(nn.Module):
    """A network that can be saved. A subclass writes `restore`, and adds to `save` whatever that reads."""

    def __init__(self) -> None:
        super().__init__()
        reuse_freed_memory()

    @classmethod
    def restore(cls, settings: Any, folder: Path) -> Self:
        """Build the network of a saved model, without loading its weights."""
        raise NotImplementedError

    @classmethod
    def load(cls, settings: Any, folder: Path, device: str) -> Self:
        with torch.random.fork_rng(devices=[]):
            model = cls.restore(settings, folder)
        model.load_state_dict(load_file(folder / WEIGHTS))
        return model.to(device).eval()

    def save(self, folder: Path) -> None:
        save_file(portable(self.state_dict()), folder / WEIGHTS)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def batch_pieces(self) -> int:
        return BATCH_PIECES[self.device.type]


def portable(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Copy tensors to the CPU as safetensors needs them: on a GPU, an LSTM's weights share one buffer."""
    return {name: value.detach().to("cpu", copy=True).contiguous() for name, value in tensors.items()}
