"""The Python API (docs/running.md). The commands are thin layers over it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench import cache, defaults, devices, matching
from bench.data.cards import Card, bundled_cards, find_card
from bench.data.folds import NO_FOLD
from bench.data.library import Library
from bench.documents import Example
from bench.errors import InputError, unknown
from bench.languages import ENGLISH, find_language
from bench.registry import Reference, registered
from bench.reporting import comparison
from bench.reporting.board import Board, latest_profile
from bench.reporting.freshness import unless_fresh
from bench.reporting.papers import paper_tables
from bench.results.imports import import_predictions
from bench.results.scored import Result, Scorer, score_fields
from bench.results.store import Store
from bench.running import request
from bench.running.models import Lesson
from bench.running.plan import Materials
from bench.running.run import Run, check_seeds
from bench.saved import open_model
from bench.scoring import predictions
from bench.scoring.metrics import CUTOFFS, Tally, parse_cutoffs
from bench.scoring.protocols import Protocol, find_protocol
from bench.system import System
from bench.textfiles import base_name


def load_system(
    system: Reference | Path,
    /,
    *,
    trained_on: request.Dataset | None = None,
    language: str | None = None,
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
        if changes or trained_on or language:
            raise InputError(
                "A saved model is used as it was trained: it takes no settings, dataset or language."
            )
        return open_model(Path(model or str(system)).expanduser(), reference, chosen)
    wanted = request.resolve_systems([reference], devices.resolve_profile(profile, device), {})
    if not wanted[0].by_name:
        raise InputError(f"{reference} is a group. Name one system.")
    card = find_card(trained_on) if trained_on else None
    language = find_language(language or (card.language if card else ENGLISH))
    if card and card.language != language:
        raise InputError(f"{card.name} is in {card.language.capitalize()}, not {language.capitalize()}.")
    loaded = replace(wanted[0].item, changes=changes, language=language).build(chosen)
    loaded.require_language(language)
    loaded.require()
    if card:
        check_seeds([seed])
        materials = Materials(Library(data_dir), request.resolve_corpora(corpora or {}, [card]))
        if loaded.learns:
            domain = materials.domain(card, loaded)
            shared = domain and loaded.domain_use == "only"
            fold = NO_FOLD if shared else materials.learning(card, loaded).whole(seed)
            Lesson(fold, domain, seed).teach(loaded, cache.Cache(cache.default_root()))
    return loaded


def dataset(path: str | Path, **reading: Any) -> Card:
    """A dataset of your own, with how to read it: encoding, columns, separator, sheet, stemmed, language."""
    return find_card(path, **reading)


def load_dataset(
    dataset: request.Dataset, split: str = "test", *, data_dir: str | Path | None = None
) -> list[Example]:
    """A split's documents with their gold, downloaded if need be."""
    return list(Library(data_dir).split(find_card(dataset), split).examples)


def run(
    systems: request.Systems,
    datasets: request.Datasets,
    *,
    reports: str | Path | None = defaults.REPORTS,
    protocol: str = "present",
    pair: str | Sequence[str] | None = None,
    **options: Any,
) -> list[Result]:
    """Compute the cells that are missing, score them all, and write the reports unless `reports` is None.

    `options` are the fields of `bench.running.run.Run`, which are the command's options.
    """
    rules, requested = find_protocol(protocol), Run(systems, datasets, **options)
    rivals, library = _read_pair(pair), Library(requested.data_dir)
    cells, profile = requested.execute(library)
    scorer = Scorer(Store(requested.results))
    if reports is not None:

        def write() -> None:
            board = Board(scorer, scorer.store.cells(), profile)
            _write_report(board, rules, reports, rivals, library, [cell.card for cell in cells])

        # The explorer shows the texts that are at hand.
        at_hand = [name for name, card in bundled_cards().items() if library.local_path(card, "test")]
        tested = sorted({cell.record.data_hash or "" for cell in cells})
        inputs = [profile, protocol, rivals, str(library.folder), at_hand, tested]
        unless_fresh(write, inputs, scorer.store.folder, Path(reports).expanduser(), requested.cache)
    return [replace(scorer.result(cell.record, rules, profile), reused=cell.stored) for cell in cells]


