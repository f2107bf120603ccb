"""The Python API (docs/python.md). The commands are thin layers over it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench import cache, defaults, devices
from bench.data.cards import find_card
from bench.data.library import Library
from bench.documents import Example
from bench.errors import InputError
from bench.registry import Reference, registered
from bench.reporting.board import Board, latest_profile
from bench.reporting.report import write_report
from bench.results.scored import Result, Scorer, score_fields
from bench.results.store import Store
from bench.running import request
from bench.running.models import Lesson
from bench.running.plan import Materials
from bench.running.run import Run, check_seeds
from bench.saved import open_model
from bench.scoring import matching, predictions
from bench.scoring.metrics import CUTOFFS, Tally, parse_cutoffs
from bench.scoring.protocols import find_protocol
from bench.system import System


def load_system(
    system: Reference | Path,
    /,
    *,
    trained_on: str | Path | None = None,
    model: str | Path | None = None,
    profile: str | None = None,
    device: str | None = None,
    data_dir: str | Path | None = None,
    corpora: request.Corpora | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    **more_settings: Any,
) -> System:
    """A system by name, as `file.py:Class`, as a class, or from a saved model's folder.

    With `trained_on`, it is fitted as a run would fit it on that dataset, or taken from the cache.
    `model` is a saved folder for a class that is not installed. Other keywords are settings.
    """
    changes, chosen = {**(settings or {}), **more_settings}, devices.resolve(device)[0]
    reference = (
        None if isinstance(system, Path) or (isinstance(system, str) and _is_folder(system)) else system
    )
    if reference is None or model:
        if changes or trained_on:
            raise InputError("A saved model is used as it was trained: it takes no settings and no dataset.")
        return open_model(Path(model or str(system)).expanduser(), reference, chosen)
    wanted = request.resolve_systems([reference], devices.resolve_profile(profile, device), {})
    if not wanted[0].by_name:
        raise InputError(f"{reference} is a group. Name one system.")
    loaded = replace(wanted[0].item, changes=changes).build(chosen)
    loaded.require()
    if trained_on:
        check_seeds([seed])
        card = find_card(trained_on)
        materials = Materials(Library(data_dir), request.resolve_corpora(corpora or {}, [card]))
        if loaded.learns:
            lesson = Lesson(
                materials.learning(card, loaded).whole(seed), materials.domain(card, loaded), seed
            )
            lesson.teach(loaded, cache.Cache(cache.default_root()))
    return loaded


def load_dataset(
    dataset: str | Path, split: str = "test", *, data_dir: str | Path | None = None
) -> list[Example]:
    """A split's documents with their gold, downloaded if need be."""
    return list(Library(data_dir).split(find_card(dataset), split).examples)


def run(
    systems: request.Systems,
    datasets: request.Datasets,
    *,
    reports: str | Path | None = defaults.REPORTS,
    protocol: str = "present",
    **options: Any,
) -> list[Result]:
    """Compute the cells that are missing, score them all, and write the reports unless `reports` is None.

    `options` are the fields of `bench.running.run.Run`, which are the command's options.
    """
    rules, requested = find_protocol(protocol), Run(systems, datasets, **options)
    cells = requested.execute()
    scorer, profile = Scorer(Store(requested.results)), requested.resolved_profile
    if reports is not None:
        write_report(Board(scorer, scorer.store.cells(), profile), rules, Path(reports).expanduser())
    return [replace(scorer.result(cell.record, rules, profile), reused=cell.stored) for cell in cells]


def score(
    source: str | Path | Mapping[Any, Sequence[Any]],
    dataset: str | Path,
    *,
    protocol: str = "present",
    gold: str = "present",
    cutoffs: Iterable[int | str] = CUTOFFS,
    limit: int | None = None,
    data_dir: str | Path | None = None,
) -> Result:
    """Score a file of predictions, or a mapping from ids to phrases, on a dataset's test split."""
    rules, names, card = find_protocol(protocol, gold), parse_cutoffs(cutoffs), find_card(dataset)
    if limit is not None and limit < 1:
        raise InputError(f"--limit has to be above zero, not {limit}.")
    if isinstance(source, Mapping):
        path, given = None, predictions.check_predictions(source)
    else:
        path = Path(source).expanduser()
        given = predictions.read_predictions(path)
    test = Library(data_dir).test(card)
    ids, examples = [example.document.id for example in test.examples], test.examples[:limit]
    phrases = predictions.join(given, ids[:limit], set(ids))
    tally = Tally(map(matching.match, examples, phrases), rules)
    if not tally.has_gold:
        raise InputError(f"These documents of {card.name} have no {rules.gold} gold to score against.")
    return Result(
        system=path.name.partition(".")[0] if path else "predictions",
        dataset=card.name,
        seed=None,
        profile=None,
        limit=limit if len(examples) < len(ids) else None,
        status="ok",
        signature=rules.signature,
        predictions=path and path.absolute(),
        partial=(test.shortfall,) if test.shortfall else (),
        **score_fields(tally.scores(names)),
    )


def report(
    results: str | Path = defaults.RESULTS,
    reports: str | Path | None = defaults.REPORTS,
    *,
    profile: str | None = None,
    protocol: str = "present",
    gold: str = "present",
) -> list[Result]:
    """Rebuild the reports from a results folder. The profile defaults to that of the latest run."""
    rules, board = find_protocol(protocol, gold), open_board(results, profile)
    if reports is not None:
        write_report(board, rules, Path(reports).expanduser())
    return [board.scorer.result(record, rules, board.profile) for record in board.cells]


def open_board(results: str | Path, profile: str | None) -> Board:
    store = Store(results)
    records = store.cells()
    return Board(Scorer(store), records, devices.resolve_profile(profile or latest_profile(records), None))


def _is_folder(name: str) -> bool:
    return name not in registered() and Path(name).expanduser().is_dir()
