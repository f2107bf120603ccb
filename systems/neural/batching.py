"""Windows over a text's pieces, and batches of windows of like length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..common.words import Token, characters_covered

Ints = NDArray[np.int64]
NO_WORD = -1
_BUCKET_BATCHES = 32
_PAD_MULTIPLE = 8
"""CPU kernels are compiled for each new shape, so lengths are rounded up to keep the shapes few."""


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
    """Windows of at most `context` pieces, cut between tokens; only the first unless `whole`.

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
    return Batch(
        pad([window.inputs for window in windows], device),
        to_device(np.array([len(window.inputs) for window in windows]), device),
        pad([np.ones(len(window.words), dtype=bool) for window in windows], device),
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
    """One epoch's batches of indices: a random sample within `budget` pieces, grouped by length."""
    order = generator.permutation(len(lengths))
    if budget:
        order = order[: max(1, int(np.searchsorted(np.cumsum(lengths[order]), budget, side="right")))]
    batches = []
    for start in range(0, len(order), size * _BUCKET_BATCHES):
        bucket = order[start : start + size * _BUCKET_BATCHES]
        bucket = bucket[np.argsort(lengths[bucket], kind="stable")]
        batches += [bucket[at : at + size] for at in range(0, len(bucket), size)]
    return [batches[index] for index in generator.permutation(len(batches))]


def prediction_batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices of all the rows, longest first, in batches of at most `budget` padded pieces."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = max(1, budget // lengths[order[start]])
        yield order[start : start + size]
        start += size
