"""A run's options, checked, and the way from them to a plan and to stored cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from loky import cpu_count

from bench.core import defaults, devices
from bench.core.errors import InputError
from bench.data.cards import find_card
from bench.data.loader import DatasetLoader
from bench.io.cache import Cache, default_root
from bench.results.store import Store
from bench.running import request
from bench.running.cluster import Cluster
from bench.running.execution import Executor
from bench.running.plan import Cell, Planner
from bench.running.workers import Machine, Pool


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
    cache_dir: str | Path | None = None
    train_timeout: float | None = None
    trained_on: request.Dataset | None = None
    force: bool = False

    def __post_init__(self) -> None:
        for name in ("limit", "k", "jobs", "timeout", "train_timeout"):
            value = getattr(self, name)
            if value is not None and not 0 < value <= 1e9:
                option = name.replace("_", "-")
                raise InputError(f"--{option} has to be above zero and at most a billion, not {value}.")
        request.check_seeds(self.seeds)

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "Run":
        """Take a run's options from the arguments of an API function. None stands for the default."""
        return cls(
            **{own.name: arguments[own.name] for own in fields(cls) if arguments.get(own.name) is not None}
        )

    @cached_property
    def cache(self) -> Cache:
        return Cache(Path(self.cache_dir).expanduser().absolute() if self.cache_dir else default_root())

    @cached_property
    def store(self) -> Store:
        return Store(self.results)

    @property
    def cores(self) -> int:
        return self.jobs or cpu_count(only_physical_cores=True)

    def open_pool(self) -> Pool:
        if self.scheduler:
            return Cluster(self.scheduler, self.device, self.cores)
        return Machine(self.cores, devices.resolve(self.device))

    def resolve_profile(self, pool: Pool) -> str:
        return devices.resolve_profile(self.profile or ("cpu" if pool.devices[0] == "cpu" else "paper"), None)

    def plan(self, loader: DatasetLoader, profile: str) -> list[Cell]:
        """Find the cells, and which of them are stored. Only `loader` may allow downloads."""
        systems = request.resolve_systems(self.systems, profile, self.settings)
        datasets = request.resolve_datasets(self.datasets)
        lender = find_card(self.trained_on) if self.trained_on else None
        cards = [*(dataset.item for dataset in datasets), *filter(None, [lender])]
        corpora = request.resolve_corpora(self.corpora, cards)
        planner = Planner(loader, self.store, self.cache, corpora, self.limit, self.k, lender, self.force)
        return planner.plan(systems, datasets, list(dict.fromkeys(self.seeds)))

    def execute(self, cells: Sequence[Cell], loader: DatasetLoader, pool: Pool) -> None:
        self.store.set_aside_damaged()
        Executor(self.store, loader, self.cache, pool, self.timeout, self.train_timeout, self.force).execute(
            cells
        )
