"""Worker processes. Each has a pipe of its own, so that one which dies takes only its task with it."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import NamedTuple

import cloudpickle
from loky.backend import get_context

from bench import progress
from bench.errors import BenchError
from bench.running.tasks import Done, Task

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class Slot(NamedTuple):
    device: str
    threads: int


def perform(tasks: Sequence[Task], slots: Sequence[Slot]) -> Iterator[tuple[int, Done | BenchError]]:
    """Each task's index and outcome, as it ends."""
    waiting, idle = deque(enumerate(tasks)), [_Worker(slot) for slot in slots[: len(tasks)]]
    busy: dict[object, tuple[_Worker, int]] = {}
    try:
        while waiting or busy:
            while waiting and idle:
                (index, task), worker = waiting.popleft(), idle.pop()
                busy[worker.pipe] = worker, index
                worker.send(task)
            for pipe in wait([worker.pipe for worker, _ in busy.values()]):
                worker, index = busy[pipe]
                message = worker.receive()
                if isinstance(message, progress.Update):
                    progress.send(message._replace(activity=f"{tasks[index].title}: {message.activity}"))
                    continue
                del busy[pipe]
                if not worker.pipe.closed:
                    idle.append(worker)
                elif waiting:
                    idle.append(_Worker(worker.slot))
                yield index, message
    finally:
        for worker, _ in busy.values():
            worker.process.terminate()
        stopping = [*idle, *(worker for worker, _ in busy.values())]
        for worker in stopping:
            worker.pipe.close()
        for worker in stopping:
            worker.end()


class _Worker:
    def __init__(self, slot: Slot) -> None:
        # Unlike multiprocessing's, loky's processes do not run the caller's script again.
        context = get_context("loky")
        self.slot = slot
        self.pipe, theirs = context.Pipe()
        # A fixed hash seed keeps the order of sets, and so wrapped libraries' ties, the same in every run.
        environment = dict.fromkeys(_THREAD_VARIABLES, str(slot.threads)) | {"PYTHONHASHSEED": "0"}
        self.process = context.Process(
            target=_serve, args=(theirs, slot.device, os.getpid()), env=environment
        )
        self.process.start()
        theirs.close()

    def send(self, task: Task) -> None:
        try:
            self.pipe.send_bytes(cloudpickle.dumps(task))
        except ConnectionError:
            return  # It has died, which `receive` reports.

    def receive(self) -> progress.Update | Done | BenchError:
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            self.pipe.close()
            self.end()
            return BenchError(f"Its worker process ended with exit code {self.process.exitcode}.")

    def end(self) -> None:
        self.process.join(5)
        if self.process.is_alive():
            os.kill(self.process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
            self.process.join()


def _serve(pipe: Connection, device: str, parent: int) -> None:
    os.dup2(2, 1)  # What a system prints must not end up in `--json` output.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()
    with progress.listening(pipe.send):
        while True:
            try:
                task = cloudpickle.loads(pipe.recv_bytes())
            except (EOFError, ConnectionError):
                return
            pipe.send(task(device))


def _follow(parent: int) -> None:
    """End with the run: an orphan would go on training, and keep the next run out of its checkpoint."""
    while os.getppid() == parent or os.name == "nt":
        time.sleep(0.5)
    os._exit(1)
