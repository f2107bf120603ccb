"""Cutting cells into tasks, with the training that several of them share as a task of its own."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal

from bench.core.documents import Example
from bench.core.system import System
from bench.data.folds import NO_FOLD, Fold
from bench.io import files
from bench.io.cache import Cache
from bench.io.housekeeping import ANSWERS
from bench.running.fitting import TrainingJob
from bench.running.parcels import Parcel, Parcels
from bench.running.plan import Cell
from bench.running.tasks import Questions, Task, TaskResult

_STRETCH = 1_000
"""The documents in one task of a system that does not learn from the dataset."""


@dataclass
class Work:
    """A cell and its tasks."""

    cell: Cell
    examples: Sequence[Example]
    folds: list[Fold]
    tasks: list[Task]
    results: dict[int, TaskResult] = field(default_factory=dict)
    """By the id of each finished task, including the shared ones that it waited for."""

    @property
    def is_complete(self) -> bool:
        return all(task.id in self.results for task in self.tasks)


@dataclass(frozen=True)
class Divider:
    cache: Cache
    parcels: Parcels
    timeout: float
    train_timeout: float | None
    remote: bool
    """Whether tasks pass through a scheduler, which would hold a copy of the test documents for each."""
    ids: Iterator[int] = field(default_factory=count)

    def divide(self, cell: Cell) -> Work:
        """Make a task for each fold, or for each stretch of the test set."""
        assert cell.test is not None
        record, examples = cell.record, cell.test.examples[: cell.record.limit]
        parts: list[tuple[Fold, Sequence[int]]]
        if cell.learning:
            parts = [
                (fold, [i for i in fold.test if i < len(examples)])
                for fold in cell.learning.folds(record.seed)
            ]
            parts = [(fold, tested) for fold, tested in parts if tested]
        else:
            size = len(examples) if cell.afterwards else _STRETCH  # Further training is done only once.
            parts = [(NO_FOLD, range(len(examples))[at : at + size]) for at in range(0, len(examples), size)]
        tasks = []
        for number, (fold, indices) in enumerate(parts, 1):
            title = f"{record.label} on {record.dataset}"
            tasks.append(
                Task(
                    next(self.ids),
                    f"{title} ({number}/{len(parts)})" if len(parts) > 1 else title,
                    cell.recipe,
                    cell.code,
                    record.seed,
                    self.cache,
                    self._job(cell, fold) if cell.learns_from else None,
                    self._questions(cell, examples, indices),
                    self.train_timeout,
                )
            )
        return Work(cell, examples, [fold for fold, _ in parts], tasks)

    def prerequisites(self, works: Sequence[Work]) -> dict[int, Task]:
        """Map the id of each task that needs shared training to the task that does it."""
        uses = Counter(task.job.key for work in works for task in work.tasks if task.job)
        shared: dict[object, Task] = {}
        needs: dict[int, Task] = {}

        def wait_for(task: Task, goal: Literal["pretrain", "fit"], key: object, title: str) -> Task:
            if key not in shared:
                shared[key] = replace(task, id=next(self.ids), title=title, goal=goal)
            needs[task.id] = shared[key]
            return shared[key]

        for work in works:
            system, record, domain = work.cell.system, work.cell.record, work.cell.domain
            for task in work.tasks:
                if system is None or task.job is None or task.job.model_folder(self.cache).exists():
                    continue
                first = task
                if uses[task.job.key] > 1 and system.can_save:
                    first = wait_for(task, "fit", task.job.key, f"{record.label}, shared model")
                if domain and type(system).pretrain is not System.pretrain:
                    key = work.cell.fingerprint, domain.fingerprint, record.seed
                    wait_for(first, "pretrain", key, f"{record.label}, shared pretraining")
        return needs

    @property
    def _can_keep(self) -> bool:
        """A system that learns nothing can run without a cache, as under a read-only home folder."""
        folder = files.nearest_existing(self.cache.root)
        return folder.is_dir() and os.access(folder, os.W_OK)

    def _job(self, cell: Cell, fold: Fold) -> TrainingJob:
        return TrainingJob.of(cell.fingerprint, fold, cell.domain, cell.record.seed, self.parcels)

    def _questions(self, cell: Cell, examples: Sequence[Example], indices: Sequence[int]) -> Questions:
        record, system = cell.record, cell.system
        documents, part = [examples[index].document for index in indices], files.digest(list(indices))
        # The other systems are built in, and answer faster than their answers could be kept.
        journal = cell.code or (system and (system.threaded or system.works_in_batches))
        return Questions(
            self.parcels.put((record.data_hash, part), documents) if self.remote else Parcel(documents),
            record.k,
            self.timeout,
            self.cache.path(ANSWERS, [record.key, part]) if journal and self._can_keep else None,
            self._job(cell, cell.afterwards.whole(record.seed)) if cell.afterwards else None,
        )
