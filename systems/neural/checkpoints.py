"""Saving the state of a training run now and then, and resuming from it."""

import json
import logging
import time
import zlib
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from bench.io import files

from .network import portable

log = logging.getLogger("bench")

SAVING_SHARE = 0.1
"""The largest share of the time that goes to writing checkpoints."""
_SLOW_DISK_BYTES_PER_SECOND = 50e6
_BYTES_PER_PARAMETER = 16
"""A checkpoint holds the weights, the best weights and Adam's two moments, in float32."""
Weights = dict[str, Tensor]


class Checkpoints:
    """The checkpoint file of one training run, and the clock that says when to write it again."""

    def __init__(
        self, scratch: Path, model: nn.Module, optimiser: torch.optim.Optimizer, least_seconds: float
    ) -> None:
        self._path = scratch / "checkpoint.safetensors"
        self._model, self._optimiser, self._least_seconds = model, optimiser, least_seconds
        size = _BYTES_PER_PARAMETER * sum(parameter.numel() for parameter in model.parameters())
        # Until a save has been timed, the disk is taken to be slow.
        self._schedule(size / _SLOW_DISK_BYTES_PER_SECOND)

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._next

    def save(self, state: dict[str, Any], best: Weights) -> None:
        started = time.monotonic()
        groups = {"model": self._model.state_dict(), "best": best, **self._optimiser.state_dict()["state"]}
        tensors = portable(
            {f"{group}/{name}": value for group, named in groups.items() for name, value in named.items()}
        )
        written = json.dumps(state)
        with files.atomic(self._path) as draft:
            save_file(tensors, draft, metadata={"state": written, "checksum": _checksum(written, tensors)})
        self._schedule(time.monotonic() - started)

    def restore(self) -> tuple[dict[str, Any], Weights]:
        """Load the model and the optimiser, and return the state and the best weights that were saved.

        Both are empty if there is no checkpoint. A damaged one is set aside, and leaves the model untouched.
        """
        if not self._path.exists():
            return {}, {}
        try:
            state, groups = self._read()
        except (SafetensorError, OSError, ValueError) as error:
            self._path.replace(self._path.with_suffix(".damaged"))
            log.warning("A checkpoint is damaged (%s), so this training starts again.", error)
            return {}, {}
        self._model.load_state_dict(groups.pop("model"))
        best = groups.pop("best", {})
        moments = {int(index): named for index, named in groups.items()}
        self._optimiser.load_state_dict({**self._optimiser.state_dict(), "state": moments})
        return state, best

    def _read(self) -> tuple[dict[str, Any], dict[str, Weights]]:
        with safe_open(self._path, framework="pt") as stored:
            notes = stored.metadata() or {}
            tensors = {key: stored.get_tensor(key).clone() for key in stored.keys()}  # noqa: SIM118 (no dict)
        if notes.get("checksum") != _checksum(notes.get("state", ""), tensors):
            raise ValueError("its checksum is wrong")
        groups: dict[str, Weights] = {}
        for key, value in tensors.items():
            group, name = key.split("/", 1)
            groups.setdefault(group, {})[name] = value
        if _shapes(groups["model"]) != _shapes(self._model.state_dict()):
            raise ValueError("it belongs to another network")
        return json.loads(notes["state"]), groups

    def _schedule(self, saving_seconds: float) -> None:
        self._next = time.monotonic() + max(self._least_seconds, saving_seconds * (1 / SAVING_SHARE - 1))


def _shapes(weights: Weights) -> dict[str, torch.Size]:
    return {name: value.shape for name, value in weights.items()}


def _checksum(state: str, tensors: Weights) -> str:
    checksum = zlib.crc32(state.encode())
    for name, value in sorted(tensors.items()):
        checksum = zlib.crc32(f"{name}{value.dtype}".encode(), checksum)
        checksum = zlib.crc32(value.flatten().view(torch.uint8).numpy().data, checksum)
    return str(checksum)
