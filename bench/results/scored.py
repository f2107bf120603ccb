"""Scoring stored cells."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from bench.results.match_index import indexed
from bench.results.records import CellRecord, Status
from bench.results.store import Store
from bench.scoring.evaluation import Scores, score_tally, signature
from bench.scoring.matches import Answer, GoldDocument, GoldSet, Matches, apparent_cut, match
from bench.scoring.metric import Metric
from bench.scoring.protocols import Protocol
from bench.scoring.selection import find_metrics
from bench.scoring.tally import Tally
from bench.text.matching import Gold

_IN_JSON = ("system", "dataset", "seed", "profile", "limit", "status", "signature", "predictions", "scores")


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
    unavailable: dict[str, str] = field(default_factory=dict)
    """The metrics that were asked for and that its predictions cannot answer, each with the reason."""
    tuned_k: int | None = None
    """The length at which its lists were cut for F1@T."""
    scored: int = 0
    left_out: int = 0
    returned: float = 0.0
    reason: str | None = None
    partial: tuple[str, ...] = ()
    reused: bool = False
    """Whether the run found it stored."""
    origin: str = ""
    """The end of the path of a dataset of your own, which tells apart two datasets of one name."""

    def as_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in (*_IN_JSON, "unavailable", "tuned_k", "origin")}
        return fields | {"predictions": self.predictions and str(self.predictions)}


def score_fields(scores: Scores) -> dict[str, Any]:
    """Give the fields of a `Result` that scoring fills, except for its signature."""
    names = ("unavailable", "tuned_k", "scored", "left_out", "returned")
    return {"scores": scores.values} | {name: getattr(scores, name) for name in names}


class Scorer:
    """Scores the cells of one folder, reading each file once."""

    def __init__(self, store: Store, *, keep: bool = False) -> None:
        """With `keep`, what it matches is stored in the folder, for later commands to read."""
        self.store, self._keep = store, keep
        self.dataset = cache(store.dataset)
        self._gold = cache(self._read_gold)
        self._matches: dict[Path, Matches] = {}
        self._tally = cache(Tally)

    def gold(self, record: CellRecord) -> GoldSet:
        return self._gold(record.dataset, record.data_hash, record.limit, record.language)

    def matches(self, record: CellRecord) -> Matches:
        path = self.store.predictions_path(record)
        assert path is not None
        if path not in self._matches:
            gold, k, depth = self.gold(record), record.k, record.depth

            def answers() -> Iterable[Answer]:
                return map(read_answer, self.store.predictions(record))

            matched = indexed(self.store.folder, path, gold, lambda: match(gold, answers()), keep=self._keep)
            if record.imported and k is None and (matched.ranked == matched.chosen).all():
                k = depth = apparent_cut([answer.chosen for answer in answers()])  # Format 1 recorded none.
            self._matches[path] = Matches(gold, matched, answers, k, depth)
        return self._matches[path]

    def tally(self, record: CellRecord, protocol: Protocol) -> Tally:
        return self._tally(self.matches(record), protocol)

    def matching_versions(self, record: CellRecord) -> set[int]:
        """Name the versions of the matching rule that made a cell's keys and said what is present."""
        return {record.matching, self.gold(record).matching} if record.predictions else set()

    def result(
        self, record: CellRecord, protocol: Protocol, profile: str, metrics: Sequence[Metric] | None = None
    ) -> Result:
        path, metrics = self.store.predictions_path(record), metrics or find_metrics()
        return Result(
            system=record.label,
            dataset=record.dataset,
            seed=record.seed,
            profile=profile,
            limit=record.limit,
            status=record.status,
            signature=signature(
                protocol, metrics, [record.language], self.matching_versions(record) or [record.matching]
            ),
            predictions=path and path.absolute(),
            reason=record.reason,
            origin=record.origin,
            partial=tuple(record.partial),
            **(score_fields(score_tally(self.tally(record, protocol), metrics)) if path else {"scores": {}}),
        )

    def _read_gold(self, name: str, data_hash: str, limit: int | None, language: str) -> GoldSet:
        dataset = self.dataset(name, data_hash)
        spelled = any(gold.spellings for document in dataset.documents for gold in document.gold)
        documents = (
            GoldDocument(
                document.id,
                [Gold(gold.forms, bool(gold.positions)) for gold in document.gold],
                document.spellings if spelled else None,
            )
            for document in dataset.documents[:limit]
        )
        return GoldSet(documents, language, dataset.matching)


def read_answer(line: dict[str, Any]) -> Answer:
    """Read a line of a predictions file."""
    own = line["keyphrases"]
    return Answer(line.get("ranking", own), line.get("ranking_present", line["present"]), len(own))
