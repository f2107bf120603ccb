"""The cells of a run: what each depends on, its key, and whether it is stored already."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from bench.core.answers import DEPTH
from bench.core.errors import BenchError, InputError, UnavailableError
from bench.core.registry import Recipe
from bench.core.secrets import secrets_of
from bench.core.system import System
from bench.core.training import LearnsFrom
from bench.data.cards import Card, find_card
from bench.data.domain import Domain, note_downloads
from bench.data.folds import Learning
from bench.data.loader import DatasetLoader, PendingDownloadError, Split
from bench.io import files
from bench.io.cache import Cache
from bench.results.records import CellRecord
from bench.results.store import Store
from bench.running import identity
from bench.running.faults import describe, without_folders
from bench.running.outside.code import Code
from bench.running.request import Requested
from bench.running.training_data import load_training_data

log = logging.getLogger("bench")


@dataclass
class Cell:
    """One system on one dataset, with one seed."""

    recipe: Recipe
    dataset: Card
    """The dataset as it was asked for."""
    card: Card
    """The same, or with another dataset's documents to learn from."""
    record: CellRecord
    """What is known before the work, and afterwards what was stored."""
    optional: bool
    """Whether its system was selected through a group, and so is skipped if it is unavailable."""
    system: System | None = None
    """Built only for its declarations. It is None if that failed."""
    fingerprint: str = ""
    """That of the system as it is set for this language. The record's is the same in every language."""
    code: Code | None = None
    downloads: Sequence[str] = ()
    """What its system has yet to download."""
    test: Split | None = None
    learning: Learning | None = None
    """None if its system learns nothing from the dataset's own documents."""
    domain: Domain | None = None
    afterwards: Learning | None = None
    """The data for `System.attach`."""
    stored: bool = False
    error: BenchError | None = None

    @property
    def pending(self) -> bool:
        return not self.stored and self.error is None

    @property
    def learns_from(self) -> LearnsFrom | None:
        return self.system.learns_from if self.system and not self.recipe.model else None

    def fail(self, error: BenchError, *, optional: bool = False) -> None:
        self.error, record = error, self.record
        if isinstance(error, UnavailableError):
            record.status, record.key = "skipped" if optional else "failed", None
        else:
            record.status, record.key = "failed", record.key and files.digest(record.key, "failed")
        record.reason = without_folders(getattr(error, "reason", str(error)))


@dataclass
class _Prepared:
    """A requested system, built once for all its cells in a language."""

    recipe: Recipe
    by_name: bool
    record: CellRecord
    """The fields that all its cells share."""
    system: System | None = None
    fingerprint: str = ""
    code: Code | None = None
    lender: Card | None = None
    error: BenchError | None = None
    """Why it cannot run, as far as is known."""
    required: bool = False


