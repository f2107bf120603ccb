"""Worker processes. Each has a pipe of its own, so that one which dies takes only its task with it."""

import ctypes
import gc
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Protocol

import cloudpickle
from loky.backend import get_context

from bench.core import defaults, progress
from bench.core.errors import BenchError
from bench.running.extraction import Journal
from bench.running.tasks import Task, TaskResult

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_SET_PARENT_DEATH_SIGNAL = 1
_MAX_FATAL_DOCUMENTS = 5
"""A task that has lost more workers than this to single documents is given up."""

pack, unpack = cloudpickle.dumps, cloudpickle.loads


class Slot(NamedTuple):
    device: str
    threads: int


class Pool(Protocol):
    """Where tasks are done."""

    @property
    def has_gpu(self) -> bool: ...

    def slot(self, threaded: bool) -> Slot:
        """What a task of this kind is given."""

    def perform(self, tasks: Sequence[Task], threaded: bool) -> Iterator[tuple[int, TaskResult | BenchError]]:
        """Each task's index and outcome, as it ends."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Machine:
    """This machine: a worker for each core, or for threaded systems one for each device."""

    jobs: int
    devices: Sequence[str]

    @property
    def has_gpu(self) -> bool:
        return self.devices[0] != "cpu"

    def slot(self, threaded: bool) -> Slot:
        # Always the same number of threads, however many tasks there are, because float sums depend on it.
        return Slot(self.devices[0], max(1, self.jobs // len(self.devices))) if threaded else Slot("cpu", 1)

    def perform(self, tasks: Sequence[Task], threaded: bool) -> Iterator[tuple[int, TaskResult | BenchError]]:
        slot = self.slot(threaded)
        slots = (
            [slot._replace(device=device) for device in self.devices]
            if threaded
            else [slot] * min(self.jobs, len(tasks))
        )
        with TemporaryDirectory() as folder:
            yield from _perform(
                tasks,
                [_Worker(slot, Journal(Path(folder, str(n)))) for n, slot in enumerate(slots[: len(tasks)])],
            )

    def close(self) -> None:
        """Workers end with each call of `perform`."""


def _perform(tasks: Sequence[Task], idle: list["_Worker"]) -> Iterator[tuple[int, TaskResult | BenchError]]:
    waiting = deque(enumerate(tasks))
    busy: dict[object, tuple[_Worker, int, Task]] = {}
    try:
        while waiting or busy:
            while waiting and idle:
                (index, task), worker = waiting.popleft(), idle.pop()
                busy[worker.pipe] = worker, index, task
                worker.send(task)
            for pipe in wait([worker.pipe for worker, *_ in busy.values()]):
                worker, index, task = busy[pipe]
                message = worker.receive()
                if isinstance(message, progress.Update):
                    progress.send(message._replace(activity=f"{task.title}: {message.activity}"))
                    continue
                del busy[pipe]
                retry = (
                    _after_death(task, worker.journal.take(), str(message)) if worker.pipe.closed else None
                )
                if retry:
                    waiting.appendleft((index, retry))
                if not worker.pipe.closed:
                    idle.append(worker)
                elif waiting:
                    idle.append(_Worker(worker.slot, worker.journal))
                if not retry:
                    yield index, message
    finally:
        for worker, *_ in busy.values():
            worker.process.terminate()
        stopping = [*idle, *(worker for worker, *_ in busy.values())]
        for worker in stopping:
            worker.pipe.close()
        for worker in stopping:
            worker.end()


def _after_death(task: Task, in_hand: range, error: str) -> Task | None:
    """The task to try next: without the document that the worker died on, or with its batch taken apart."""
    if len(in_hand) > 1:
        return replace(task, suspects=task.suspects | set(in_hand))
    if in_hand and len(task.fatal) < _MAX_FATAL_DOCUMENTS:
        return replace(task, fatal={**task.fatal, in_hand[0]: error})
    return None


class _Worker:
    def __init__(self, slot: Slot, journal: Journal) -> None:
        # Unlike multiprocessing's, loky's processes do not run the caller's script again.
        context = get_context("loky")
        self.slot, self.journal = slot, journal
        self.pipe, theirs = context.Pipe()
        # A fixed hash seed keeps the order of sets, and so wrapped libraries' ties, the same in every run.
        environment = dict.fromkeys(_THREAD_VARIABLES, str(slot.threads)) | {"PYTHONHASHSEED": "0"}
        self.process = context.Process(
            target=_serve, args=(theirs, slot.device, journal, os.getpid()), env=environment
        )
        self.process.start()
        theirs.close()

    def send(self, task: Task) -> None:
        try:
            self.pipe.send_bytes(pack(task))
        except ConnectionError:
            return  # It has died, which `receive` reports.

    def receive(self) -> progress.Update | TaskResult | BenchError:
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            self.pipe.close()
            self.end()
            return BenchError(f"the end of its worker process, with exit code {self.process.exitcode}")

    def end(self) -> None:
        self.process.join(5)
        if self.process.is_alive():
            os.kill(self.process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
            self.process.join()


def _serve(pipe: Connection, device: str, journal: Journal, parent: int) -> None:
    os.dup2(2, 1)  # What a system prints must not end up in `--json` output.
    gc.set_threshold(defaults.GC_THRESHOLD)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with_parent(parent)
    with progress.listening(pipe.send):
        while True:
            try:
                task = unpack(pipe.recv_bytes())
            except (EOFError, ConnectionError):
                return
            pipe.send(task(device, journal))


def end_with_parent(parent: int) -> None:
    """Make this process end when its parent, which has this process id, does.

    An orphan would go on training, and keep the next run out of its checkpoint.
    """

    def follow() -> None:
        while os.getppid() == parent or os.name == "nt":
            time.sleep(0.5)
        os._exit(1)

    if sys.platform == "linux":
        # The kernel's signal also ends a process that is within one long call of compiled code.
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    threading.Thread(target=follow, daemon=True).start()
