"""What a run is about to do, for a dry run and for the notice before a real one."""

from collections.abc import Sequence
from dataclasses import dataclass

from bench.data.loader import DatasetLoader, PendingDownloadError
from bench.running.plan import Cell
from bench.running.run import Run
from bench.running.workers import Pool


@dataclass(frozen=True)
class PlannedCell:
    dataset: str
    system: str
    seed: int
    plan: str
    """What would happen to it, such as "stored", "extract", or "skip: " and the reason."""


@dataclass(frozen=True)
class Plan:
    profile: str
    cells: list[PlannedCell]
    downloads: list[str]
    has_work: bool

    def describe(self) -> str:
        return f"Profile: {self.profile}. To download: {', '.join(self.downloads) or 'nothing'}."

    def require_disk_space(self) -> None:
        pass


def preview(cells: Sequence[Cell], profile: str, loader: DatasetLoader, run: Run, pool: Pool) -> Plan:
    downloads = list(dict.fromkeys([*loader.pending(), *(name for cell in cells for name in cell.downloads)]))
    planned = [
        PlannedCell(cell.card.name, cell.record.label, cell.record.seed, _intention(cell)) for cell in cells
    ]
    return Plan(profile, planned, downloads, bool(downloads) or any(cell.pending for cell in cells))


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
