"""Fitting a system, or finding it in the cache already fitted."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from bench.core.errors import BenchError
from bench.core.system import Diagnostics, System
from bench.core.training import Training
from bench.data.domain import Domain
from bench.data.folds import Fold
from bench.data.loader import Split, examples_digest
from bench.io import files
from bench.io.cache import Cache
from bench.running.identity import fingerprint


class Fitted(NamedTuple):
    seconds: float
    diagnostics: Diagnostics
    census: dict[str, Any] | None


@dataclass(frozen=True)
class TrainingJob:
    """What one model learns from."""

    fold: Fold
    """Empty for a system that learns only from its domain."""
    domain: Domain | None
    seed: int

    def fit(self, system: System, cache: Cache) -> Fitted:
        """Leave `system` fitted. Equal lessons share one model, whichever datasets they are for."""
        domain = self._domain(system)
        census = domain.census(cache) if domain else None

        def fit(scratch: Path) -> tuple[float, Diagnostics]:
            started = time.perf_counter()
            diagnostics = as_json(system.fit(self.training(system, cache, scratch)))
            return time.perf_counter() - started, diagnostics

        if not system.can_save:
            with TemporaryDirectory() as scratch:
                return Fitted(*fit(Path(scratch)), census)
        built = False

        def build(folder: Path, scratch: Path) -> None:
            nonlocal built
            files.write_json(folder / "fit.json.gz", fit(scratch))
            system.save(folder / "model")
            built = True

        parts = [examples_digest(self.fold.train), examples_digest(self.fold.selection)]
        folder = cache.get(
            "models", [fingerprint(system), parts, self.seed, domain and domain.fingerprint], build
        )
        try:
            if not built:
                system.load_state(folder / "model")
            seconds, diagnostics = files.read_json(folder / "fit.json.gz")
        except BenchError:
            raise
        except Exception as error:
            raise BenchError(
                f"A cached model cannot be loaded ({error}). Delete {folder} to train it again."
            ) from error
        return Fitted(seconds, diagnostics, census)

    def training(self, system: System, cache: Cache, scratch: Path) -> Training:
        train, selection = self.fold.train, self.fold.selection
        return Training(train, selection, self.seed, system.device, cache, scratch, self._domain(system))

    def _domain(self, system: System) -> Domain | None:
        if self.domain or not system.learns_from or system.learns_from.domain != "text":
            return self.domain
        # A cross-validated dataset alone in its domain has no other text.
        return Domain((Split("its own training folds", self.fold.train, None),))


def as_json(diagnostics: Diagnostics | None) -> Diagnostics:
    """Plain JSON, with arrays and tensors as lists. Anything but a dict, such as `self`, says nothing."""
    return (
        json.loads(json.dumps(diagnostics, default=lambda x: x.tolist()))
        if isinstance(diagnostics, dict)
        else {}
    )