def score(
    source: predictions.Source,
    dataset: request.Dataset,
    *,
    protocol: str = "present",
    gold: str = "present",
    cutoffs: Iterable[int | str] = CUTOFFS,
    limit: int | None = None,
    data_dir: str | Path | None = None,
    name: str | None = None,
    results: str | Path = defaults.RESULTS,
    seed: int = 0,
) -> Result:
    """Score a file of predictions, or a mapping from ids to phrases, on a dataset's test split.

    With a `name`, they are also stored in `results` as that system's, for `report` and `compare`.
    """
    rules, names, card, library = (
        find_protocol(protocol, gold),
        parse_cutoffs(cutoffs),
        find_card(dataset),
        Library(data_dir),
    )
    check_seeds([seed])
    if limit is not None and limit < 1:
        raise InputError(f"--limit has to be above zero, not {limit}.")
    test = library.test(card)
    phrases = predictions.predictions_for(source, [example.document.id for example in test.examples], limit)
    tally = Tally(map(matching.match, test.examples, phrases), rules)
    if not tally.has_gold:
        raise InputError(f"These documents of {card.name} have no {rules.gold} gold to score against.")
    if name is not None:
        import_predictions(Store(results), library, card, name, phrases, seed)
    path = None if isinstance(source, Mapping) else Path(source).expanduser().absolute()
    return Result(
        system=name or (base_name(path) if path else "predictions"),
        dataset=card.name,
        seed=None if name is None else seed,
        profile=None,
        limit=len(phrases) if len(phrases) < len(test.examples) else None,
        status="ok",
        signature=rules.signature(card.language),
        predictions=path,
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
    pair: str | Sequence[str] | None = None,
    data_dir: str | Path | None = None,
    datasets: request.Datasets | None = None,
) -> list[Result]:
    """Rebuild the reports from a results folder. The profile defaults to that of the newest cell.

    Only the explorer needs texts. It finds them in `data_dir`, and a user's own at the paths in `datasets`.
    """
    rules, board = find_protocol(protocol, gold), open_board(results, profile)
    if reports is not None:
        cards = [wanted.item for wanted in request.resolve_datasets(datasets)] if datasets else []
        _write_report(board, rules, reports, _read_pair(pair), Library(data_dir), cards)
    return [board.scorer.result(record, rules, board.profile) for record in board.cells]


def compare(
    first: str,
    second: str,
    results: str | Path = defaults.RESULTS,
    *,
    datasets: str | Iterable[str] | None = None,
    metric: str = "F1@10",
    profile: str | None = None,
    protocol: str = "present",
    gold: str = "present",
    seed: int = 0,
) -> list[comparison.Comparison]:
    """A paired bootstrap test of two systems in a results folder, on each dataset that both have."""
    check_seeds([seed])
    rules, board = find_protocol(protocol, gold), open_board(results, profile)
    return comparison.compare(board, (first, second), rules, metric, request.names(datasets or ()), seed)


def _write_report(
    board: Board,
    rules: Protocol,
    reports: str | Path,
    pair: tuple[str, str] | None,
    library: Library,
    cards: Iterable[Card],
) -> None:
    from bench.reporting.report import write_report  # It brings in matplotlib, which takes a second.

    known = bundled_cards() | {card.name: card for card in cards}
    for label in pair or ():
        if label not in (names := [*board.labels, *paper_tables()["table2"].columns]):
            raise unknown("system for --pair", label, dict.fromkeys(names))

    def texts(name: str, data_hash: str) -> Sequence[Example] | None:
        with suppress(InputError):
            if name in known and library.local_path(known[name], "test"):
                test = library.test(known[name])
                return test.examples if test.hash == data_hash else None
        return None

    write_report(board, rules, Path(reports).expanduser(), pair, texts)


def _read_pair(pair: str | Sequence[str] | None) -> tuple[str, str] | None:
    # A comma between brackets belongs to a column's settings.
    names = re.split(r",(?![^\[]*\])", pair) if isinstance(pair, str) else pair
    if names is not None and len(names) != 2:
        raise InputError(f"--pair takes two systems, as in yake,tfidf, not {pair!r}.")
    return None if names is None else (names[0].strip(), names[1].strip())


def open_board(results: str | Path, profile: str | None) -> Board:
    store = Store(results)
    records = store.cells()
    return Board(Scorer(store), records, devices.resolve_profile(profile or latest_profile(records), None))


def _is_folder(name: str) -> bool:
    return name not in registered() and Path(name).expanduser().is_dir()
