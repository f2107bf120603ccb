"""The one way to fit a system, which `run`, `train`, `extract` and `load_system` share."""

import json
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from bench.core.errors import UnavailableError
from bench.core.secrets import redact, secrets_of
from bench.core.system import Diagnostics, System
from bench.core.training import Training
from bench.data.domain import Domain
from bench.data.folds import Fold
from bench.data.loader import Split
from bench.io import files
from bench.io.cache import Cache, lock
from bench.running.outside.ledger import LOG
from bench.running.outside.tracing import Tracer
from bench.running.parcels import Parcel, Parcels
from bench.running.seeding import seeded

log = logging.getLogger("bench")
MODELS = "models"


class Fitted(NamedTuple):
    seconds: float
    diagnostics: Diagnostics
    census: dict[str, Any] | None
    """What the domain's material was."""


@dataclass(frozen=True)
class TrainingJob:
    """What one model learns from. Jobs with one key share a model, whichever datasets they are for."""

    key: str
    fold: Parcel[Fold]
    """It is empty for a system that learns only from its domain."""
    domain: Parcel[Domain | None]
    seed: int

    @classmethod
    def of(
        cls, fingerprint: str, fold: Fold, domain: Domain | None, seed: int, parcels: Parcels | None = None
    ) -> "TrainingJob":
        """Make the job of the system with this fingerprint. With `parcels`, its data travels in files."""
        domain_key = domain.fingerprint if domain else None
        key = files.digest(fingerprint, fold.fingerprint, seed, domain_key)
        if parcels is None:
            return cls(key, Parcel(fold), Parcel(domain), seed)
        return cls(key, parcels.put(fold.fingerprint, fold), parcels.put(id(domain), domain), seed)

    def model_folder(self, cache: Cache) -> Path:
        return cache.path(MODELS, self.key) / "model"

    def discard(self, cache: Cache) -> None:
        cache.discard(MODELS, self.key)

    def fit(self, system: System, cache: Cache, tracer: Tracer | None = None) -> Fitted:
        """Leave `system` fitted, from the cache if it can be. With a `tracer`, only while its inputs hold."""
        entry = cache.path(MODELS, self.key)
        if not system.can_save:
            with lock(entry):
                scratch = entry.with_suffix(".scratch")
                fitted = self._train(system, cache, scratch, tracer)
                files.remove(scratch)
            return fitted
        trained: list[Fitted] = []

        def build(folder: Path, scratch: Path) -> None:
            trained.append(self._train(system, cache, scratch, tracer))
            files.write_json(folder / "fit.json.gz", trained[0])
            system.save(folder / "model")
            if tracer:
                files.write_text(folder / LOG, tracer.as_log())

        cache.get(MODELS, self.key, build)
        if not trained and (not tracer or tracer.adopt(entry / LOG)):
            try:
                system.load_state(entry / "model")
                return Fitted(*files.read_json(entry / "fit.json.gz"))
            except UnavailableError:
                raise
            except Exception as error:
                log.warning(
                    "A cached model of %s cannot be loaded (%s). It is trained again.",
                    system.name,
                    type(error).__name__,
                )
        if not trained:
            self.discard(cache)
            cache.get(MODELS, self.key, build)
        # Another process may have built it again in the meantime.
        return trained[0] if trained else self.fit(system, cache, tracer)

    def pretrain(self, system: System, cache: Cache) -> None:
        """Have the system do the work that it shares with the other datasets and folds of its domain."""
        if type(system).pretrain is not System.pretrain and self._domain(system):
            self.with_training(
                system, cache, lambda given: system.pretrain(replace(given, train=(), selection=()))
            )

    def with_training(self, system: System, cache: Cache, use: Callable[[Training], Any]) -> Any:
        """Call `use` with this job's data, under its seed and with a scratch folder that is not kept."""
        with TemporaryDirectory() as scratch, seeded(self.seed):
            return use(self._training(system, cache, Path(scratch)))

    def _train(self, system: System, cache: Cache, scratch: Path, tracer: Tracer | None) -> Fitted:
        scratch.mkdir(exist_ok=True)
        if tracer:
            tracer.resume_in(scratch)
        (scratch / "fit").mkdir(exist_ok=True)
        training = self._training(system, cache, scratch / "fit")
        domain = self._domain(system)
        census = domain.census() if domain else None
        started = time.perf_counter()
        self.pretrain(system, cache)
        with seeded(self.seed):
            returned = system.fit(training)
        if tracer:
            tracer.check_unchanged()
        return Fitted(time.perf_counter() - started, as_json(returned, secrets_of(system.settings)), census)

    def _training(self, system: System, cache: Cache, scratch: Path) -> Training:
        fold = self.fold.value
        return Training(
            fold.train, fold.selection, self.seed, system.device, cache, scratch, self._domain(system)
        )

    def _domain(self, system: System) -> Domain | None:
        if self.domain.value or not system.learns_from or system.learns_from.domain != "text":
            return self.domain.value
        # A cross-validated dataset that is alone in its domain has no other text.
        return Domain((Split("its own training folds", tuple(self.fold.value.train), None),))


def as_json(diagnostics: object, secrets: Sequence[str]) -> Diagnostics:
    """Make JSON, with arrays and tensors as lists. Anything but a dict, such as `self`, is dropped."""
    if not isinstance(diagnostics, dict):
        return {}
    return redact(json.loads(json.dumps(diagnostics, default=lambda x: x.tolist())), secrets)
