"""Stored cells under a protocol."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from bench.results.records import CellRecord, Status
from bench.results.store import Store
from bench.scoring.legacy import Scores, Tally
from bench.scoring.protocols import Protocol
from bench.text.matching import Gold, Predicted, match_predictions


@dataclass(frozen=True)
class Result:
    """One cell, or one file of predictions, with its scores."""

    system: str
    dataset: str
    seed: int | None
    profile: str | None
    limit: int | None
    status: Status
    signature: str
    predictions: Path | None
    scores: dict[str, float]
    scored: int = 0
    left_out: int = 0
    returned: float = 0.0
    reason: str | None = None
    partial: tuple[str, ...] = ()
    reused: bool = False
    """Whether the run found it stored."""

    def as_json(self) -> dict[str, Any]:
        names = (
            "system",
            "dataset",
            "seed",
            "profile",
            "limit",
            "status",
            "signature",
            "predictions",
            "scores",
        )
        return {name: getattr(self, name) for name in names} | {
            "predictions": self.predictions and str(self.predictions)
        }


def score_fields(scores: Scores) -> dict[str, Any]:
    """The fields of a `Result` that scoring fills."""
    return {
        "scores": scores.values,
        "scored": scores.scored,
        "left_out": scores.left_out,
        "returned": scores.returned,
    }


def _matched(lines: Iterable[dict[str, Any]], record: CellRecord) -> list[Predicted]:
    return [
        match_predictions(line["keyphrases"], line["present"], record.language, record.matching)
        for line in lines
    ]


class Scorer:
    """Scores the cells of one folder, reading each file once."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.dataset = cache(store.dataset)
        self._gold = cache(self._read_gold)
        self._predicted: dict[Path | None, list[Predicted]] = {}
        self._tallies: dict[tuple[Path | None, str | None, Protocol], Tally] = {}

    def gold(self, record: CellRecord) -> list[list[Gold]]:
        return self._gold(record.dataset, record.data_hash)[: record.limit]

    def predicted(self, record: CellRecord) -> list[Predicted]:
        path = self.store.predictions_path(record)
        if path not in self._predicted:
            self._predicted[path] = _matched(self.store.predictions(record), record)
        return self._predicted[path]

    def tally(self, record: CellRecord, protocol: Protocol) -> Tally:
        key = self.store.predictions_path(record), record.data_hash, protocol
        if key not in self._tallies:
            self._tallies[key] = Tally(zip(self.gold(record), self.predicted(record), strict=True), protocol)
        return self._tallies[key]

    def further(self, record: CellRecord, protocol: Protocol) -> dict[int, Tally]:
        """By the number of steps of further training, from none."""
        tallies = {0: self.tally(record, protocol)}
        for steps, lines in (self.store.attachment(record, "fine-tuning") or {}).items():
            tallies[int(steps)] = Tally(
                zip(self.gold(record), _matched(lines, record), strict=True), protocol
            )
        return tallies

    def result(self, record: CellRecord, protocol: Protocol, profile: str) -> Result:
        path = self.store.predictions_path(record)
        return Result(
            system=record.label,
            dataset=record.dataset,
            seed=record.seed,
            profile=profile,
            limit=record.limit,
            status=record.status,
            signature=protocol.signature(record.language),
            predictions=path and path.absolute(),
            reason=record.reason,
            partial=tuple(record.partial),
            **(score_fields(self.tally(record, protocol).scores()) if path else {"scores": {}}),
        )

    def _read_gold(self, name: str, data_hash: str) -> list[list[Gold]]:
        documents = self.dataset(name, data_hash).documents
        return [[Gold(gold.forms, bool(gold.positions)) for gold in document.gold] for document in documents]
