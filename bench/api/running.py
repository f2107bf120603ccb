"""Running systems on datasets, and finding out beforehand what a run would do."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.api.reporting import ReportRequest, check_reports, refresh_reports
from bench.core import defaults
from bench.core.errors import BenchError
from bench.data.loader import DatasetLoader
from bench.io import files
from bench.results.scored import Result, Scorer
from bench.results.store import DamagedError
from bench.running import request
from bench.running.plan import Cell
from bench.running.preview import Plan, preview
from bench.running.run import Run
from bench.running.workers import Pool
from bench.scoring.selection import Metrics

log = logging.getLogger("bench")


def run(
    systems: request.Systems,
    datasets: request.Datasets,
    *,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    profile: str | None = None,
    seeds: Sequence[int] = (0,),
    limit: int | None = None,
    k: int = 10,
    trained_on: request.Dataset | None = None,
    corpora: request.Corpora | None = None,
    force: bool = False,
    results: str | Path = defaults.RESULTS,
    data_dir: str | Path | None = None,
    cache_dir: str | Path | None = None,
    jobs: int | None = None,
    device: str | None = None,
    scheduler: str | None = None,
    timeout: float = defaults.TIMEOUT,
    train_timeout: float | None = None,
    reports: str | Path | None = defaults.REPORTS,
    protocol: str = "present",
    gold: str | None = None,
    metrics: Metrics | None = None,
    pair: str | Sequence[str] | None = None,
) -> list[Result]:
    """Compute the cells that are missing or stale, score them all, and write the reports.

    A cell is one system on one dataset with one seed. Every option is checked before any work starts.

    Args:
        systems: Names, groups such as "classical", labels such as "yake[n=2]", "file.py:Class", classes, or
            folders of saved models. A string may list several, separated by commas.
        datasets: Names, groups such as "science", paths, or cards from `bench.dataset`. "inspec/valid"
            stands for a dataset's validation documents.
        settings: Changes to each system's settings, by its name, as in `{"yake": {"n": 2}}`.
        profile: "paper", "cpu" or "smoke". The default is "paper" on a GPU, and otherwise "cpu".
        seeds: The seeds to run. A seed sets the division of the data and the training.
        limit: Test on only this many documents, from the start of each test set.
        k: The length of a ranker's own list. Its ranking is stored up to 50 phrases in any case.
        trained_on: The dataset that systems learn from, in place of each dataset's own learning split.
        corpora: Files of unlabelled text for pretraining, by domain, as in `{"science": "papers.jsonl"}`.
        force: Compute and train again even where a stored cell or a cached model is up to date.
        results: The results folder.
        data_dir: Where datasets are kept. The default is `BENCH_DATA_DIR`, or a folder in the cache.
        cache_dir: Where models are kept. The default is `BENCH_CACHE_DIR`, or the user's cache folder.
        jobs: How many cores to use. The default is all of them.
        device: "cpu", "cuda" or "cuda:N". The default is every GPU, or else the CPU.
        scheduler: The address of a Dask scheduler to run on.
        timeout: The seconds allowed for a document, and again for each 100,000 characters.
        train_timeout: The seconds allowed for training one model. By default there is no limit.
        reports: The folder for tables, figures and pages, or None to write none.
        protocol: The scoring protocol.
        gold: "present", "absent" or "all". The default is the protocol's own.
        metrics: The metrics to compute, as in "F1@5,MAP". The default is P, R and F1 at the usual cut-offs.
        pair: The two systems that the keyword-count and overlap figures compare.

    Returns:
        A result for each cell. One that was skipped or failed says so in `status` and `reason`.

    Example:
        >>> for result in bench.run(["tfidf", "yake[n=2]"], "demo", reports=None):
        ...     print(result.system, result.scores["F1@10"])
    """
    options = dict(locals())
    requested = Run.of(options)
    with closing(requested.open_pool()) as pool:
        cells, loader, planned, wanted = _plan(requested, pool, options)
        if planned.shortage:
            raise BenchError(planned.shortage)
        if planned.estimate:
            log.info("%s", planned.describe())
        if planned.estimate and planned.estimate.downloads:
            loader = DatasetLoader(data_dir, cache=requested.cache)
            cells = requested.plan(loader, planned.profile)
        requested.execute(cells, loader, pool)
    while True:
        scorer = Scorer(requested.store, keep=True)
        try:
            cards = [cell.dataset for cell in cells]
            refresh_reports(wanted, scorer, planned.profile, loader, cards, requested.cache)
            break
        except DamagedError as error:  # It is another run's cell, since this run's have just been checked.
            requested.store.set_aside(error)
    return [
        replace(
            scorer.result(cell.record, wanted.protocol, planned.profile, wanted.metrics), reused=cell.stored
        )
        for cell in cells
    ]


def plan(
    systems: request.Systems,
    datasets: request.Datasets,
    *,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    profile: str | None = None,
    seeds: Sequence[int] = (0,),
    limit: int | None = None,
    k: int = 10,
    trained_on: request.Dataset | None = None,
    corpora: request.Corpora | None = None,
    force: bool = False,
    results: str | Path = defaults.RESULTS,
    data_dir: str | Path | None = None,
    cache_dir: str | Path | None = None,
    jobs: int | None = None,
    device: str | None = None,
    scheduler: str | None = None,
    timeout: float = defaults.TIMEOUT,
    train_timeout: float | None = None,
    reports: str | Path | None = defaults.REPORTS,
    protocol: str = "present",
    gold: str | None = None,
    metrics: Metrics | None = None,
    pair: str | Sequence[str] | None = None,
) -> Plan:
    """Say what `bench.run` would do with the same arguments, and download, train and store nothing.

    The arguments are those of `bench.run`, and are checked in the same way.

    Returns:
        The profile, what would happen to each cell, the downloads, the disk space and a rough time.

    Example:
        >>> planned = bench.plan("classical", "demo")
        >>> print(planned.describe(), [cell.plan for cell in planned.cells])
    """
    options = dict(locals())
    requested = Run.of(options)
    with closing(requested.open_pool()) as pool:
        return _plan(requested, pool, options)[2]


def _plan(
    requested: Run, pool: Pool, options: Mapping[str, Any]
) -> tuple[list[Cell], DatasetLoader, Plan, ReportRequest]:
    """Plan without downloading, and check the options of the reports against the planned cells."""
    profile = requested.resolve_profile(pool)
    loader = DatasetLoader(requested.data_dir, download=False, cache=requested.cache)
    cells = requested.plan(loader, profile)
    chosen = {name: options[name] for name in ("protocol", "gold", "metrics", "pair")}
    wanted = check_reports(
        options["reports"], requested.results, labels=[cell.record.label for cell in cells], **chosen
    )
    if not all(cell.stored for cell in cells):
        files.require_writable(requested.store.folder)
    return cells, loader, preview(cells, profile, loader, requested, pool), wanted
