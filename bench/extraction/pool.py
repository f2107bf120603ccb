"""Spreading batches over worker processes, and giving their results back in the input's order."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from multiprocessing.connection import wait
from typing import Any, NamedTuple

import cloudpickle

from bench.core.errors import BenchError
from bench.core.system import System
from bench.extraction.batches import Batch, Batches, Work
from bench.running.workers import Slot, Worker

_AHEAD = 4
"""The most batches for each worker whose results may wait behind a slower one."""
_MOST_DEATHS = 20
"""Work is given up once this many documents in a row have ended their workers."""


def in_this_process(system: System, work: Work, batches: Batches) -> Iterator[list[Any]]:
    for batch in batches:
        started = time.perf_counter()
        results = work(system, batch, None)
        batches.took(len(batch), time.perf_counter() - started)
        yield results


class _Answer(NamedTuple):
    results: list[Any] | BenchError
    """An error here is one that would befall every document, such as a server that is down."""
    seconds: float


@dataclass(frozen=True)
class _Task:
    loader: bytes
    work: Work
    batch: Batch
    timeout: float | None
    code: None = None

    def __call__(self, device: str, in_hand: object) -> _Answer:
        try:
            system = _load(self.loader)
            started = time.perf_counter()
            return _Answer(self.work(system, self.batch, self.timeout), time.perf_counter() - started)
        except BenchError as error:
            return _Answer(error, 0)
        except Exception as error:
            return _Answer(BenchError(f"The system failed in a worker: {type(error).__name__}: {error}"), 0)


def pack(load: Callable[[], System]) -> bytes | None:
    """Prepare a system's loader for the workers, or return None if its class cannot be sent to one."""
    try:
        return cloudpickle.dumps(load)
    except Exception:  # Whatever the class holds decides what pickling raises.
        return None


@lru_cache(maxsize=1)
def _load(loader: bytes) -> System:
    return cloudpickle.loads(loader)()


@dataclass(eq=False)
class _Job:
    batch: Batch
    results: list[Any] | BenchError | None = None


class Pool:
    """Worker processes, which start when there is work for them. One that dies costs only its document."""

    def __init__(self, size: int, timeout: float | None) -> None:
        self._idle = [Worker(Slot("cpu", 1)) for _ in range(size)]
        self._busy: dict[Any, tuple[Worker, _Job]] = {}
        self._size, self._timeout, self._deaths = size, timeout, 0

    def map(self, loader: bytes, work: Work, batches: Batches) -> Iterator[list[Any]]:
        """Yield each batch's results. Each worker calls the packed `loader` once, for its own system."""
        unfinished: deque[_Job] = deque()
        unsent: deque[_Job] = deque()
        while True:
            # One batch is read ahead, so that no worker waits for the input to be parsed.
            while len(unfinished) < _AHEAD * self._size or (unsent and self._idle):
                if unsent and self._idle:
                    job, worker = unsent.popleft(), self._idle.pop()
                    self._busy[worker.send(_Task(loader, work, job.batch, self._timeout))] = worker, job
                elif not unsent and (batch := next(batches, None)):
                    unfinished.append(_Job(batch))
                    unsent.append(unfinished[-1])
                else:
                    break
            if not unfinished:
                return
            results = unfinished[0].results
            if isinstance(results, BenchError):
                raise results
            for job in self._collect(work, batches, block=results is None):
                parts, at = [_Job([item]) for item in job.batch], unfinished.index(job)
                unfinished.rotate(-at)
                unfinished.popleft()
                unfinished.extendleft(reversed(parts))
                unfinished.rotate(at)
                unsent.extendleft(reversed(parts))
            if results is not None:
                unfinished.popleft()
                yield results

    def _collect(self, work: Work, batches: Batches, *, block: bool) -> list[_Job]:
        """Take in what workers have sent, and return the jobs of several documents whose worker died."""
        lost = []
        for pipe in wait(list(self._busy), None if block else 0):
            worker, job = self._busy[pipe]
            message = worker.receive()
            if isinstance(message, _Answer):
                job.results, self._deaths = message.results, 0
                batches.took(len(job.batch), message.seconds)
            elif not isinstance(message, BenchError):
                continue  # It is the system's own progress.
            elif len(job.batch) > 1:
                lost.append(job)
            elif (deaths := self._deaths + 1) < _MOST_DEATHS:
                job.results, self._deaths = [work.failed(job.batch[0], f"It caused {message}.")], deaths
            else:
                job.results = BenchError(f"{deaths} documents in a row have each caused {message}.")
            del self._busy[pipe]
            self._idle.append(worker)
        return lost

    def close(self) -> None:
        for worker, _ in self._busy.values():
            worker.process.terminate()
        for worker in [*self._idle, *(worker for worker, _ in self._busy.values())]:
            worker.stop()