@dataclass(frozen=True)
class Planner:
    loader: DatasetLoader
    store: Store
    cache: Cache
    corpora: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    limit: int | None = None
    k: int = identity.DEFAULT_K
    trained_on: Card | None = None
    force: bool = False

    def plan(
        self, systems: Sequence[Requested[Recipe]], datasets: Sequence[Requested[Card]], seeds: Sequence[int]
    ) -> list[Cell]:
        # Mistakes in settings come out before anything is downloaded.
        columns: dict[str, _Prepared] = {}
        for prepared in map(self._prepare, systems):
            earlier = columns.setdefault(prepared.record.label, prepared)
            if earlier.record.fingerprint != prepared.record.fingerprint:
                raise InputError(f"Two systems are called {prepared.record.label!r}. Rename one of them.")
            earlier.by_name |= prepared.by_name
        by_language = {
            language: [self._in_language(prepared, language) for prepared in columns.values()]
            for language in dict.fromkeys(dataset.item.language for dataset in datasets)
        }
        return [
            self._cell(system, dataset, seed)
            for dataset in datasets
            for system in by_language[dataset.item.language]
            for seed in seeds
        ]

    def _prepare(self, requested: Requested[Recipe]) -> _Prepared:
        recipe = requested.item
        record = CellRecord(
            system=recipe.name,
            label=recipe.name,
            dataset="",
            profile=None,
            seed=0,
            limit=self.limit,
            status="ok",
        )
        prepared = _Prepared(recipe, requested.by_name, record)
        try:
            prepared.code = Code.of(recipe)
            system = recipe.build()
            if system.learns_from and not recipe.model:
                prepared.lender = find_card(recipe.trained_on) if recipe.trained_on else self.trained_on
            self._describe(record, recipe, system, prepared.lender)
            prepared.system = system
            prepared.fingerprint = identity.fingerprint(recipe, system, prepared.code, self.cache)
            record.fingerprint = prepared.fingerprint
            record.revisions = {} if recipe.model else system.revisions()
        except InputError:
            raise
        except BenchError as error:
            prepared.error = error
        except Exception as error:
            prepared.error = BenchError(describe(error, secrets_of(recipe.changes)))
        return prepared

    def _in_language(self, prepared: _Prepared, language: str) -> _Prepared:
        """Build the system with a language's own settings. In tables it stays the same system."""
        if prepared.recipe.model or language == prepared.recipe.language:
            return prepared
        own = self._prepare(Requested(replace(prepared.recipe, language=language), prepared.by_name))
        own.record.label, own.record.fingerprint = prepared.record.label, prepared.record.fingerprint
        return own

    def _describe(self, record: CellRecord, recipe: Recipe, system: System, lender: Card | None) -> None:
        record.k = None if system.chooses_k else recipe.k or self.k
        record.depth = record.k and max(record.k, DEPTH)
        record.trained_on, record.saved_model = lender.name if lender else None, recipe.model is not None
        record.label = identity.label(recipe, system, record.k, record.trained_on)
        record.system, record.groups, record.generates = (
            system.shown_as,
            list(system.groups),
            system.generates,
        )
        record.profile = recipe.profile if system.profiles and not recipe.model else None
        record.settings = identity.public_settings(system.settings)
        record.versions = identity.library_versions(system.libraries)

    def _cell(self, prepared: _Prepared, dataset: Requested[Card], seed: int) -> Cell:
        card, recipe = dataset.item, prepared.recipe
        place = {"dataset": card.name, "origin": card.origin, "seed": seed, "language": card.language}
        cell = Cell(
            replace(recipe, language=card.language),
            card,
            card.trained_on(prepared.lender) if prepared.lender else card,
            prepared.record.model_copy(update=place),
            optional=not prepared.by_name,
            system=prepared.system,
            fingerprint=prepared.fingerprint,
            code=prepared.code,
        )
        try:
            self._load_test(cell)
            if obstacle := _obstacle(prepared, card.language):
                cell.fail(obstacle, optional=cell.optional)
                return cell
            self._load_training(cell)
        except UnavailableError as error:
            # With the test set at hand, what is lacking is only this system's to learn from.
            self._lack(cell, error, optional=not dataset.by_name or (cell.optional and bool(cell.test)))
        except InputError as error:
            if dataset.by_name:
                raise
            cell.fail(error)
        else:
            self._look_up(cell)
        if cell.pending:
            self._require(cell, prepared)
        return cell

    def _load_test(self, cell: Cell) -> None:
        cell.test = test = self.loader.test(cell.card)
        if not any(example.gold for example in test.examples):
            raise InputError(
                f"No document of {cell.card.name} has a keyword to score against. Name the column that holds "
                "them with --columns keywords=NAME, or use `bench extract` for texts without keywords."
            )
        cell.record.data_hash = test.hash
        cell.record.partial = [test.shortfall] if test.shortfall else []
        if self.limit and self.limit >= len(test.examples):
            cell.record.limit = None

    def _load_training(self, cell: Cell) -> None:
        if cell.learns_from:
            data = load_training_data(self.loader, cell.card, cell.learns_from, self.corpora)
            cell.learning, cell.domain, cell.afterwards = data
        short = [
            split.shortfall for split in (cell.learning.sources if cell.learning else ()) if split.shortfall
        ]
        cell.record.partial = list(dict.fromkeys([*cell.record.partial, *short]))

    def _lack(self, cell: Cell, error: UnavailableError, *, optional: bool) -> None:
        cell.fail(error, optional=optional)
        if isinstance(error, PendingDownloadError):
            note_downloads(self.loader, cell.card, cell.learns_from)
            cell.downloads = cell.system.downloads() if cell.system and not cell.recipe.model else ()

    def _look_up(self, cell: Cell) -> None:
        """Set the cell's key, and take the stored cell whose inputs are all unchanged, if there is one."""
        record = cell.record
        learnt = [source and source.fingerprint for source in (cell.learning, cell.domain, cell.afterwards)]
        record.series = files.digest(
            cell.fingerprint, record.k, record.limit, record.data_hash, learnt, record.partial
        )
        record.key = files.digest(record.series, record.seed, record.origin)
        inputs = cell.code.inputs(self.cache) if cell.code else None
        for stored in () if self.force else self.store.finished(record):
            if not stored.untraced and not (inputs and inputs.changed(stored.inputs)):
                cell.record, cell.stored = stored, True
                return

    def _require(self, cell: Cell, prepared: _Prepared) -> None:
        """Have a system fetch what it needs, once, and only if it has work: stored results need nothing."""
        system = prepared.system
        if system is None or cell.recipe.model:
            return
        if not self.loader.downloads and (downloads := system.downloads()):
            cell.downloads = downloads
            return
        if not prepared.required:
            prepared.required = True
            try:
                system.require()
            except UnavailableError as error:
                prepared.error = error
        if prepared.error:
            cell.fail(prepared.error, optional=cell.optional)


def _obstacle(prepared: _Prepared, language: str) -> BenchError | None:
    """Say why a system can have no cell on a dataset in this language, if there is a reason."""
    if prepared.system is None or not prepared.fingerprint:
        return prepared.error
    if prepared.recipe.model and prepared.recipe.language != language:
        return UnavailableError(f"the model was trained on {prepared.recipe.language.capitalize()}")
    try:
        prepared.system.require_imports()
        prepared.system.require_language(language)
    except UnavailableError as error:
        return error
    return None
