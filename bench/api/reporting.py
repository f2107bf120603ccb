"""Reading a results folder: reports and comparisons."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bench.core import defaults, devices
from bench.core.documents import Example
from bench.core.errors import InputError, unknown
from bench.data.cards import Card, bundled_cards
from bench.data.loader import DatasetLoader
from bench.io.cache import Cache
from bench.reporting import comparison
from bench.reporting.freshness import unless_fresh
from bench.reporting.papers import paper_tables
from bench.reporting.result_set import ResultSet, latest_profile
from bench.results import legacy_scored
from bench.results.scored import Result, Scorer
from bench.results.store import Store
from bench.running import request
from bench.running.run import check_seeds
from bench.scoring.metric import Metric
from bench.scoring.protocols import Protocol, find_protocol
from bench.scoring.selection import Metrics, find_metrics


def report(
    results: str | Path = defaults.RESULTS,
    reports: str | Path | None = defaults.REPORTS,
    *,
    profile: str | None = None,
    protocol: str = "present",
    gold: str | None = None,
    pair: str | Sequence[str] | None = None,
    data_dir: str | Path | None = None,
    datasets: request.Datasets | None = None,
) -> list[Result]:
    """Rebuild the reports from a results folder. The profile defaults to that of the newest cell.

    Only the explorer needs texts. It finds them in `data_dir`, and a user's own at the paths in `datasets`.
    """
    rules, result_set = find_protocol(protocol, gold), open_result_set(results, profile)
    if reports is not None:
        cards = [wanted.item for wanted in request.resolve_datasets(datasets)] if datasets else []
        _write_report(result_set, rules, reports, read_pair(pair), DatasetLoader(data_dir), cards)
    return [Scorer(Store(results)).result(record, rules, result_set.profile) for record in result_set.cells]


def compare(
    first: str,
    second: str,
    results: str | Path = defaults.RESULTS,
    *,
    datasets: str | Iterable[str] | None = None,
    metric: str = "F1@10",
    profile: str | None = None,
    protocol: str = "present",
    gold: str | None = None,
    seed: int = 0,
) -> list[comparison.Comparison]:
    """A paired bootstrap test of two systems in a results folder, on each dataset that both have."""
    check_seeds([seed])
    rules, result_set = find_protocol(protocol, gold), open_result_set(results, profile)
    return comparison.compare(result_set, (first, second), rules, metric, request.names(datasets or ()), seed)


def update_reports(
    scorer: Scorer,
    profile: str,
    rules: Protocol,
    reports: str | Path,
    pair: tuple[str, str] | None,
    loader: DatasetLoader,
    cards: Sequence[Card],
    cache: Cache,
) -> None:
    """Write the reports after a run, unless they are already what would be written."""

    def write() -> None:
        _write_report(
            ResultSet(legacy_scored.Scorer(scorer.store), scorer.store.cells(), profile),
            rules,
            reports,
            pair,
            loader,
            cards,
        )

    # The explorer shows the texts that are at hand.
    at_hand = [name for name, card in bundled_cards().items() if loader.local_path(card, "test")]
    inputs = [profile, rules.signature(), pair, str(loader.folder), at_hand, [repr(card) for card in cards]]
    unless_fresh(write, inputs, scorer.store.folder, Path(reports).expanduser(), cache)


def _write_report(
    result_set: ResultSet,
    rules: Protocol,
    reports: str | Path,
    pair: tuple[str, str] | None,
    loader: DatasetLoader,
    cards: Iterable[Card],
) -> None:
    from bench.reporting.report import write_report  # It brings in matplotlib, which takes a second.

    known = bundled_cards() | {card.name: card for card in cards}
    for label in pair or ():
        if label not in (names := [*result_set.labels, *paper_tables()["table2"].columns]):
            raise unknown("system for --pair", label, dict.fromkeys(names))

    def texts(name: str, data_hash: str) -> Sequence[Example] | None:
        with suppress(InputError):
            if name in known and loader.local_path(known[name], "test"):
                test = loader.test(known[name])
                return test.examples if test.hash == data_hash else None
        return None

    write_report(result_set, rules, Path(reports).expanduser(), pair, texts)


def read_pair(pair: str | Sequence[str] | None) -> tuple[str, str] | None:
    # A comma between brackets belongs to a column's settings.
    names = re.split(r",(?![^\[]*\])", pair) if isinstance(pair, str) else pair
    if names is not None and len(names) != 2:
        raise InputError(f"--pair takes two systems, as in yake,tfidf, not {pair!r}.")
    return None if names is None else (names[0].strip(), names[1].strip())


def open_result_set(results: str | Path, profile: str | None) -> ResultSet:
    store = Store(results)
    records = store.cells()
    return ResultSet(
        legacy_scored.Scorer(store),
        records,
        devices.resolve_profile(profile or latest_profile(records), None),
    )


@dataclass(frozen=True)
class ReportRequest:
    folder: Path | None
    protocol: Protocol
    metrics: list[Metric] | None
    pair: tuple[str, str] | None


def check_reports(
    reports: str | Path | None,
    results: str | Path,
    *,
    protocol: str = "present",
    gold: str | None = None,
    metrics: Metrics | None = None,
    pair: str | Sequence[str] | None = None,
    labels: Iterable[str] = (),
) -> ReportRequest:
    folder = None if reports is None else Path(reports).expanduser()
    chosen = None if metrics is None else find_metrics(metrics)
    return ReportRequest(folder, find_protocol(protocol, gold), chosen, read_pair(pair))


def refresh_reports(
    wanted: ReportRequest,
    scorer: Scorer,
    profile: str,
    loader: DatasetLoader,
    cards: Sequence[Card],
    cache: Cache,
) -> None:
    if wanted.folder:
        update_reports(scorer, profile, wanted.protocol, wanted.folder, wanted.pair, loader, cards, cache)
