"""What a run is about to do, for a dry run and for the notice before a real one."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from bench.data.loader import DatasetLoader, PendingDownloadError
from bench.io import files
from bench.io.housekeeping import DATA, usage
from bench.running import request
from bench.running.plan import Cell
from bench.running.run import Run
from bench.running.workers import Pool

if TYPE_CHECKING:
    from bench.running.estimate import Estimate


@dataclass(frozen=True)
class PlannedCell:
    dataset: str
    system: str
    seed: int
    plan: str
    """What would happen to it, such as "stored", "extract", or "skip: " and the reason."""


@dataclass(frozen=True)
class Plan:
    """What `bench.plan` returns."""

    profile: str
    cells: list[PlannedCell]
    estimate: "Estimate | None"
    """The downloads, disk space and rough time of what is not stored. It is None if nothing is to be done."""
    shortage: str | None = None
    """Why the run would stop at once, if a disk is too small for it."""

    def describe(self) -> str:
        cost = self.estimate.describe() if self.estimate else "There is nothing to compute."
        return "\n".join(filter(None, [f"Profile: {self.profile}.", cost, self.shortage]))


def preview(cells: Sequence[Cell], profile: str, loader: DatasetLoader, run: Run, pool: Pool) -> Plan:
    """Describe cells that were planned with a loader that does not download."""
    planned = [
        PlannedCell(own.card.name, own.record.label, own.record.seed, _intention(own)) for own in cells
    ]
    if not loader.pending() and not any(cell.pending for cell in cells):
        return Plan(profile, planned, None)
    from bench.running.estimate import estimate

    corpora = request.resolve_corpora(run.corpora, [cell.card for cell in cells])
    cost = estimate(cells, loader, pool.devices, run.cores, corpora)
    return Plan(profile, planned, cost, _shortage(cost, loader.folder, run))


def _shortage(cost: "Estimate", data_folder: Path, run: Run) -> str | None:
    """Compare what the data folder, the cache and the results need with what is free on their disks."""
    from rich.filesize import decimal

    def shortage(kept: int) -> str | None:
        models = cost.download_bytes - cost.dataset_bytes + max(0, cost.cache_bytes - kept)
        needs = [
            (data_folder, cost.dataset_bytes),
            (run.cache.root, models),
            (run.store.folder, cost.result_bytes),
        ]
        disks: dict[int, list[tuple[Path, int]]] = defaultdict(list)
        for folder, size in needs:
            existing = files.nearest_existing(folder)
            disks[existing.stat().st_dev] += [(folder, size)] if size else []
        for own in filter(None, disks.values()):
            needed, free = (
                sum(size for _, size in own),
                shutil.disk_usage(files.nearest_existing(own[0][0])).free,
            )
            if needed > free:
                folders = " and ".join(str(folder) for folder, _ in own)
                return (
                    f"The run needs about {decimal(needed)} in {folders}, "
                    f"and only {decimal(free)} is free there. Free some space (see `bench cache`), point "
                    "BENCH_CACHE_DIR or --data-dir at a larger disk, or run fewer systems at a time."
                )
        return None

    # The estimate is for an empty cache, so what a resumed run has there already may be enough.
    return shortage(0) and shortage(sum(own.bytes for own in usage(run.cache) if own.kind != DATA))


def _intention(cell: Cell) -> str:
    if cell.stored:
        return "stored"
    if isinstance(cell.error, PendingDownloadError):
        return "download, then train and extract" if cell.learns_from else "download, then extract"
    if cell.error:
        return f"{'skip' if cell.record.status == 'skipped' else 'fail'}: {cell.record.reason}"
    steps = []
    if cell.domain and cell.learns_from:
        steps.append(f"{'pretrain' if cell.learns_from.domain == 'text' else 'train'} (once for its domain)")
    if cell.learning:
        steps.append(f"train ({cell.learning.description})")
    steps.append("extract")
    if cell.afterwards:
        steps.append(f"train further ({cell.afterwards.description})")
    return ", ".join(steps)
