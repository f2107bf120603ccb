"""Scores in long form: one for each system, dataset, seed and metric. Every table is a view of these."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import isnan, nan
from typing import TYPE_CHECKING, Any

from bench.results.result_set import sign
from bench.results.rows import Cell, Row
from bench.scoring.metric import Measurement, Metric
from bench.scoring.protocols import Protocol
from bench.scoring.tally import UnanswerableError

if TYPE_CHECKING:
    from pandas import DataFrame

_KEY = ["system", "dataset", "split", "seed", "metric"]


@dataclass(frozen=True)
class Score:
    system: str
    row: Row
    cell: Cell
    metric: Metric
    measurement: Measurement | None
    unavailable: str = ""
    """If there is no measurement, why the cell cannot answer the metric."""


def long_scores(
    rows: Iterable[Row], labels: Sequence[str], metrics: Sequence[Metric], protocol: Protocol
) -> Iterator[Score]:
    """Score every cell that has predictions, and gold of the protocol's kind to compare them with."""
    for row in rows:
        for label in labels:
            for cell in row.scored(label):
                tally = cell.scorer.tally(cell.record, protocol)
                for metric in metrics if tally.has_gold else ():
                    score = partial(Score, label, row, cell, metric)
                    try:
                        yield score(metric.evaluate(tally))
                    except UnanswerableError as reason:
                        yield score(None, str(reason))


@dataclass(frozen=True)
class Seeds:
    """One system's scores on one row under one metric, one for each seed."""

    scores: list[Score]

    @classmethod
    def of(cls, row: Row, label: str, metric: Metric, protocol: Protocol) -> "Seeds":
        return cls(list(long_scores([row], [label], [metric], protocol)))

    @property
    def unavailable(self) -> str:
        return next((score.unavailable for score in self.scores if score.unavailable), "")

    @property
    def measurements(self) -> list[Measurement]:
        """It is empty unless every seed has one, because a mean over some seeds would mislead."""
        return [] if self.unavailable else [s.measurement for s in self.scores if s.measurement]

    @property
    def mean(self) -> float | None:
        values = [measurement.value for measurement in self.measurements]
        return sum(values) / len(values) if values else None


def data_frame(scores: Iterable[Score], protocol: Protocol, *, per_document: bool) -> "DataFrame":
    from pandas import DataFrame

    lines: list[tuple[Any, ...]] = []
    for score in scores:
        row, found = score.row, score.measurement
        key = score.system, row.name, row.split, score.cell.record.seed, score.metric.name
        rest = found and found.k, _note(score), sign(protocol, [score.metric], [row], [score.system])
        if not per_document:
            lines.append((*key, found.value if found else nan, *rest))
        elif found:
            values = zip(found.tally.matches.gold.documents, found.by_document.tolist(), strict=True)
            lines += [(*key, doc.id, value, *rest) for doc, value in values if not isnan(value)]
    key_columns = [*_KEY, "document"] if per_document else _KEY
    frame = DataFrame(lines, columns=[*key_columns, "value", "k", "note", "signature"])
    return frame.astype({"seed": "int64", "value": "float64", "k": "Int64"})


def _note(score: Score) -> str:
    record = score.cell.record
    notes = [f"unavailable: {score.unavailable}"] if score.unavailable else []
    notes += [f"partial: {shortfall}" for shortfall in record.partial]
    if record.failures:
        notes.append(f"{len(record.failures):,} documents failed")
    return "; ".join(notes)
