"""What a run is about to cost: its downloads, the disk that it needs, and a rough time."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rich.filesize import decimal

from bench.core.cost import Cost, Work, Workload
from bench.core.system import System
from bench.core.wording import counted
from bench.data.domain import domain_name
from bench.data.loader import DatasetLoader, PendingDownloadError
from bench.running.plan import Cell
from bench.running.workloads import CellWorkload, Sizer

CPU_OPERATIONS = 1.5e11
"""Floating-point operations in a second on one core, fitted to the times of the reference results."""
GPU_OPERATIONS = 1e13
"""The same on one GPU. This is an assumption for a mid-range card, and has not been measured."""
LAYER_SECONDS = 2e-4
"""The least time that one layer takes for one batch, however small it is."""
_THREAD_EFFICIENCY = 0.8
"""A threaded system is `cores ** _THREAD_EFFICIENCY` times as fast as on one core."""
_CHECKPOINT_MODELS = 8
"""A checkpoint is four times its model, and the next is written before the last is removed."""
_RESULT_BYTES, _SCORING_SECONDS = 1_500, 1e-3
"""For each test document of a cell."""
_NAMED = 6


@dataclass(frozen=True)
class Estimate:
    """What the pending cells of a run will take, if none of their training is in the cache yet."""

    downloads: Mapping[str, int | None] = field(default_factory=dict)
    """The size in bytes of each dataset split and model to download, or None where it is not known."""
    dataset_bytes: int = 0
    """The part of the downloads that goes into the data folder."""
    cache_bytes: int = 0
    """The most that models, checkpoints and shared work take in the cache at one time."""
    result_bytes: int = 0
    seconds: float = 0.0
    """A rough time, without the downloads and the `uncounted` systems."""
    uncounted: tuple[str, ...] = ()
    """The systems that declare no cost."""
    gpus: int = 0
    """The GPUs that the time is for. It is zero if no pending cell would use one."""
    cores: int = 1

    @property
    def download_bytes(self) -> int:
        return sum(filter(None, self.downloads.values()))

    @property
    def disk_bytes(self) -> int:
        return self.download_bytes + self.cache_bytes + self.result_bytes

    def describe(self) -> str:
        """Say it all in three lines: the downloads, the disk and the time."""
        disk = f"Disk: about {decimal(self.disk_bytes, precision=1)}."
        return "\n".join([self._describe_downloads(), disk, self._describe_time()])

    def _describe_downloads(self) -> str:
        if not self.downloads:
            return "To download: nothing."
        sizes = self.downloads
        largest = sorted(sizes, key=lambda name: -(sizes[name] or math.inf))
        named = [f"{name} ({decimal(size) if (size := sizes[name]) else 'size unknown'})" for name in largest]
        if len(named) > _NAMED + 1:
            named[_NAMED:] = [f"and {len(named) - _NAMED} more"]
        total = f", {decimal(self.download_bytes)} in all" if len(sizes) > 1 and self.download_bytes else ""
        return f"To download: {', '.join(named)}{total}."

    def _describe_time(self) -> str:
        left_out = ", ".join(self.uncounted)
        if left_out and not self.seconds:
            return f"Time: not known, because no cost is declared by {left_out}."
        where = counted(self.gpus, "GPU") if self.gpus else counted(self.cores, "core")
        sentences = [f"Time: {rough_duration(self.seconds)} on {where}."]
        if self.gpus:
            sentences.append(
                "That is an estimate from counted operations at an assumed "
                f"{GPU_OPERATIONS / 1e12:g} TFLOP/s, not a measurement, and may be out by several times."
            )
        if left_out:
            sentences.append(f"It leaves out {left_out}, whose cost is not declared.")
        return " ".join(sentences)


def estimate(
    cells: Sequence[Cell],
    loader: DatasetLoader,
    devices: Sequence[str],
    cores: int,
    corpora: Mapping[str, Sequence[Path]] | None = None,
) -> Estimate:
    """Estimate the cells that are still to compute, from a plan that was made without downloading."""
    gpus, sizer = sum(device != "cpu" for device in devices), Sizer(loader, corpora or {})
    datasets, totals, uncounted = loader.pending(), _Totals(), []
    models: dict[str, int | None] = {}
    for cell in cells:
        if cell.system is None or not (cell.pending or isinstance(cell.error, PendingDownloadError)):
            continue
        given = sizer.cell(cell)
        cost = _declared(cell.system, given.workload)
        models |= {name: cost.download_bytes.get(name) if cost else None for name in cell.downloads}
        totals.documents += given.workload.test.documents
        if cost is None:
            uncounted.append(cell.record.label)
        else:
            totals.add(cell, cell.system.threaded, given, cost)
    plain = totals.work[False]
    seconds = _seconds(plain, 0, 1) / cores + _seconds(totals.work[True], gpus, cores)
    return Estimate(
        # A split of no size comes with another's download.
        downloads={name: size for name, size in (datasets | models).items() if size != 0},
        dataset_bytes=sum(filter(None, datasets.values())),
        cache_bytes=totals.kept_bytes + totals.fold_bytes + max(1, gpus) * totals.checkpoint_bytes,
        result_bytes=totals.documents * _RESULT_BYTES,
        seconds=seconds and seconds + totals.documents * _SCORING_SECONDS,
        uncounted=tuple(dict.fromkeys(uncounted)),
        gpus=gpus if totals.work[True].operations else 0,
        cores=cores,
    )


def rough_duration(seconds: float) -> str:
    """Spell a time with one significant figure, which is all that an estimate has."""
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= length:
            return f"roughly {counted(int(float(f'{seconds / length:.1g}')), unit)}"
    return "under a minute"


@dataclass
class _Totals:
    """The sums over cells, in which whatever several cells share counts once."""

    work: dict[bool, Work] = field(default_factory=lambda: {False: Work(), True: Work()})
    """By whether its system is threaded."""
    documents: int = 0
    kept_bytes: int = 0
    fold_bytes: int = 0
    """The most that one cell's cross-validation takes. Its models are dropped once it is stored."""
    checkpoint_bytes: int = 0
    counted: set[object] = field(default_factory=set)

    def add(self, cell: Cell, threaded: bool, given: CellWorkload, cost: Cost) -> None:
        self.work[threaded] += cost.extract
        if not given.fits or not self._is_new((cell.record.label, cell.record.seed, given.source)):
            return
        self.work[threaded] += cost.fit * given.fits
        self.checkpoint_bytes = max(self.checkpoint_bytes, _CHECKPOINT_MODELS * cost.model_bytes)
        if given.fits > 1:
            self.fold_bytes = max(self.fold_bytes, given.fits * cost.model_bytes)
        else:
            self.kept_bytes += cost.model_bytes
        for shared in cost.shared:
            if self._is_new((domain_name(cell.card), shared.key)):
                self.work[threaded] += shared.work
                self.kept_bytes += shared.disk_bytes

    def _is_new(self, key: object) -> bool:
        new = key not in self.counted
        self.counted.add(key)
        return new


def _declared(system: System, workload: Workload) -> Cost | None:
    # A user's class may have a method of this name for another purpose, which must not stop its run.
    try:
        cost = system.estimate_cost(workload)
    except Exception:
        return None
    return cost if isinstance(cost, Cost) else None


def _seconds(work: Work, gpus: int, cores: int) -> float:
    rate = GPU_OPERATIONS if gpus else CPU_OPERATIONS * cores**_THREAD_EFFICIENCY
    return (work.seconds + work.operations / rate + work.layer_calls * LAYER_SECONDS) / max(1, gpus)
