"""Choosing the fastest way to compute on the hardware at hand. It imports torch, so import it lazily."""

import ctypes
import platform
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, Self, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

M = TypeVar("M", bound=nn.Module)
T = TypeVar("T")
R = TypeVar("R")
_MASKED = -1e30
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
"""The numbers of glibc's `mallopt` options."""


class Linear(nn.Linear):
    """A linear layer whose float32 products go to oneDNN on a CPU. On AMD's, that is twice as fast as MKL."""

    _packed: "tuple[PackedLinear] | None" = None
    """A copy of the weights for prediction in bfloat16. The tuple keeps it from becoming a submodule."""

    def forward(self, states: Tensor) -> Tensor:
        if not (states.is_cpu and torch.backends.mkldnn.is_available()):
            return super().forward(states)
        if states.dtype == torch.float32 and not torch.is_autocast_enabled("cpu"):
            rows = states.reshape(-1, self.in_features).to_mkldnn()
            return super().forward(rows).to_dense().view(*states.shape[:-1], self.out_features)
        if self.training or torch.is_grad_enabled() or self.bias is None or not has_bfloat16(states.device):
            return super().forward(states)
        self._packed = self._packed or (PackedLinear(self.weight, self.bias),)
        return self._packed[0].forward(states)

    def train(self, mode: bool = True) -> Self:
        self._packed = None
        return super().train(mode)

    def _load_from_state_dict(self, *arguments: Any, **options: Any) -> None:
        self._packed = None
        super()._load_from_state_dict(*arguments, **options)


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


def map_on_cores(compute: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Give each of torch's threads whole items, since sharing small products among threads gains little."""
    threads = torch.get_num_threads()
    if threads == 1 or len(items) < threads:
        return list(map(compute, items))
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return list(pool.map(compute, items))
    finally:
        torch.set_num_threads(threads)


def with_fast_products(model: M) -> M:
    """Replace each plain linear layer of a model with a `Linear` that shares its parameters, in place."""
    for parent in list(model.modules()):
        for name, child in list(parent.named_children()):
            if type(child) is nn.Linear:
                layer = Linear(child.in_features, child.out_features, device="meta")
                layer.weight, layer.bias = child.weight, child.bias
                parent.add_module(name, layer.train(child.training))
    return model


@cache
def has_bfloat16(device: torch.device) -> bool:
    """Tell whether the hardware computes in bfloat16. Emulating it is slower than using float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return torch.cpu._is_avx512_bf16_supported()
