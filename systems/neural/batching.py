"""Windows over a text's pieces, and batches of windows of like length."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..common.words import Token, characters_covered

Ints = NDArray[np.int64]
T = TypeVar("T")
NO_WORD = -1
_BUCKET_BATCHES = 32
_PAD_MULTIPLE = 8
"""CPU kernels are compiled for each new shape, so lengths are rounded up to keep the shapes few."""
_ALLOCATION_FAILURES = ("out of memory", "can't allocate memory", "not enough memory", "ALLOC_FAILED")
"""How CUDA, torch's CPU allocators, cuBLAS and cuDNN word a plain `RuntimeError` for lack of memory."""


class Window(NamedTuple):
    inputs: NDArray[Any]
    """[pieces, ...]: what the network reads."""
    words: Ints
    """[units]: the token that each of the network's outputs belongs to, or NO_WORD."""
    trusted: range
    """The tokens whose tags are taken from this window. The others are only context."""


@dataclass(frozen=True)
class Encoded:
    tokens: list[Token]
    windows: list[Window]

    @property
    def tokens_read(self) -> int:
        return self.windows[-1].trusted.stop if self.windows else 0

    def characters_read(self, passage: str) -> int:
        return characters_covered(passage, self.tokens[: self.tokens_read])


def slide(inputs: NDArray[Any], words: Ints, context: int, *, whole: bool) -> list[Window]:
    """Cut a text between tokens into windows of at most `context` pieces, or only the first unless `whole`.

    Each overlaps the next by a quarter, and a token is trusted in the one that gives it more context.
    """
    if not len(words):
        return []
    starts = np.append(
        np.flatnonzero((words != NO_WORD) & (np.diff(words, prepend=NO_WORD) != 0)), len(words)
    )
    count = len(starts) - 1
    windows: list[Window] = []
    first = trusted = 0
    while trusted < count and (whole or not windows):
        stop = max(first + 1, int(np.searchsorted(starts, starts[first] + context, side="right")) - 1)
        following = min(stop, int(np.searchsorted(starts, starts[first] + context - context // 4)))
        until = max(trusted, (following + stop + 1) // 2 if whole and stop < count else stop)
        part = slice(starts[first], min(starts[stop], starts[first] + context))
        windows.append(Window(inputs[part], words[part], range(trusted, until)))
        first, trusted = following, until
    return windows


class Batch(NamedTuple):
    inputs: Tensor
    """[batch, pieces, ...], padded with zeros on the right."""
    lengths: Tensor
    """[batch]: pieces in each row."""
    mask: Tensor
    """[batch, units]: which outputs are real."""


def collate(windows: Sequence[Window], device: torch.device) -> Batch:
    return batch_of([window.inputs for window in windows], [len(window.words) for window in windows], device)


def batch_of(inputs: Sequence[NDArray[Any]], units: Sequence[int], device: torch.device) -> Batch:
    """Pad rows of ids into a batch, given the number of outputs that each row has."""
    return Batch(
        pad(inputs, device).long(),
        to_device(np.array([len(row) for row in inputs]), device),
        pad([np.ones(count, dtype=bool) for count in units], device),
    )


def pad(rows: Sequence[NDArray[Any]], device: torch.device) -> Tensor:
    longest = -(-max(map(len, rows)) // _PAD_MULTIPLE) * _PAD_MULTIPLE
    padded = np.zeros((len(rows), longest, *rows[0].shape[1:]), dtype=rows[0].dtype)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return to_device(padded, device)


def to_device(array: NDArray[Any], device: torch.device) -> Tensor:
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def training_batches(
    lengths: Ints, size: int, budget: int | None, generator: np.random.Generator
) -> list[Ints]:
    """Draw one epoch's batches of indices: a random sample within `budget` pieces, grouped by length."""
    order = generator.permutation(len(lengths))
    if budget:
        order = order[: max(1, int(np.searchsorted(np.cumsum(lengths[order]), budget, side="right")))]
    batches = []
    for start in range(0, len(order), size * _BUCKET_BATCHES):
        bucket = order[start : start + size * _BUCKET_BATCHES]
        bucket = bucket[np.argsort(lengths[bucket], kind="stable")]
        batches += [bucket[at : at + size] for at in range(0, len(bucket), size)]
    return [batches[index] for index in generator.permutation(len(batches))]


def batches_within(sizes: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Yield the indices of all rows, largest first, in batches whose padded size is at most `budget`."""
    order = sorted(range(len(sizes)), key=lambda index: -sizes[index])
    start = 0
    while start < len(order):
        count = max(1, budget // sizes[order[start]])
        yield order[start : start + count]
        start += count


def map_in_batches(compute: Callable[[list[int]], Iterable[T]], sizes: Sequence[int], budget: int) -> list[T]:
    """Call `compute` on batches of row indices, and return its results in the order of the rows.

    When memory runs out, the remaining rows go in batches of half the size, down to a single row.
    """
    results: dict[int, T] = {}
    while pending := [index for index in range(len(sizes)) if index not in results]:
        for positions in batches_within([sizes[index] for index in pending], budget):
            batch = [pending[position] for position in positions]
            try:
                results.update(zip(batch, compute(batch), strict=True))
            except (RuntimeError, MemoryError) as error:
                if len(batch) == 1 or not _is_out_of_memory(error):
                    raise
                budget = len(batch) // 2 * sizes[batch[0]]
                break
    return [results[index] for index in range(len(sizes))]


def _is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or any(
        words in str(error) for words in _ALLOCATION_FAILURES
    )
