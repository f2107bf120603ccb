"""Asking a system for many documents' phrases, so that a fault on one costs only that one."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bench.core import progress
from bench.core.answers import Ranking, prediction_line
from bench.core.documents import Document
from bench.core.errors import UnavailableError
from bench.core.secrets import secrets_of
from bench.core.system import System
from bench.running.faults import Deadlines, Overdue, describe
from bench.running.journal import Answers, InHand, Line

_BATCH = 128
_CHARACTERS_PER_TIMEOUT = 100_000


@dataclass(frozen=True)
class Deaths:
    """The documents on which earlier workers of a task died, by their indices."""

    suspects: frozenset[int] = frozenset()
    """Those of whole batches, which are now asked about one at a time."""
    fatal: Mapping[int, str] = field(default_factory=dict)
    """Single documents, which are not asked about again, with the error of each."""


@dataclass(frozen=True)
class Extraction:
    lines: list[Line] = field(default_factory=list)
    """The lines for the predictions file. That of a failed document has no phrases, and an `error`."""
    calls: list[tuple[int, float]] = field(default_factory=list)
    """The documents and the seconds of each call that succeeded."""

    @property
    def has_failures(self) -> bool:
        return any("error" in line for line in self.lines)


def extract_all(
    system: System,
    documents: Sequence[Document],
    k: int | None,
    timeout: float,
    answers: Answers,
    in_hand: InHand,
    deaths: Deaths,
) -> Extraction:
    """Ask about each document that `answers` lacks. A batch has as much time as its documents together."""
    calls: list[tuple[int, float]] = []
    errors = dict(deaths.fatal)

    def attempt(indices: Sequence[int]) -> str | None:
        """Ask once, and return the error if there is one."""
        batch = [documents[index] for index in indices]
        allowance = len(batch) + sum(len(doc.body) for doc in batch) / _CHARACTERS_PER_TIMEOUT
        note(indices)
        try:
            with deadlines.limit(timeout * allowance, "no answer"):
                started = time.perf_counter()
                found = system.rank_batch(batch, k)
                seconds = time.perf_counter() - started
            lines = [
                prediction_line(doc, own, system.language) for doc, own in zip(batch, found, strict=True)
            ]
        except UnavailableError:
            raise
        except (Exception, SystemExit, Overdue) as error:
            return describe(error, secrets_of(system.settings), batch)
        answers.add(lines)
        calls.append((len(batch), seconds))
        return None

    size = _BATCH if system.works_in_batches else 1
    with (
        progress.activity("extracting", len(documents)) as advance,
        in_hand.writing() as note,
        Deadlines() as deadlines,
    ):
        for start in range(0, len(documents), size):
            block = range(len(documents))[start : start + size]
            indices = [i for i in block if documents[i].id not in answers.lines and i not in errors]
            if len(indices) < 2 or not deaths.suspects.isdisjoint(indices) or attempt(indices):
                errors |= {index: error for index in indices if (error := attempt([index]))}
            advance(len(block))
    lines = [
        answers.lines.get(doc.id)
        or prediction_line(doc, Ranking([], 0), system.language) | {"error": errors[index]}
        for index, doc in enumerate(documents)
    ]
    return Extraction(lines, calls)
