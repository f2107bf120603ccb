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
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Protocol

import cloudpickle
from loky.backend import get_context

from bench.core import defaults, progress
from bench.core.errors import BenchError
from bench.running.journal import InHand
from bench.running.tasks import Outcome, Questions, Task

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_SET_PARENT_DEATH_SIGNAL = 1
_MAX_WORKERS = 4_096
_MAX_FATAL_DOCUMENTS = 5
"""A task that has lost more workers than this to single documents is given up."""

pack, unpack = cloudpickle.dumps, cloudpickle.loads


class Slot(NamedTuple):
    device: str
    threads: int


class Sendable(Protocol):
    """What a worker can do. One that has `code` gets a new process."""

    @property
    def code(self) -> object: ...

    def __call__(self, device: str, in_hand: Any) -> object: ...


class Pool(Protocol):
    """Where tasks are done."""

    remote: bool
    devices: Sequence[str]
    """One entry for each GPU, or only `cpu`."""

    def slot(self, threaded: bool) -> Slot:
        """Say what a task of this kind is given."""

    def perform(self, queue: deque[Task], threaded: bool) -> Iterator[tuple[Task, Outcome]]:
        """Take tasks from the queue, and yield each as it ends. The caller may then change the queue."""

    def close(self) -> None: ...


@dataclass
class Machine:
    """This machine: a worker for each core, or for threaded systems one for each device."""

    jobs: int
    devices: Sequence[str]
    remote: bool = False

    def slot(self, threaded: bool) -> Slot:
        # Always the same number of threads, however many tasks there are, because float sums depend on it.
        return Slot(self.devices[0], max(1, self.jobs // len(self.devices))) if threaded else Slot("cpu", 1)

    def perform(self, queue: deque[Task], threaded: bool) -> Iterator[tuple[Task, Outcome]]:
        slot = self.slot(threaded)
        slots = (
            [slot._replace(device=device) for device in self.devices]
            if threaded
            else [slot] * min(self.jobs, _MAX_WORKERS)
        )
        with TemporaryDirectory() as folder:
            yield from _perform(
                queue, [Worker(slot, InHand(Path(folder, str(n)))) for n, slot in enumerate(slots)]
            )

    def close(self) -> None:
        """Workers end with each call of `perform`."""


def _perform(queue: deque[Task], workers: list["Worker"]) -> Iterator[tuple[Task, Outcome]]:
    idle = workers[::-1]
    busy: dict[object, tuple[Worker, Task]] = {}
    try:
        while queue or busy:
            while queue and idle:
                task, worker = queue.popleft(), idle.pop()
                busy[worker.send(task)] = worker, task
            for pipe in wait([worker.pipe for worker, _ in busy.values()]):
                worker, task = busy[pipe]
                message = worker.receive()
                if isinstance(message, progress.Update):
                    progress.send(message._replace(activity=f"{task.title}: {message.activity}"))
                    continue
                del busy[pipe]
                idle.append(worker)
                retry = (
                    _after_death(task, worker.in_hand.take(), str(message))
                    if worker.pipe.closed and worker.in_hand
                    else None
                )
                # A plug-in leaves state behind, and after an error a GPU may refuse all further work.
                if task.code or isinstance(message, BenchError) or message.extraction.has_failures:
                    worker.stop()
                if retry:
                    queue.appendleft(retry)
                else:
                    yield task, message
    finally:
        for worker, _ in busy.values():
            worker.process.terminate()
        for worker in filter(lambda worker: worker.process, workers):
            worker.pipe.close()
        for worker in workers:
            worker.stop()


def _after_death(task: Task, in_hand: range, error: str) -> Task | None:
    """Give the task to try next, without the document that the worker died on or with its batch split."""
    if not isinstance(task.goal, Questions) or not in_hand:
        return None
    deaths = task.goal.deaths
    if len(in_hand) > 1:
        deaths = replace(deaths, suspects=deaths.suspects | set(in_hand))
    elif len(deaths.fatal) < _MAX_FATAL_DOCUMENTS:
        deaths = replace(deaths, fatal={**deaths.fatal, in_hand[0]: error})
    else:
        return None
    return replace(task, goal=replace(task.goal, deaths=deaths))


class Worker:
    """A place for one task at a time. Its process starts when a task needs one."""

    pipe: Connection

    def __init__(self, slot: Slot, in_hand: InHand | None = None) -> None:
        self.slot, self.in_hand = slot, in_hand
        self.process: Any = None

    def send(self, task: Sendable) -> Connection:
        if task.code:
            self.stop()
        if not self.process:
            self._start()
        with suppress(ConnectionError):  # It has died, which `receive` reports.
            self.pipe.send_bytes(pack(task))
        return self.pipe

    def receive(self) -> Any:
        """Give a progress update, what the task returned, or a `BenchError` if the process has died."""
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            return BenchError(f"the end of its worker process, with exit code {self.stop()}")

    def stop(self) -> int | None:
        """End the process, if there is one, and give its exit code."""
        process, self.process = self.process, None
        if not process:
            return None
        self.pipe.close()
        process.join(5)
        if process.is_alive():
            os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
            process.join()
        return process.exitcode

    def _start(self) -> None:
        # Unlike multiprocessing's, loky's processes do not run the caller's script again.
        context = get_context("loky")
        self.pipe, theirs = context.Pipe()
        # A fixed hash seed keeps the order of sets, and so wrapped libraries' ties, the same in every run.
        environment = dict.fromkeys(_THREAD_VARIABLES, str(self.slot.threads)) | {"PYTHONHASHSEED": "0"}
        arguments = theirs, self.slot.device, self.in_hand, os.getpid()
        self.process = context.Process(target=_serve, args=arguments, env=environment)
        self.process.start()
        theirs.close()


def _serve(pipe: Connection, device: str, in_hand: InHand | None, parent: int) -> None:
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
            pipe.send(task(device, in_hand))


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
