"""Asking a system for many documents' phrases, so that a fault on one costs only that one."""

import faulthandler
import signal
import struct
import sys
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.core import progress
from bench.core.answers import Ranking, prediction_line
from bench.core.documents import Document
from bench.core.errors import UnavailableError
from bench.core.system import System

_BATCH = 128
_CHARACTERS_PER_TIMEOUT = 100_000
_QUOTATION = 30
_RANGE = struct.Struct("qq")
Line = dict[str, Any]


class _Overdue(BaseException):
    """Not an Exception, so that a system's own handlers do not swallow it."""


@dataclass(frozen=True)
class Journal:
    """A file that says which documents a worker has in hand, for when it dies with them."""

    path: Path

    @contextmanager
    def writing(self) -> Iterator[Callable[[range], None]]:
        def note(in_hand: range) -> None:
            file.seek(0)
            file.write(_RANGE.pack(in_hand.start, in_hand.stop))

        try:
            with self.path.open("wb", buffering=0) as file:
                yield note
        finally:
            self.path.unlink(missing_ok=True)

    def take(self) -> range:
        content = self.path.read_bytes() if self.path.exists() else b""
        self.path.unlink(missing_ok=True)
        return range(*_RANGE.unpack(content)) if content else range(0)


@dataclass
class Extraction:
    lines: list[Line] = field(default_factory=list)
    """For the predictions file. A failed document's line has no phrases, and an `error`."""
    calls: list[tuple[int, float]] = field(default_factory=list)
    """The documents and the seconds of each call that succeeded."""


def extract_all(
    system: System,
    documents: Sequence[Document],
    k: int | None,
    timeout: float,
    journal: Journal,
    suspects: Collection[int],
    fatal: Mapping[int, str],
) -> Extraction:
    """`suspects` index batches that earlier workers died on, and `fatal` single documents."""
    extraction = Extraction()

    def call(indices: range) -> None:
        batch = documents[indices.start : indices.stop]
        note(indices)
        with _deadline(timeout * (1 + sum(len(doc.body) for doc in batch) / _CHARACTERS_PER_TIMEOUT)):
            started = time.perf_counter()
            found = system.rank_batch(batch, k)
            seconds = time.perf_counter() - started
        extraction.lines += [
            prediction_line(doc, own, system.language) for doc, own in zip(batch, found, strict=True)
        ]
        extraction.calls.append((len(batch), seconds))

    def attempt(indices: range) -> str | None:
        """Nothing if it went well, and otherwise the error."""
        try:
            call(indices)
        except UnavailableError:
            raise
        except (Exception, SystemExit, _Overdue) as error:
            return describe(error, documents[indices.start : indices.stop])
        return None

    size = _BATCH if system.works_in_batches else 1
    with progress.activity("extracting", len(documents)) as advance, journal.writing() as note:
        for start in range(0, len(documents), size):
            indices = range(len(documents))[start : start + size]
            if len(indices) == 1 or start in suspects or fatal.keys() & indices or attempt(indices):
                for index in indices:
                    if error := fatal.get(index) or attempt(range(index, index + 1)):
                        extraction.lines.append(
                            {
                                **prediction_line(documents[index], Ranking([], 0), system.language),
                                "error": error,
                            }
                        )
            advance(len(extraction.lines) - start)
    return extraction


def describe(error: BaseException, documents: Sequence[Document] = ()) -> str:
    """An error on one short line. It is stored with results, so it must not quote the documents."""
    name = "TimeoutError" if isinstance(error, _Overdue) else type(error).__name__
    message = " ".join(str(error).split())[:200]
    passages = "\n".join(" ".join(document.text.split()) for document in documents)
    if any(message[at : at + _QUOTATION] in passages for at in range(len(message) - _QUOTATION + 1)):
        return f"{name} (its message quotes the document)"
    return f"{name}: {message}"


@contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    def overdue(*_: object) -> None:
        raise _Overdue(f"no answer in {seconds:.3g} seconds")

    seconds = min(seconds, 1e8)  # The most that the timers take.
    # Compiled code that never returns cannot be interrupted, so the worker ends itself a little later.
    faulthandler.dump_traceback_later(2 * seconds + 1, exit=True, file=2)
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, overdue)
        signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_REAL, 0)
        faulthandler.cancel_dump_traceback_later()
