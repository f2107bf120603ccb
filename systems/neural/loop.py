"""The one training loop: seeded, resumable, in mixed precision, with the best epoch kept."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Generic, Self, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from bench.core import progress
from bench.core.errors import BenchError
from bench.core.system import Diagnostics

from ..common.kernels import has_bfloat16
from .checkpoints import Checkpoints
from .network import portable
from .settings import NeuralSettings

T = TypeVar("T")
CHECKPOINT_SECONDS = 30.0
"""The shortest time between two checkpoints. It is longer where saving is slow."""
_CURVE_POINTS = 100


@dataclass(frozen=True)
class TrainConfig:
    epochs: int
    learning_rate: float
    warmup_steps: int
    decay_steps: int | None
    gradient_norm: float
    mixed_precision: bool
    max_steps: int | None = None
    patience: int | None = None

    @classmethod
    def of(cls, settings: NeuralSettings) -> Self:
        return cls(**{name: value for name, value in settings if name in cls.__dataclass_fields__})

    def rate(self, step: int, total: int) -> float:
        warmup = min(1.0, (step + 1) / (self.warmup_steps + 1))
        return (
            self.learning_rate
            * warmup
            * (1 + math.cos(math.pi * step / max(total, self.decay_steps or 0)))
            / 2
        )


@dataclass(frozen=True)
class Objective(Generic[T]):
    """A training task. All its randomness has to come from the generators passed in, or from torch's."""

    name: str
    batches: Callable[[np.random.Generator], Sequence[T]]
    """One epoch's batches, as cheap descriptions such as indices."""
    loss: Callable[[T, np.random.Generator], Tensor]
    validate: Callable[[], float] | None = None
    """Higher is better. Without it, the last epoch is kept."""
    rates: Mapping[str, float] = field(default_factory=dict)
    """Multiples of the learning rate, for the model's children of these names."""
    parts: Callable[[T], Sequence[tuple[T, float]]] | None = None
    """Divides a batch into parts that fit in memory, each with its share of the batch's loss."""


@dataclass
class _State:
    epoch: int = 0
    batch: int = 0
    step: int = 0
    seconds: float = 0.0
    loss: list[list[float]] = field(default_factory=list)
    """Pairs of a step and the mean loss since the pair before."""
    epoch_steps: list[int] = field(default_factory=list)
    validation: list[float] = field(default_factory=list)
    unlogged: list[float] = field(default_factory=list)

    @property
    def best_epoch(self) -> int:
        """The best epoch, from 1. A tie goes to the later, so that a slow start does not stop training."""
        ranked = [(score, epoch) for epoch, score in enumerate(self.validation, 1)]
        return max(ranked)[1] if ranked else self.epoch


def train(
    model: nn.Module, objective: Objective[T], config: TrainConfig, seed: int, scratch: Path
) -> Diagnostics:
    """Train `model` on its device. After a kill, the same call resumes from `scratch` to the same result."""
    device = next(model.parameters()).device
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    groups: dict[float, list[nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            groups.setdefault(objective.rates.get(name.partition(".")[0], 1.0), []).append(parameter)
    optimiser = torch.optim.Adam([{"params": group} for group in groups.values()], fused=True)
    checkpoints = Checkpoints(scratch, model, optimiser, CHECKPOINT_SECONDS)
    stored, best = checkpoints.restore()
    state = _State(**stored)
    mixed = config.mixed_precision and has_bfloat16(device)

    def epoch_batches(epoch: int) -> Sequence[T]:
        return objective.batches(np.random.default_rng([seed, 0, epoch]))

    total = sum(len(epoch_batches(epoch)) for epoch in range(config.epochs))
    total = min(total, config.max_steps or total)
    # Losses stay on the device between points of the curve, so that no step waits for it.
    losses = [torch.tensor(value, device=device) for value in state.unlogged]
    interval = math.ceil(total / _CURVE_POINTS)
    started = time.monotonic() - state.seconds

    def log() -> None:
        mean = torch.stack(losses).mean().item()
        if not math.isfinite(mean):
            raise BenchError(f"The loss became {mean} by step {state.step}. Lower the learning rate.")
        state.loss.append([state.step, round(mean, 5)])
        losses.clear()

    with progress.activity(objective.name, total, state.step) as advance:
        while state.step < total and state.epoch - state.best_epoch < (config.patience or math.inf):
            model.train()
            for batch in epoch_batches(state.epoch)[state.batch :][: total - state.step]:
                if checkpoints.due:
                    state.seconds = time.monotonic() - started
                    state.unlogged = [loss.item() for loss in losses]
                    checkpoints.save(asdict(state), best)
                # Seeding each step leaves no generator state to carry over a kill.
                generator = np.random.default_rng([seed, 1, state.step])
                torch.manual_seed(int(generator.integers(1 << 62)))
                losses.append(_backpropagate(objective, batch, generator, device, mixed=mixed))
                nn.utils.clip_grad_norm_(parameters, config.gradient_norm, foreach=True)
                for multiple, group in zip(groups, optimiser.param_groups, strict=True):
                    group["lr"] = multiple * config.rate(state.step, total)
                optimiser.step()
                optimiser.zero_grad()
                state.step += 1
                state.batch += 1
                if state.step % interval == 0:
                    log()
                advance(1)
            if losses:
                log()
            model.eval()
            state.epoch, state.batch = state.epoch + 1, 0
            state.epoch_steps.append(state.step)
            if objective.validate:
                state.validation.append(round(objective.validate(), 5))
                if state.best_epoch == state.epoch:
                    best = portable(model.state_dict())
    if best:
        model.load_state_dict(best)
    return {
        "loss": state.loss,
        "epoch_steps": state.epoch_steps,
        "validation": state.validation,
        "best_epoch": state.best_epoch,
        "seconds": round(time.monotonic() - started, 2),
        "precision": "bfloat16" if mixed else "float32",
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
    }


def _backpropagate(
    objective: Objective[T], batch: T, generator: np.random.Generator, device: torch.device, *, mixed: bool
) -> Tensor:
    """Accumulate the gradient of one batch, part by part, and return its loss."""
    total = torch.zeros((), device=device)
    for part, share in objective.parts(batch) if objective.parts else [(batch, 1.0)]:
        with torch.autocast(device.type, dtype=torch.bfloat16, enabled=mixed):
            loss = objective.loss(part, generator) * share
        loss.backward()
        total += loss.detach()
    return total
