"""Computing a loss and adding up its gradient, on a GPU by replaying CUDA graphs where the loss allows it.

At the papers' batch sizes, a GPU finishes each kernel before Python has launched the next. A graph launches
all the kernels of a forward and a backward pass at once.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

EAGER_STEPS = 3
"""How often a shape is computed before it is recorded, which costs about as much as this many steps."""


class Replayable(NamedTuple):
    """A loss that is yet to be computed, as `compute(*inputs)`.

    Which kernels it runs has to depend on the inputs' shapes alone, and it must not copy to or from the host.
    """

    compute: Callable[..., Tensor]
    inputs: Sequence[Tensor]


class _Graph(NamedTuple):
    kernels: torch.cuda.CUDAGraph
    inputs: Sequence[Tensor]
    loss: Tensor


class Backpropagation:
    """The backward passes of one training run."""

    def __init__(self, model: nn.Module, *, mixed: bool) -> None:
        self._model, self._mixed = model, mixed
        self._device = next(model.parameters()).device
        self._seen = Counter[object]()
        self._graphs: dict[object, _Graph] = {}
        self._replays = False
        if self._device.type == "cuda":
            self._stream, self._pool = torch.cuda.Stream(self._device), torch.cuda.graph_pool_handle()

    def add(self, loss: Callable[[], Tensor | Replayable], share: float) -> Tensor:
        """Add this share of the loss's gradient to the parameters', and return that share of the loss."""
        with self._precision():
            found = loss()
        if isinstance(found, Tensor):
            return _backward(found * share)
        if self._device.type != "cuda":
            return self._compute(found, share)
        self._replays = True
        key = (found.compute, share, *(tensor.shape for tensor in found.inputs))
        self._seen[key] += 1
        if self._seen[key] <= EAGER_STEPS:
            return self._compute(found, share)
        if key not in self._graphs:
            self._graphs[key] = self._record(found, share)
        graph = self._graphs[key]
        for recorded, given in zip(graph.inputs, found.inputs, strict=True):
            recorded.copy_(given)
        graph.kernels.replay()
        # The graphs share their memory, so the next one may write over this result.
        return graph.loss.clone()

    def clear(self) -> None:
        """Zero the gradients. A graph adds to them where they were when it was recorded, so they stay."""
        if not self._replays:
            self._model.zero_grad()
        elif gradients := [own.grad for own in self._model.parameters() if own.grad is not None]:
            torch._foreach_zero_(gradients)

    def _record(self, loss: Replayable, share: float) -> _Graph:
        kernels, inputs = torch.cuda.CUDAGraph(), [tensor.clone() for tensor in loss.inputs]
        with torch.cuda.device(self._device), torch.cuda.graph(kernels, self._pool, self._stream):
            return _Graph(kernels, inputs, self._compute(loss._replace(inputs=inputs), share))

    def _compute(self, loss: Replayable, share: float) -> Tensor:
        with self._precision():
            found = loss.compute(*loss.inputs) * share
        return _backward(found)

    def _precision(self) -> torch.autocast:
        return torch.autocast(self._device.type, dtype=torch.bfloat16, enabled=self._mixed)


def _backward(loss: Tensor) -> Tensor:
    loss.backward()
    return loss.detach()
