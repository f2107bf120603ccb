"""The pieces of work that a worker does on its own: shared training, a fold, or a stretch of a test set."""

import sys
import traceback
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from bench.core.documents import Document
from bench.core.errors import BenchError, InputError, UnavailableError
from bench.core.registry import Recipe
from bench.core.saved import load_saved_state
from bench.core.secrets import redact, secrets_of
from bench.core.system import Diagnostics, System
from bench.io.cache import Cache
from bench.running import identity
from bench.running.extraction import Deaths, Extraction, extract_all
from bench.running.faults import Overdue, deadline, describe
from bench.running.fitting import Fitted, TrainingJob, as_json
from bench.running.journal import Answers, InHand
from bench.running.outside.code import Code, scan_system
from bench.running.outside.tracing import Tracer
from bench.running.parcels import Parcel
from bench.running.seeding import seeded


@dataclass(frozen=True)
class Questions:
    """The test documents that a task asks its system about. They travel without their gold."""

    documents: Parcel[Sequence[Document]]
    k: int | None
    timeout: float
    journal: Path | None
    """Where the answers are kept until the cell is stored whole."""
    afterwards: TrainingJob | None = None
    """The data for `System.attach`."""
    deaths: Deaths = field(default_factory=Deaths)


@dataclass(frozen=True)
class TaskResult:
    fitted: Fitted | None = None
    extraction: Extraction = field(default_factory=Extraction)
    characters_read: dict[str, int] = field(default_factory=dict)
    """By id, for the documents that were not read to their end."""
    diagnostics: Diagnostics = field(default_factory=dict)
    attachments: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    device: str = "cpu"
    torch_version: str | None = None


Outcome = TaskResult | BenchError


@dataclass(frozen=True)
class Task:
    id: int
    title: str
    recipe: Recipe
    code: Code | None
    """The code of an outside system, each of whose tasks gets a new process."""
    seed: int
    cache: Cache
    job: TrainingJob | None = None
    goal: Questions | Literal["pretrain", "fit"] = "fit"
    train_timeout: float | None = None

    def __post_init__(self) -> None:
        if self.code:  # The class travels within `code`, and is not to be unpacked before the tracer starts.
            object.__setattr__(self, "recipe", replace(self.recipe, reference=""))

    def __call__(self, device: str, in_hand: InHand) -> Outcome:
        secrets = secrets_of(self.recipe.changes)
        try:
            recipe, tracer = self.recipe, None
            with seeded(self.seed):
                if self.code:
                    reference, tracer = self.code.restore(self.cache)
                    recipe = replace(recipe, reference=reference)
                system = self._build(recipe, device, tracer)
            secrets = secrets_of(system.settings)
            return self._perform(system, tracer, in_hand)
        except UnavailableError as error:
            return UnavailableError(redact(error.reason, secrets), redact(error.remedy, secrets))
        except BenchError as error:
            return (InputError if isinstance(error, InputError) else BenchError)(redact(str(error), secrets))
        except (Exception, SystemExit, Overdue) as error:
            # A system's author needs to see where it broke.
            print(redact(traceback.format_exc(), secrets), file=sys.stderr)
            return BenchError(describe(error, secrets))

    def _build(self, recipe: Recipe, device: str, tracer: Tracer | None) -> System:
        if tracer:
            tracer.skip(identity.keyed_paths(recipe, tracer.inputs.working_folder))
        system = recipe.build(device, self.seed)
        system.benchmarking = True
        if tracer:
            scan_system(system, tracer)
        if recipe.model:
            load_saved_state(system, recipe.model)
        return system

    def _perform(self, system: System, tracer: Tracer | None, in_hand: InHand) -> TaskResult:
        result = TaskResult()
        with deadline(self.train_timeout, "training did not end"):
            if self.job and self.goal == "pretrain":
                self.job.pretrain(system, self.cache)
            elif self.job:
                result = TaskResult(self.job.fit(system, self.cache, tracer))
        if isinstance(self.goal, Questions):
            # Seeding again makes it not matter whether the model came from the cache.
            with seeded(self.seed), closing(Answers(self.goal.journal, tracer)) as answers:
                result = self._answer(system, self.goal, answers, in_hand, result.fitted)
        if tracer:
            scan_system(system, tracer)
            result = replace(result, inputs=tracer.values())
        if torch := sys.modules.get("torch"):
            name = system.device if system.device == "cpu" else torch.cuda.get_device_name(system.device)
            return replace(result, device=name, torch_version=str(torch.__version__))
        return replace(result, device=system.device)

    def _answer(
        self, system: System, asked: Questions, answers: Answers, in_hand: InHand, fitted: Fitted | None
    ) -> TaskResult:
        documents, secrets = asked.documents.value, secrets_of(system.settings)
        extraction = extract_all(system, documents, asked.k, asked.timeout, answers, in_hand, asked.deaths)
        answered = [doc for doc in documents if doc.id in answers.lines]
        read = {doc.id: count for doc in answered if (count := system.characters_read(doc)) < len(doc.text)}
        diagnostics = (fitted.diagnostics if fitted else {}) | as_json(system.diagnose(answered), secrets)
        attachments: object = {}
        if len(answered) == len(documents) and asked.afterwards:
            with deadline(self.train_timeout, "training did not end"):
                attachments = asked.afterwards.with_training(
                    system, self.cache, lambda given: system.attach(documents, given)
                )
        elif len(answered) == len(documents):
            attachments = system.attach(documents, None)
        return TaskResult(fitted, extraction, read, diagnostics, as_json(attachments, secrets))
