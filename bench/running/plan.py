"""The cells of a run: what each depends on, its key, and whether it is stored already."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from bench.core.answers import DEPTH
from bench.core.errors import BenchError, InputError, UnavailableError
from bench.core.registry import Recipe
from bench.core.system import System
from bench.core.training import DomainUse
from bench.data.cards import Card, bundled_cards
from bench.data.domain import Domain, domain_name, load_domain
from bench.data.folds import Learning
from bench.data.loader import DatasetLoader, Split
from bench.io import files
from bench.results.records import CellRecord
from bench.results.store import DamagedError, Store
from bench.running import identity
from bench.running.extraction import describe
from bench.running.request import Requested

log = logging.getLogger("bench")


class TrainingData:
    """What systems learn from, loaded once for all the cells that share it."""

    def __init__(self, loader: DatasetLoader, corpora: Mapping[str, Sequence[Path]]) -> None:
        self.loader = loader
        self._corpora = corpora
        self._learning: dict[tuple[str, tuple[str, ...]], Learning] = {}
        self._domains: dict[tuple[str, str | None, bool, tuple[Path, ...]], Domain | None] = {}

    def learning(self, card: Card, system: System) -> Learning:
        large = system.learns_from.large_splits if system.learns_from else ()
        key = card.name, large
        if key not in self._learning:
            self._learning[key] = Learning.load(self.loader, card, large)
        return self._learning[key]

    def domain(self, card: Card, system: System) -> Domain | None:
        if not system.learns_from or not (use := system.learns_from.domain_use):
            return None
        name, large = domain_name(card), system.learns_from.large_domain
        corpora = tuple(self._corpora.get(name, ())) if use == "text" else ()
        key = name, None if card.name in bundled_cards() else card.name, large, corpora
        if key not in self._domains:
            self._domains[key] = load_domain(self.loader, card, corpora, large=large)
        domain = self._domains[key]
        if domain and use == "labels" and not domain.streams:
            own = self.learning(card, system).description
            return domain if any(split.name != own for split in domain.splits) else None
        return domain


@dataclass
class Cell:
    recipe: Recipe
    card: Card
    record: CellRecord
    """What is known before the work; afterwards, what was stored."""
    optional: bool
    """Whether a group brought its system in."""
    threaded: bool = False
    learns: bool = False
    downloads: Sequence[str] = ()
    """In a dry run, what its system would download."""
    test: Split | None = None
    learning: Learning | None = None
    """None if its system learns nothing from the dataset's own documents."""
    domain: Domain | None = None
    domain_use: DomainUse | None = None
    further: bool = False
    """Whether `learning` serves only to train further, after the cell's predictions are made."""
    stored: bool = False
    error: BenchError | None = None

    @property
    def pending(self) -> bool:
        return not self.stored and self.error is None

    def fail(self, error: BenchError, *, optional: bool = False) -> None:
        self.error = error
        if isinstance(error, UnavailableError):
            update = {"status": "skipped" if optional else "failed", "reason": error.reason, "key": None}
        else:
            update = {"status": "failed", "reason": str(error)}
        self.record = self.record.model_copy(update=update)


