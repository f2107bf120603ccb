"""The same tasks on a Dask cluster whose workers share the caller's file system (docs/cluster.md)."""

import asyncio
import multiprocessing
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from bench.core import devices, progress
from bench.core.errors import BenchError, InputError
from bench.running import workers
from bench.running.tasks import Outcome, Task
from bench.running.workers import Slot

GPU = "GPU"
"""The Dask resource that a worker with a GPU declares."""
_CONNECT_SECONDS = 10


class Cluster:
    """Implements `workers.Pool`."""

    remote = True

    def __init__(self, address: str, device: str | None, threads: int) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask. Install this package's `cluster` extra.") from None
        if device not in (None, "auto", "cpu", "cuda"):
            raise InputError(
                "On a cluster --device is cpu or cuda; each worker uses the GPU that it was given."
            )
        try:
            # In a thread of its own, because a notebook's thread already runs an event loop.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, _greet(address)).result()
            self._client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address} ({type(error).__name__}). Check the address."
            ) from None
        self._threads = threads
        if device not in ("cpu", "cuda"):
            with progress.activity("waiting for the cluster's first worker"):
                self._client.wait_for_workers(1)
        present = self._client.scheduler_info(n_workers=-1)["workers"].values()
        # With --device cuda, the workers that have GPUs may still be queueing.
        gpus = max(device == "cuda", sum(bool(worker["resources"].get(GPU)) for worker in present))
        self.devices: Sequence[str] = ["cuda"] * gpus if gpus and device != "cpu" else ["cpu"]

    def slot(self, threaded: bool) -> Slot:
        return Slot(self.devices[0], self._threads) if threaded else Slot("cpu", 1)

    def perform(self, queue: deque[Task], threaded: bool) -> Iterator[tuple[Task, Outcome]]:
        from distributed import as_completed

        slot = self.slot(threaded)
        resources = {GPU: 1} if slot.device == "cuda" else None
        running: dict[object, Task] = {}
        ending = as_completed(loop=self._client.loop)
        while queue or running:
            while queue:
                task = queue.popleft()
                # As bytes, so that Dask does not search the task for futures.
                future = self._client.submit(
                    _perform, workers.pack(task), slot, resources=resources, pure=False, priority=-task.id
                )
                running[future] = task
                ending.add(future)
            future = next(ending)
            try:
                outcome = future.result()
            except Exception as error:
                outcome = BenchError(f"The cluster could not finish it ({type(error).__name__}).")
            yield running.pop(future), outcome

    def close(self) -> None:
        self._client.close()


async def _greet(address: str) -> None:
    """Dask's client waits for ever on an open port that is not a scheduler's, such as the dashboard's."""
    from distributed import Security, rpc

    async with rpc(address, connection_args=Security().get_connection_args("client")) as scheduler:
        await asyncio.wait_for(scheduler.identity(), _CONNECT_SECONDS)


def _perform(packed: bytes, slot: Slot) -> Outcome:
    """In a process of its own, as on one machine, so that time limits and crashes are handled alike."""
    # Dask's workers are daemons, which multiprocessing allows no children for fear of orphans. Ours end
    # with their parent.
    multiprocessing.current_process().daemon = False
    local = workers.Machine(slot.threads, devices.resolve(slot.device)[:1])
    ((_, outcome),) = local.perform(deque([workers.unpack(packed)]), threaded=True)
    return outcome
