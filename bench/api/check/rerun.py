"""Running slices from nothing, so that a change shows even if nobody raised a version."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from bench.api.check.baseline import Slice
from bench.api.check.spelling import Spelling
from bench.api.check.verdicts import Verdict
from bench.core.devices import resolve_profile
from bench.core.registry import Recipe
from bench.data.loader import DatasetLoader
from bench.data.splits import examples_digest
from bench.io import files
from bench.results.scored import Scorer
from bench.running.plan import Cell
from bench.running.run import Run
from bench.running.workers import Machine
from bench.scoring.protocols import find_protocol
from bench.scoring.selection import find_metrics

TESTED = "the test documents"
_MOST_NETWORKS = 4
"""Each worker that imports torch takes about half a gigabyte."""


class Trial(NamedTuple):
    before: Slice
    wanted: Slice
    """The same, with the options of this check or update."""
    recipe: Recipe
    """Its system, with all its settings and secrets."""


def rerun(
    trials: Sequence[Trial], spelling: Spelling, data_dir: str | Path | None, jobs: int | None
) -> list[Verdict]:
    """Run the trials on the CPU, with as many in one run as their conditions allow."""
    batches: dict[tuple[str, int | None, str, int], list[int]] = {}
    seen: Counter[object] = Counter()
    for index, (_, piece, recipe) in enumerate(trials):
        find_protocol(piece.protocol)
        find_metrics(map(spelling.located_metric, piece.metrics))
        # A run merges systems that turn out to be equal, so those of one name go into different runs.
        conditions = piece.dataset, piece.limit, piece.profile
        seen[conditions, recipe.name] += 1
        batches.setdefault((*conditions, seen[conditions, recipe.name]), []).append(index)
    verdicts = {}
    for number, ((dataset, limit, profile, _), indices) in enumerate(batches.items()):
        run = Run(
            [trials[index].recipe for index in indices],
            [spelling.dataset(dataset)],
            results=spelling.scratch / f"results-{number}",
            cache_dir=spelling.scratch / "cache",
            profile=profile,
            limit=limit,
            jobs=jobs,
            device="cpu",
        )
        loader = DatasetLoader(data_dir, cache=run.cache)
        cells = run.plan(loader, resolve_profile(profile, "cpu"))
        with closing(_machine(cells, run.cores, profile)) as pool:
            run.execute(cells, loader, pool)
        scorer = Scorer(run.store)
        for index, cell in zip(indices, cells, strict=True):
            verdicts[index] = _verdict(trials[index], cell, scorer, spelling)
    return [verdicts[index] for index in range(len(trials))]


def _machine(cells: Sequence[Cell], cores: int, profile: str) -> Machine:
    """Give the built-in smoke networks one thread each, in several workers.

    They gain nothing from threads, and their results then do not depend on the number of cores.
    """
    threaded = [cell for cell in cells if cell.system and cell.system.threaded]
    if profile != "smoke" or not threaded or any(cell.code for cell in threaded):
        return Machine(cores, ["cpu"])
    workers = min(cores, _MOST_NETWORKS)
    return Machine(workers, ["cpu"] * workers)


def _verdict(trial: Trial, cell: Cell, scorer: Scorer, spelling: Spelling) -> Verdict:
    piece, record = trial.wanted, cell.record
    before = trial.before.model_copy(update={"tolerance": piece.tolerance, "exact": piece.exact})
    metrics = find_metrics(map(spelling.located_metric, piece.metrics))
    result = scorer.result(record, find_protocol(piece.protocol), piece.profile, metrics)
    if result.status != "ok":
        return Verdict(before, before, result.reason or result.status)
    for name, reason in result.unavailable.items():
        return Verdict(before, before, f"{name} is unavailable: {reason}")
    if not result.scores:
        return Verdict(before, before, "its documents have no gold to score against")
    lines = list(scorer.store.predictions(record))
    documents = {line["id"]: line["keyphrases"] for line in lines}
    found = {
        "exact": _is_deterministic(cell) if piece.exact is None else piece.exact,
        "fingerprint": record.fingerprint,
        "data": _data(cell),
        "scores": {name: round(score, 4) for name, score in result.scores.items()},
        "phrases": files.digest(documents),
        "rankings": files.digest([line.get("ranking") for line in lines]),
        "documents": documents,
    }
    lower = frozenset(metric.name for metric in metrics if not metric.higher_is_better)
    return Verdict(before, piece.model_copy(update=found), None, lower)


def _data(cell: Cell) -> dict[str, str]:
    assert cell.test is not None
    learning, domain = cell.learning, cell.domain
    sources = [*(learning.sources if learning else ()), *(domain.splits + domain.streams if domain else ())]
    tested = examples_digest(cell.test.examples[: cell.record.limit])
    return {TESTED: tested} | {source.name: source.hash for source in sources}


def _is_deterministic(cell: Cell) -> bool:
    """Tell whether a system gives the same phrases on every machine.

    Nothing is known of a plug-in or an adapter, and the sums of a network depend on the processor.
    """
    system = cell.system
    return system is not None and cell.code is None and not (system.threaded or system.argument)
