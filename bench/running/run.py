"""A run's options, checked, and the way from them to a plan and to stored cells."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from loky import cpu_count

from bench.core import defaults, devices
from bench.core.errors import InputError
from bench.data.loader import DatasetLoader
from bench.io.cache import Cache, default_root
from bench.results.store import Store
from bench.running import request
from bench.running.cluster import Cluster
from bench.running.execution import Executor
from bench.running.plan import Cell, Planner, TrainingData
from bench.running.workers import Machine, Pool

_MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class Run:
    systems: request.Systems
    datasets: request.Datasets
    data_dir: str | Path | None = None
    results: str | Path = defaults.RESULTS
    profile: str | None = None
    limit: int | None = None
    seeds: Sequence[int] = (0,)
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Changes to each system's settings, by its name."""
    corpora: request.Corpora = field(default_factory=dict)
    """Files of unlabelled text, by domain."""
    k: int = 10
    jobs: int | None = None
    device: str | None = None
    timeout: float = defaults.TIMEOUT
    scheduler: str | None = None
    """The address of a Dask scheduler."""
    cache_dir: Path | None = None

    def __post_init__(self) -> None:
        for name in ("limit", "k", "jobs", "timeout"):
            value = getattr(self, name)
            if value is not None and not 0 < value <= 1e9:
                raise InputError(f"--{name} has to be above zero and at most a billion, not {value}.")
        check_seeds(self.seeds)

    @property
    def cache(self) -> Cache:
        return Cache(self.cache_dir or default_root())

    def open_pool(self) -> Pool:
        jobs = self.jobs or cpu_count(only_physical_cores=True)
        return (
            Cluster(self.scheduler, self.device, jobs)
            if self.scheduler
            else Machine(jobs, devices.resolve(self.device))
        )

    def plan(self, loader: DatasetLoader, pool: Pool) -> tuple[list[Cell], str]:
        """The cells, and the profile that they are in."""
        profile = devices.resolve_profile(self.profile or ("paper" if pool.has_gpu else "cpu"), None)
        systems = request.resolve_systems(self.systems, profile, self.settings)
        datasets = request.resolve_datasets(self.datasets)
        corpora = request.resolve_corpora(self.corpora, [dataset.item for dataset in datasets])
        planner = Planner(TrainingData(loader, corpora), Store(self.results), self.limit, self.k)
        return planner.plan(systems, datasets, list(dict.fromkeys(self.seeds))), profile

    def execute(self, loader: DatasetLoader) -> tuple[list[Cell], str]:
        with closing(self.open_pool()) as pool:
            cells, profile = self.plan(loader, pool)
            Executor(Store(self.results), loader, self.cache, pool, self.timeout).execute(cells)
        return cells, profile


def check_seeds(seeds: Sequence[int]) -> None:
    if not seeds or not all(isinstance(seed, int) and 0 <= seed <= _MAX_SEED for seed in seeds):
        raise InputError(f"Seeds are one or more whole numbers from 0 to {_MAX_SEED}, not {list(seeds)}.")
