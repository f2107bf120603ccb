"""Reports and comparisons from a results folder."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from bench import papers
from bench.core import defaults
from bench.core.documents import Example
from bench.core.errors import InputError, unknown
from bench.core.labels import split_commas
from bench.core.registry import Recipe
from bench.core.system import System
from bench.data.cards import Card, bundled_cards
from bench.data.loader import DatasetLoader
from bench.data.whereabouts import find_documents
from bench.io.cache import Cache
from bench.reporting import comparison, ownership
from bench.reporting.freshness import unless_fresh
from bench.results.result_set import ResultSet
from bench.results.rows import Row, qualified
from bench.results.scored import Result, Scorer
from bench.results.store import DamagedError, Store
from bench.running import request
from bench.scoring.metric import Metric
from bench.scoring.protocols import Protocol, find_protocol
from bench.scoring.selection import Metrics, find_metric, find_metrics, is_built_in

Named = str | Path | Card | type[System]
Folders = str | Path | Iterable[str | Path]


def report(
    results: Folders = defaults.RESULTS,
    reports: str | Path | None = defaults.REPORTS,
    *,
    profile: str | None = None,
    protocol: str = "present",
    gold: str | None = None,
    metrics: Metrics | None = None,
    pair: str | Sequence[str] | None = None,
    data_dir: str | Path | None = None,
    datasets: request.Datasets | None = None,
) -> list[Result]:
    """Rebuild the tables, figures and pages from stored results, and return the scores of their cells.

    Args:
        results: A results folder, or several to show side by side.
        reports: The folder to write to, or None to write nothing.
        profile: Whose cells to show: "paper", "cpu" or "smoke". The default is the newest cell's.
        protocol: The name of a scoring protocol.
        gold: "present", "absent" or "all". The default is the protocol's.
        metrics: The metrics of the returned scores and the summary. The first is also the explorer's.
        pair: The two systems of the figures that compare two.
        data_dir: Where the benchmarks' texts are, if they have moved. Only the explorer needs them.
        datasets: The paths of your own datasets, if they have moved.

    Example:
        for result in bench.report("results/reference", None, metrics=["F1@T", "MRR"]):
            print(result.system, result.dataset, result.scores)
    """
    result_set = open_result_set(results, profile)
    wanted = check_reports(
        reports, None, protocol=protocol, gold=gold, metrics=metrics, pair=pair, labels=result_set.labels
    )
    cards = [each.item for each in request.resolve_datasets(datasets)] if datasets else []
    _write_report(wanted, result_set, DatasetLoader(data_dir), cards)
    metrics = wanted.metrics or find_metrics()
    return [
        replace(
            cell.scorer.result(cell.record, wanted.protocol, result_set.profile, metrics),
            system=label,
            dataset=qualified(row.dataset, row.variant),
        )
        for row in result_set.rows
        for label in result_set.labels
        for cell in row.cells.get(label, ())
    ]


def compare(
    first: str,
    second: str,
    results: Folders = defaults.RESULTS,
    *,
    datasets: str | Iterable[str] | None = None,
    metric: str | type[Metric] | Metric = "F1@10",
    profile: str | None = None,
    protocol: str = "present",
    gold: str | None = None,
    seed: int = 0,
) -> list[comparison.Comparison]:
    """Test whether two systems differ, by a paired bootstrap on each dataset that both were run on.

    Args:
        first: A system's label in the results.
        second: Another system's label.
        results: A results folder, or several.
        datasets: The names or groups of the datasets to test on. The default is all that both have.
        metric: The metric to compare. It is an error if either system's predictions cannot answer it.
        profile: Whose cells to use. The default is the newest cell's.
        protocol: The name of a scoring protocol.
        gold: "present", "absent" or "all". The default is the protocol's.
        seed: The seed of the resampling.

    Example:
        for found in bench.compare("maui", "kea", "results/reference", metric="F1@5"):
            print(found.dataset, found.difference, found.significant)
    """
    request.check_seeds([seed])
    rules, measure, names = find_protocol(protocol, gold), find_metric(metric), listed(datasets)
    return comparison.compare(open_result_set(results, profile), (first, second), rules, measure, names, seed)


@dataclass(frozen=True)
class ReportRequest:
    """The options of scoring and reports, once they are checked."""

    folder: Path | None
    protocol: Protocol
    gold: str | None
    metrics: list[Metric] | None
    pair: tuple[str, str] | None


def check_reports(
    reports: str | Path | None,
    results: str | Path | None,
    *,
    protocol: str = "present",
    gold: str | None = None,
    metrics: Metrics | None = None,
    pair: str | Sequence[str] | None = None,
    labels: Iterable[str] = (),
) -> ReportRequest:
    """Find every mistake in these options before any work. `labels` are those that a run will add."""
    rules, folder = find_protocol(protocol, gold), None if reports is None else Path(reports).expanduser()
    if folder:
        ownership.require_free(folder, papers.catalogue().file_names())
    rivals = None if pair is None else _read_pair(pair, results, labels)
    return ReportRequest(folder, rules, gold, None if metrics is None else find_metrics(metrics), rivals)


def refresh_reports(
    wanted: ReportRequest,
    scorer: Scorer,
    profile: str,
    loader: DatasetLoader,
    cards: Sequence[Card],
    cache: Cache,
) -> None:
    """Write the reports after a run, unless they are already what would be written."""
    if wanted.folder is None:
        return

    def write() -> None:
        _write_report(wanted, ResultSet([scorer], profile, list(papers.catalogue().names)), loader, cards)

    metrics = wanted.metrics or []
    if not all(map(is_built_in, metrics)):  # What a user's metric depends on is not known.
        write()
        return
    # The explorer shows the texts that are at hand.
    at_hand = [name for name, card in bundled_cards().items() if loader.local_path(card, "test")]
    options = [
        profile,
        repr(wanted.protocol),
        wanted.gold,
        wanted.pair,
        [m.name + m.signature for m in metrics],
    ]
    inputs = [options, str(loader.folder), at_hand, [repr(card) for card in cards]]
    unless_fresh(write, inputs, scorer.store.folder, wanted.folder, cache)


def open_result_set(results: Folders, profile: str | None) -> ResultSet:
    folders = [results] if isinstance(results, str | Path) else list(results)
    if not folders:
        raise InputError("No results folder was named.")
    return ResultSet([Scorer(Store(folder)) for folder in folders], profile, list(papers.catalogue().names))


def listed(given: Named | Iterable[Named] | None) -> list[str]:
    """Name the systems or datasets of a list, of a string with commas, or of a single path, card or class."""
    if isinstance(given, str):
        return split_commas(given)
    items = [given] if isinstance(given, Path | Card | type) else given or ()
    return [
        item.name
        if isinstance(item, Card)
        else Recipe(item, "").name
        if isinstance(item, type)
        else str(item)
        for item in items
    ]


def _read_pair(
    pair: str | Sequence[str], results: str | Path | None, labels: Iterable[str]
) -> tuple[str, str]:
    names = listed(pair)
    if len(names) != 2:
        raise InputError(f"--pair takes two systems, as in yake,tfidf, not {pair!r}.")
    known = [*labels, *papers.catalogue().published_systems()]
    if results and not set(names) <= set(known):
        with suppress(DamagedError):
            known += [record.label for record in Store(results).cells()]
    for name in names:
        if name not in known:
            raise unknown("system for --pair", name, dict.fromkeys(known))
    return names[0], names[1]


def _write_report(
    wanted: ReportRequest, result_set: ResultSet, loader: DatasetLoader, cards: Sequence[Card]
) -> None:
    if wanted.folder is None:
        return
    from bench.reporting.context import Context
    from bench.reporting.report import write_report

    def texts(row: Row) -> Sequence[Example] | None:
        known = [*cards, *bundled_cards().values()]
        return find_documents(loader, known, row.dataset, row.record.data_hash) if row.record else None

    context = Context(
        result_set, papers.catalogue(), wanted.protocol, wanted.gold, wanted.metrics, wanted.pair
    )
    write_report(context, wanted.folder, texts)
