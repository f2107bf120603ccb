"""Putting the results of a cell's tasks together into its record and its files."""

import platform
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from bench.core.documents import Example
from bench.io import files
from bench.results.records import CellRecord, Failure, Learnt, Pretrained, Timings, now
from bench.running import identity
from bench.running.division import Work
from bench.running.journal import Line
from bench.running.outside.inputs import changed_meanwhile
from bench.running.outside.ledger import UNTRACED
from bench.running.tasks import TaskResult
from bench.text import KeyedText
from bench.text.matching import match_gold


class Completed(NamedTuple):
    record: CellRecord
    lines: list[Line]
    diagnostics: list[dict[str, Any]]
    attachments: dict[str, Any]


def completed(work: Work, threads: int) -> Completed:
    cell, results = work.cell, [work.results[task.id] for task in work.tasks]
    by_id = {line["id"]: line for result in results for line in result.extraction.lines}
    lines = [by_id[example.document.id] for example in work.examples]
    record = cell.record.model_copy(update={"created": now(), "requested": now(), "threads": threads})
    if any("cut" in line for line in lines):
        record.depth = record.k
        lines = [
            {name: own for name, own in line.items() if not name.startswith(("cut", "ranking"))}
            for line in lines
        ]
    record.inputs = _merged_inputs(work.results.values())
    record.untraced = record.inputs.pop(UNTRACED, None)
    record.failures = [Failure(id=line["id"], error=line["error"]) for line in lines if "error" in line]
    if record.failures:
        record.status, first = "failed", record.failures[0]
        record.reason = (
            f"{len(record.failures):,} of {len(lines):,} documents failed and score as having no "
            f"prediction; the first, {first.id!r}, with {first.error}"
        )
    if record.inputs or record.failures:
        record.key = files.digest(record.key, record.inputs, record.status)
    record.device = results[0].device
    record.versions = record.versions | identity.library_versions(("keyphrase-bench", "nltk", "numpy"))
    record.versions["python"] = platform.python_version()
    if results[0].torch_version:
        record.versions["torch"] = results[0].torch_version
    record.timings = _timings(results, one_model=cell.learning is None)
    if cell.learning:
        record.learnt = Learnt(
            source=cell.learning.description,
            train=[len(fold.train) for fold in work.folds],
            selection=[len(fold.selection) for fold in work.folds],
            removed=[fold.removed for fold in work.folds],
            lacking=list(cell.learning.lacking),
            skipped=list(cell.learning.skipped),
        )
    if cell.learns_from and results[0].fitted and results[0].fitted.census:
        record.pretrained = Pretrained(**results[0].fitted.census, use=cell.learns_from.domain_use or "text")
    read = {name: count for result in results for name, count in result.characters_read.items()}
    record.gold_unread = sum(
        _gold_unread(e, read[e.document.id]) for e in work.examples if e.document.id in read
    )
    attachments = {
        f"{name}-{number}" if len(results) > 1 else name: value
        for number, result in enumerate(results, 1)
        for name, value in result.attachments.items()
    }
    return Completed(record, lines, [result.diagnostics for result in results], attachments)


def _merged_inputs(results: Iterable[TaskResult]) -> dict[str, str]:
    """Join the tasks' inputs, and refuse to join the answers of two versions of one."""
    merged: dict[str, str] = {}
    for result in results:
        for name, value in result.inputs.items():
            if merged.setdefault(name, value) != value and name.startswith(("file:", "package:")):
                raise changed_meanwhile(name)
    return dict(sorted(merged.items()))


def _timings(results: Sequence[TaskResult], *, one_model: bool) -> Timings:
    fits = [result.fitted.seconds for result in results if result.fitted]
    calls = [result.extraction.calls for result in results]
    warm = [call for made in calls for call in made[1:] or made]
    seconds = sum(taken for _, taken in warm)
    return Timings(
        fit_seconds=round(sum(fits[:1] if one_model else fits), 3),
        extract_seconds=round(sum(taken for made in calls for _, taken in made), 3),
        documents_per_second=round(sum(count for count, _ in warm) / seconds, 2) if seconds else None,
    )


def _gold_unread(example: Example, characters: int) -> int:
    whole, opening = example.document.keyed_text(example.language), example.document.text[:characters]
    everywhere, in_reach = (
        match_gold(example, whole),
        match_gold(example, KeyedText.of(opening, example.language)),
    )
    return sum(gold.present and not near.present for gold, near in zip(everywhere, in_reach, strict=True))
