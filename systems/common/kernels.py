"""Choosing the fastest way to compute on the hardware at hand. It imports torch, so import it lazily."""

import ctypes
import platform
from functools import cache
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

M = TypeVar("M", bound=nn.Module)
_MASKED = -1e30
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
"""The numbers of glibc's `mallopt` options."""


class Linear(nn.Linear):
    """A linear layer whose float32 products go to oneDNN on a CPU. On AMD's, that is twice as fast as MKL."""

    def forward(self, states: Tensor) -> Tensor:
        plain = states.is_cpu and states.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
        if plain and torch.backends.mkldnn.is_available():
            rows = states.reshape(-1, self.in_features).to_mkldnn()
            return super().forward(rows).to_dense().view(*states.shape[:-1], self.out_features)
        return super().forward(states)


class PackedLinear(nn.Module):
    """A frozen linear layer in bfloat16 on a CPU. Its weights are put in oneDNN's order only once."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight.detach().bfloat16().contiguous(), 256)
        self._bias = bias.detach().bfloat16()

    def forward(self, states: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(states.bfloat16(), self._weight, self._bias, "none", [], "")


class Dropout(nn.Dropout):
    """Dropout that draws four masks from each random number on a CPU, where torch's draws one."""

    def forward(self, states: Tensor) -> Tensor:
        if not (self.training and states.is_cpu and 0 < self.p < 1):
            return super().forward(states)
        bits = torch.empty(-(-states.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: states.numel()].view(states.shape)
        kept = draws >= int(self.p * 2**16) - 2**15
        return states * kept.view(torch.uint8).to(states.dtype) * (1 / (1 - self.p))


def attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    visible: Tensor | None,
    *,
    causal: bool = False,
    scale: float | None = None,
) -> Tensor:
    """Compute scaled dot-product attention on [batch, heads, length, size] tensors.

    In bfloat16 on a CPU, two plain products train over twice as fast as torch's fused kernel.
    """
    if not (query.is_cpu and value.dtype == torch.bfloat16):
        return functional.scaled_dot_product_attention(
            query, key, value, attn_mask=visible, is_causal=causal, scale=scale
        )
    scores = (query * (scale or query.size(-1) ** -0.5)) @ key.mT
    if causal:
        scores += torch.full(scores.shape[-2:], _MASKED, dtype=scores.dtype).triu(1)
    if visible is not None:
        scores += torch.where(visible, 0.0, _MASKED).to(scores.dtype)
    return scores.softmax(-1) @ value


@cache
def reuse_freed_memory() -> None:
    """Have glibc keep freed blocks. By default it returns large ones, and each step faults them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_TRIM_THRESHOLD, 512 << 20)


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
