"""Asking a system for many documents' phrases, so that a fault on one costs only that one."""

import faulthandler
import math
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from bench import progress
from bench.documents import Document, Keyphrase
from bench.errors import UnavailableError
from bench.scoring.matching import presence
from bench.system import System
from bench.text import KeyedText

_BATCH = 128
_CHARACTERS_PER_TIMEOUT = 100_000


class _Overdue(BaseException):
    """Not an Exception, so that a system's own handlers do not swallow it."""


@dataclass
class Extraction:
    lines: list[dict[str, Any]] = field(default_factory=list)
    """For the predictions file. A failed document's line has no phrases, and an `error`."""
    calls: list[tuple[int, float]] = field(default_factory=list)
    """The documents and the seconds of each call that succeeded."""


def extract_all(system: System, documents: Sequence[Document], k: int | None, timeout: float) -> Extraction:
    extraction = Extraction()

    def attempt(batch: Sequence[Document]) -> None:
        try:
            size = sum(len(document.body) for document in batch)
            with _deadline(timeout * (1 + size / _CHARACTERS_PER_TIMEOUT)):
                started = time.perf_counter()
                found = list(system.extract_batch(batch, k))
                seconds = time.perf_counter() - started
            if len(found) != len(batch):
                raise ValueError(f"extract_batch returned {len(found)} lists for {len(batch)} documents")
            extraction.lines += [
                _line(doc, list(phrases)[:k]) for doc, phrases in zip(batch, found, strict=True)
            ]
            extraction.calls.append((len(batch), seconds))
        except UnavailableError:
            raise
        except (Exception, SystemExit, _Overdue) as error:
            if len(batch) == 1:
                extraction.lines.append({**_line(batch[0], []), "error": describe(error)})
                return
            for document in batch:
                attempt([document])

    size = 1 if type(system).extract_batch is System.extract_batch else _BATCH
    with progress.activity("extracting", len(documents)) as advance:
        for start in range(0, len(documents), size):
            attempt(documents[start : start + size])
            advance(len(extraction.lines) - start)
    return extraction


def describe(error: BaseException) -> str:
    """An error on one short line: it is stored, and a long one may quote a document."""
    name = "TimeoutError" if isinstance(error, _Overdue) else type(error).__name__
    return f"{name}: {' '.join(str(error).split())[:200]}"


def _line(document: Document, found: Sequence[Keyphrase]) -> dict[str, Any]:
    for phrase in found:
        if not (isinstance(phrase, tuple) and len(phrase) == 2 and isinstance(phrase[0], str)):
            raise TypeError(f"extract has to return bench.Keyphrase(text, score) items, not {phrase!r:.60}")
    phrases = [phrase for phrase, _ in found]
    return {
        "id": document.id,
        "keyphrases": phrases,
        "scores": [float(f"{score:.5g}") if math.isfinite(score) else None for _, score in found],
        "present": presence(phrases, KeyedText.of(document.text)),
    }


@contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    def overdue(*_: object) -> None:
        raise _Overdue(f"no answer in {seconds:.3g} seconds")

    # Compiled code that never returns cannot be interrupted, so the worker ends itself a little later.
    faulthandler.dump_traceback_later(2 * seconds + 10, exit=True, file=2)
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, overdue)
        signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_REAL, 0)
        faulthandler.cancel_dump_traceback_later()
