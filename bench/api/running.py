"""Running systems on datasets."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.api.reporting import read_pair, update_reports
from bench.core import defaults
from bench.data.loader import DatasetLoader
from bench.results.scored import Result, Scorer
from bench.results.store import Store
from bench.running import request
from bench.running.run import Run
from bench.scoring.protocols import find_protocol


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
    rivals, loader = read_pair(pair), DatasetLoader(requested.data_dir)
    cells, profile = requested.execute(loader)
    scorer = Scorer(Store(requested.results))
    if reports is not None:
        cards = [cell.card for cell in cells]
        update_reports(scorer, profile, rules, reports, rivals, loader, cards, requested.cache)
    return [replace(scorer.result(cell.record, rules, profile), reused=cell.stored) for cell in cells]
