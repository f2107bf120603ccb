"""Choosing the fastest way to compute on the hardware at hand. It imports torch, so import it lazily."""

from typing import TypeVar

import torch
from torch import Tensor, nn

M = TypeVar("M", bound=nn.Module)


class Linear(nn.Linear):
    """A linear layer whose float32 products go to oneDNN on a CPU. On AMD's, that is twice as fast as MKL."""

    def forward(self, states: Tensor) -> Tensor:
        plain = states.is_cpu and states.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
        if plain and torch.backends.mkldnn.is_available():
            rows = states.reshape(-1, self.in_features).to_mkldnn()
            return super().forward(rows).to_dense().view(*states.shape[:-1], self.out_features)
        return super().forward(states)


def with_fast_products(model: M) -> M:
    """Replace each plain linear layer of a model with a `Linear` that shares its parameters, in place."""
    for parent in list(model.modules()):
        for name, child in list(parent.named_children()):
            if type(child) is nn.Linear:
                layer = Linear(child.in_features, child.out_features, device="meta")
                layer.weight, layer.bias = child.weight, child.bias
                parent.add_module(name, layer.train(child.training))
    return model


def has_bfloat16(device: torch.device) -> bool:
    """Tell whether the hardware computes in bfloat16. Emulating it is slower than using float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return torch.cpu._is_avx512_bf16_supported()