@dataclass
class Planner:
    training_data: TrainingData
    store: Store
    limit: int | None
    k: int
    _systems: dict[str, tuple[System, str] | BenchError] = field(default_factory=dict)
    _lacking: dict[str, UnavailableError | None] = field(default_factory=dict)

    def plan(
        self, systems: Sequence[Requested[Recipe]], datasets: Sequence[Requested[Card]], seeds: Sequence[int]
    ) -> list[Cell]:
        # Mistakes in settings come out before anything is downloaded.
        self._systems = {wanted.item.name: _prepare(wanted.item) for wanted in systems}
        return [
            self._cell(system, dataset, seed) for dataset in datasets for system in systems for seed in seeds
        ]

    def _cell(self, wanted: Requested[Recipe], dataset: Requested[Card], seed: int) -> Cell:
        recipe, card = wanted.item, dataset.item
        record = CellRecord(
            system=recipe.name,
            label=recipe.name,
            dataset=card.name,
            profile=None,
            seed=seed,
            limit=self.limit,
            status="ok",
            language=card.language,
            origin=card.origin,
        )
        cell = Cell(replace(recipe, language=card.language), card, record, optional=not wanted.by_name)
        prepared = self._systems[recipe.name]
        if not isinstance(prepared, BenchError):
            self._describe(cell, prepared[0])
        try:
            self._load(cell, None if isinstance(prepared, BenchError) else prepared[0])
        except UnavailableError as error:
            # With its test set at hand, what is lacking is only this system's to learn from.
            lacks_domain = cell.test is not None and cell.domain_use == "only"
            cell.fail(error, optional=not dataset.by_name or (lacks_domain and cell.optional))
        except InputError as error:
            if dataset.by_name:
                raise
            cell.fail(error)
        else:
            if isinstance(prepared, BenchError):
                cell.fail(prepared, optional=cell.optional)
            else:
                self._look_up(cell, *prepared)
        return cell

    def _describe(self, cell: Cell, system: System) -> None:
        record = cell.record
        record.k = None if system.chooses_k else self.k
        record.label = identity.label(cell.recipe, system, record.k)
        record.system = system.shown_as
        record.depth = record.k and max(record.k, DEPTH)
        record.groups = list(system.groups)
        record.profile = cell.recipe.profile if system.profiles else None
        record.settings = identity.public_settings(system)
        record.versions = identity.library_versions(system.libraries)
        record.generates = system.generates
        cell.threaded, cell.learns, cell.domain_use = (
            system.threaded,
            bool(system.learns_from),
            system.learns_from.domain_use if system.learns_from else None,
        )

    def _load(self, cell: Cell, system: System | None) -> None:
        cell.test = test = self.training_data.loader.test(cell.card)
        cell.record.data_hash = test.hash
        if self.limit and self.limit >= len(test.examples):
            cell.record.limit = None
        if system and system.learns_from:
            cell.domain = self.training_data.domain(cell.card, system)
            if cell.domain_use != "only":
                cell.learning = self.training_data.learning(cell.card, system)
            elif cell.domain is None:
                raise UnavailableError(
                    f"it learns from its domain's labelled splits, and {domain_name(cell.card)} has none",
                    "Put one in the data folder, or give a dataset of your own a valid split.",
                )
            elif cell.card.name in system.learns_from.afterwards and cell.card.learning_split():
                with suppress(UnavailableError):
                    cell.learning, cell.further = self.training_data.learning(cell.card, system), True
        used = [test, *(cell.learning.sources if cell.learning and not cell.further else ())]
        cell.record.partial = list(dict.fromkeys(split.shortfall for split in used if split.shortfall))

    def _look_up(self, cell: Cell, system: System, fingerprint: str) -> None:
        try:
            system.require_language(cell.card.language)
        except UnavailableError as error:
            cell.fail(error, optional=cell.optional)
            return
        record = cell.record
        record.fingerprint = fingerprint
        learnt = [source and source.fingerprint for source in (cell.learning, cell.domain)]
        record.series = files.digest(
            fingerprint, record.k, record.limit, record.data_hash, learnt, record.partial
        )
        record.key = files.digest(record.series, record.seed)
        try:
            if stored := self.store.finished(record):
                cell.record, cell.stored = stored, True
                return
        except DamagedError as error:
            log.warning("%s This run computes it again.", error.fault)
        if not self.training_data.loader.downloads and (downloads := system.downloads()):
            cell.downloads = downloads
        elif lacking := self._requirement(system):
            cell.fail(lacking, optional=cell.optional)

    def _requirement(self, system: System) -> UnavailableError | None:
        """Asked once, and only when a cell has work to do: stored results need no download."""
        if system.name not in self._lacking:
            self._lacking[system.name] = None
            try:
                system.require()
            except UnavailableError as error:
                self._lacking[system.name] = error
        return self._lacking[system.name]


def _prepare(recipe: Recipe) -> tuple[System, str] | BenchError:
    try:
        system = recipe.build()
        _ = system.learns_from  # An adapter may need its library to tell.
        return system, identity.fingerprint(system)
    except InputError:
        raise
    except BenchError as error:
        return error
    except Exception as error:
        return BenchError(describe(error))
