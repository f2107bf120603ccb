"""A piece of one cell that a worker can do on its own: a fold, or a stretch of the test set."""

import random
import sys
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bench.core.documents import Document
from bench.core.errors import BenchError, UnavailableError
from bench.core.registry import Recipe
from bench.core.system import Diagnostics
from bench.io.cache import Cache
from bench.running.extraction import Extraction, Journal, describe, extract_all
from bench.running.models import Fitted, TrainingJob, as_json


@dataclass(frozen=True)
class TaskResult:
    extraction: Extraction
    characters_read: list[int]
    fitted: Fitted | None
    diagnostics: Diagnostics
    device: str
    torch_version: str | None
    further: Diagnostics
    """Predictions after each number of steps of further training."""


@dataclass(frozen=True)
class Task:
    """The test documents travel without their gold."""

    title: str
    recipe: Recipe
    lesson: TrainingJob | None
    documents: tuple[Document, ...]
    k: int | None
    seed: int
    cache: Cache
    timeout: float
    further: TrainingJob | None = None
    suspects: frozenset[int] = frozenset()
    fatal: Mapping[int, str] = field(default_factory=dict)

    def __call__(self, device: str, journal: Journal) -> TaskResult | BenchError:
        try:
            return self._perform(device, journal)
        except UnavailableError as error:
            return error
        except BenchError as error:
            return BenchError(str(error))
        except (Exception, SystemExit) as error:
            if not isinstance(error, OSError):
                traceback.print_exc()  # A system's author needs to see where it broke.
            return BenchError(describe(error))

    def _perform(self, device: str, journal: Journal) -> TaskResult:
        self._seed()
        system = self.recipe.build(device)
        system.benchmarking, system.seed = True, self.seed
        fitted = self.lesson.fit(system, self.cache) if self.lesson else None
        self._seed()  # Again, so that it does not matter whether the model came from the cache.

        def extract() -> Extraction:
            return extract_all(
                system, self.documents, self.k, self.timeout, journal, self.suspects, self.fatal
            )

        extraction = extract()
        answered = [
            doc for doc, line in zip(self.documents, extraction.lines, strict=True) if "error" not in line
        ]
        read = {doc.id: system.characters_read(doc) for doc in answered}
        diagnostics = (fitted.diagnostics if fitted else {}) | as_json(system.diagnose(answered))
        with TemporaryDirectory() as scratch:
            afterwards = self.further.training(system, self.cache, Path(scratch)) if self.further else None
            further = as_json(system.attach(self.documents, afterwards))
        torch = sys.modules.get("torch")
        return TaskResult(
            extraction,
            [read.get(doc.id, len(doc.text)) for doc in self.documents],
            fitted,
            diagnostics,
            torch.cuda.get_device_name(device) if torch and device != "cpu" else device,
            str(torch.__version__) if torch else None,
            further,
        )

    def _seed(self) -> None:
        random.seed(self.seed)
        np.random.seed(self.seed)
