"""Carrying out a plan. Each cell is stored as soon as its last task ends."""

import logging
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bench.core import progress
from bench.core.errors import BenchError
from bench.data.loader import DatasetLoader
from bench.io import files
from bench.io.cache import Cache
from bench.results.datasets import record_dataset
from bench.results.records import now
from bench.results.rematching import match_again
from bench.results.store import Store
from bench.running.completion import completed
from bench.running.division import Divider, Work
from bench.running.parcels import open_parcels
from bench.running.plan import Cell
from bench.running.tasks import Questions, Task
from bench.running.workers import Pool

log = logging.getLogger("bench")


@dataclass(frozen=True)
class Executor:
    store: Store
    loader: DatasetLoader
    cache: Cache
    pool: Pool
    timeout: float
    train_timeout: float | None = None
    force: bool = False

    def execute(self, cells: Sequence[Cell]) -> None:
        """Leave every cell's record stored, whether it was reused, computed, skipped or failed."""
        for card in {
            cell.dataset.key: cell.dataset for cell in cells if cell.stored or cell.pending
        }.values():
            record_dataset(self.store, self.loader, card)
            match_again(self.store, card.name, self.loader.test(card))
        for message in dict.fromkeys(str(cell.error) for cell in cells if cell.error):
            log.warning("%s", message)
        for cell in cells:
            if cell.error:
                cell.record = self.store.put(cell.record)
            elif cell.stored and cell.record.origin == cell.dataset.origin:
                cell.record = self.store.request(cell.record)
            elif cell.stored:
                cell.record = self.store.copy(cell.record, cell.dataset.origin)
        # Those that learn nothing come first, so that no training keeps them waiting.
        pending = sorted((cell for cell in cells if cell.pending), key=lambda cell: bool(cell.learns_from))
        if not pending:
            return
        with progress.activity("cells", len(pending)) as advance, open_parcels(self.cache) as parcels:
            divider = Divider(self.cache, parcels, self.timeout, self.train_timeout, self.pool.remote)
            for threaded in (False, True):
                own = [cell for cell in pending if cell.system and cell.system.threaded == threaded]
                for _ in self._compute(own, divider, threaded):
                    advance(1)

    def _compute(self, cells: Sequence[Cell], divider: Divider, threaded: bool) -> Iterator[Cell]:
        """Do the cells' tasks, each after its shared training, and yield each cell as it is stored."""
        works = []
        for cell in cells:
            try:
                works.append(divider.divide(cell))
            except BenchError as error:
                yield self._fail(cell, error)
        for work in works if self.force else ():
            self._forget(work, models=True)
        needs = divider.prerequisites(works)
        ready: dict[int, Task] = {}
        waiting: dict[int, dict[int, Task]] = defaultdict(dict)
        served: dict[int, dict[int, Work]] = defaultdict(dict)
        for work in works:
            for task in work.tasks:
                while task.id in needs:
                    served[task.id][id(work)] = work
                    waiting[needs[task.id].id][task.id], task = task, needs[task.id]
                served[task.id][id(work)], ready[task.id] = work, task
        queue = deque(ready.values())
        for task, outcome in self.pool.perform(queue, threaded):
            for work in [work for work in served[task.id].values() if not work.cell.error]:
                if isinstance(outcome, BenchError):
                    yield self._fail(work.cell, outcome)
                    continue
                work.results[task.id] = outcome
                if work.is_complete:
                    yield self._store(work, self.pool.slot(threaded).threads)
            following = [*waiting.pop(task.id, {}).values(), *queue]
            queue.clear()
            queue += (own for own in following if not all(w.cell.error for w in served[own.id].values()))

    def _store(self, work: Work, threads: int) -> Cell:
        try:
            record, lines, diagnostics, attachments = completed(work, threads)
        except BenchError as error:
            return self._fail(work.cell, error)
        if record.reason:
            log.warning("%s on %s: %s", record.label, record.dataset, record.reason)
        if record.untraced:
            log.info(
                "%s %s, which cannot be checked, so every run computes it again. To have its results "
                "reused, give its class `version = 1`, and raise that when its answers may have changed.",
                record.label,
                record.untraced,
            )
        work.cell.record = self.store.put(record, lines, diagnostics, attachments)
        work.results.clear()
        if record.status == "ok":
            learning = work.cell.learning  # The model of a cross-validation fold serves no other cell.
            self._forget(work, models=learning is not None and learning.split is None)
        return work.cell

    def _forget(self, work: Work, *, models: bool) -> None:
        """Remove a cell's kept answers from the cache and, if asked, its models."""
        for task in work.tasks:
            if isinstance(task.goal, Questions) and task.goal.journal:
                files.remove(task.goal.journal)
            if models and task.job:
                task.job.discard(self.cache)

    def _fail(self, cell: Cell, error: BenchError) -> Cell:
        cell.fail(error, optional=cell.optional)
        log.warning("%s on %s %s: %s", cell.record.label, cell.record.dataset, cell.record.status, error)
        cell.record = self.store.put(cell.record.model_copy(update={"requested": now()}))
        return cell
