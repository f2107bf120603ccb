"""Carrying out a plan: cells are cut into tasks, and each is stored as soon as its last task ends."""

import logging
import platform
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bench.core import progress
from bench.core.documents import Example
from bench.core.errors import BenchError
from bench.data.folds import NO_FOLD
from bench.data.loader import DatasetLoader
from bench.io.cache import Cache
from bench.results.datasets import record_dataset
from bench.results.records import CellRecord, Failure, Learnt, Pretrained, Timings, now
from bench.results.store import Store
from bench.running import identity
from bench.running.models import TrainingJob
from bench.running.plan import Cell
from bench.running.tasks import Task, TaskResult
from bench.running.workers import Pool
from bench.text import KeyedText
from bench.text.matching import match_gold

log = logging.getLogger("bench")
_STRETCH = 1_000
"""Documents in one task of a system that does not learn from the dataset."""


@dataclass
class _Work:
    cell: Cell
    examples: Sequence[Example]
    tasks: list[Task]
    done: dict[int, TaskResult] = field(default_factory=dict)


@dataclass(frozen=True)
class Executor:
    store: Store
    loader: DatasetLoader
    cache: Cache
    pool: Pool
    timeout: float

    def execute(self, cells: Sequence[Cell]) -> None:
        """Leave every cell's record stored, whether it was reused, computed, skipped or failed."""
        for card in {cell.card.name: cell.card for cell in cells if cell.stored or cell.pending}.values():
            record_dataset(self.store, self.loader, card)
        for message in dict.fromkeys(str(cell.error) for cell in cells if cell.error):
            log.warning("%s", message)
        for cell in cells:
            if not cell.pending:
                cell.record = self.store.request(cell.record) if cell.stored else self.store.put(cell.record)
        pending = [cell for cell in cells if cell.pending]
        if not pending:
            return
        with progress.activity("cells", len(pending)) as advance:
            for threaded in (False, True):
                works = [self._divide(cell) for cell in pending if cell.threaded == threaded]
                parts = [(work, number) for work in works for number in range(len(work.tasks))]
                for index, outcome in self.pool.perform(
                    [work.tasks[number] for work, number in parts], threaded
                ):
                    advance(self._collect(*parts[index], outcome, self.pool.slot(threaded).threads))

    def _divide(self, cell: Cell) -> _Work:
        assert cell.test is not None
        record = cell.record
        examples = cell.test.examples[: record.limit]
        parts: list[tuple[TrainingJob | None, Sequence[int]]] = []
        further = None
        if cell.learning:
            try:
                folds = cell.learning.folds(record.seed)
            except BenchError as error:
                folds = []
                self._fail(cell, error)
            for fold in folds:
                if tested := [index for index in fold.test if index < len(examples)]:
                    lesson = TrainingJob(fold, cell.domain, record.seed)
                    if cell.further:
                        lesson, further = replace(lesson, fold=NO_FOLD), lesson
                    parts.append((lesson, tested))
        else:
            shared = TrainingJob(NO_FOLD, cell.domain, record.seed) if cell.learns else None
            parts = [
                (shared, range(len(examples))[at : at + _STRETCH]) for at in range(0, len(examples), _STRETCH)
            ]
        tasks = []
        for number, (taught, indices) in enumerate(parts, 1):
            title = f"{record.label} on {record.dataset}" + (
                f" ({number}/{len(parts)})" if len(parts) > 1 else ""
            )
            documents = tuple(examples[index].document for index in indices)
            tasks.append(
                Task(
                    title,
                    cell.recipe,
                    taught,
                    documents,
                    record.k,
                    record.seed,
                    self.cache,
                    self.timeout,
                    further,
                )
            )
        return _Work(cell, examples, tasks)

    def _collect(self, work: _Work, number: int, outcome: TaskResult | BenchError, threads: int) -> bool:
        """Take one task's outcome, and say whether that ends its cell."""
        if work.cell.error:
            return False
        if isinstance(outcome, BenchError):
            self._fail(work.cell, outcome)
            return True
        work.done[number] = outcome
        if len(work.done) < len(work.tasks):
            return False
        outcomes = [work.done.pop(index) for index in range(len(work.tasks))]
        lines = {line["id"]: line for done in outcomes for line in done.extraction.lines}
        ordered = [lines[example.document.id] for example in work.examples]
        failures = [Failure(id=line["id"], error=line["error"]) for line in ordered if "error" in line]
        record = _complete(work, outcomes, failures).model_copy(update={"threads": threads})
        if record.reason:
            log.warning("%s on %s: %s", record.label, record.dataset, record.reason)
        work.cell.record = self.store.put(
            record, ordered, [done.diagnostics for done in outcomes], outcomes[0].further
        )
        return True

    def _fail(self, cell: Cell, error: BenchError) -> None:
        cell.fail(error, optional=cell.optional)
        log.warning("%s on %s %s: %s", cell.record.label, cell.record.dataset, cell.record.status, error)
        cell.record = self.store.put(cell.record.model_copy(update={"requested": now()}))


def _complete(work: _Work, outcomes: Sequence[TaskResult], failures: list[Failure]) -> CellRecord:
    record = work.cell.record.model_copy(update={"created": now(), "requested": now(), "failures": failures})
    if failures:
        record.status = "failed"
        record.reason = (
            f"{len(failures):,} of {len(work.examples):,} documents failed and score as having no "
            f"prediction; the first, {failures[0].id!r}, with {failures[0].error}"
        )
    record.device = outcomes[0].device
    record.versions = record.versions | identity.library_versions(("keyphrase-bench", "nltk", "numpy"))
    record.versions["python"] = platform.python_version()
    if outcomes[0].torch_version:
        record.versions["torch"] = outcomes[0].torch_version
    record.timings = _timings(outcomes, shared=work.cell.domain_use == "only")
    if work.cell.learning and not work.cell.further:
        folds = [task.lesson.fold for task in work.tasks if task.lesson]
        record.learnt = Learnt(
            source=work.cell.learning.description,
            train=[len(fold.train) for fold in folds],
            selection=[len(fold.selection) for fold in folds],
            removed=[fold.removed for fold in folds],
        )
    if outcomes[0].fitted and outcomes[0].fitted.census:
        record.pretrained = Pretrained(**outcomes[0].fitted.census, use=work.cell.domain_use or "text")
    read = {
        document.id: count
        for task, done in zip(work.tasks, outcomes, strict=True)
        for document, count in zip(task.documents, done.characters_read, strict=True)
    }
    record.gold_unread = sum(_gold_unread(example, read[example.document.id]) for example in work.examples)
    return record


def _timings(outcomes: Sequence[TaskResult], *, shared: bool) -> Timings:
    fits = [done.fitted.seconds for done in outcomes if done.fitted]
    calls = [done.extraction.calls for done in outcomes]
    warm = [call for made in calls for call in made[1:] or made]
    seconds = sum(taken for _, taken in warm)
    return Timings(
        fit_seconds=round(sum(fits[:1] if shared else fits), 3),
        extract_seconds=round(sum(taken for made in calls for _, taken in made), 3),
        documents_per_second=round(sum(count for count, _ in warm) / seconds, 2) if seconds else None,
    )


def _gold_unread(example: Example, characters: int) -> int:
    whole = example.document.text
    if characters >= len(whole):
        return 0
    everywhere, in_reach = (
        match_gold(example, KeyedText.of(part, example.language)) for part in (whole, whole[:characters])
    )
    return sum(gold.present and not near.present for gold, near in zip(everywhere, in_reach, strict=True))
