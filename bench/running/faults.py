"""Time limits on a system's calls, and describing its errors in a form that can be stored and shared."""

import faulthandler
import re
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Self

from bench.core.documents import Document
from bench.core.secrets import redact

_QUOTATION = 30
"""A message that shares this many characters in a row with a document quotes it."""
_FOLDERS = re.compile(r"""(?<![\w:/.~>-])(?:/[^\s/'"]+)+/(?=[^\s/'"])|\b[A-Z]:\\+(?:[^\\'"]+\\+)+""")


class Overdue(BaseException):
    """A call has passed its time limit. It is not an Exception, so a system's own handlers let it through."""


class Deadlines:
    """Time limits for a series of calls. They work only in a worker's main thread.

    Compiled code that never returns cannot be interrupted, so a watchdog ends the worker a little after the
    limit. Resetting it waits for another thread, and so one setting serves as many calls as it can.
    """

    def __init__(self) -> None:
        self._ends = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        faulthandler.cancel_dump_traceback_later()

    @contextmanager
    def limit(self, seconds: float, complaint: str) -> Iterator[None]:
        """Raise `Overdue` in the block once `seconds` have passed."""

        def overdue(*_: object) -> None:
            raise Overdue(f"{complaint} in {seconds:.3g} seconds")

        limit = min(seconds, 1e8)  # The most that the timers take.
        grace = min(limit, 60) + 1
        if abs(time.monotonic() + limit + grace - self._ends) > grace / 4:
            self._ends = time.monotonic() + limit + grace
            faulthandler.dump_traceback_later(limit + grace, exit=True, file=2)
        if sys.platform != "win32":
            signal.signal(signal.SIGALRM, overdue)
            signal.setitimer(signal.ITIMER_REAL, limit)
        try:
            yield
        finally:
            if sys.platform != "win32":
                signal.setitimer(signal.ITIMER_REAL, 0)


@contextmanager
def deadline(seconds: float | None, complaint: str) -> Iterator[None]:
    """Limit a single call, unless `seconds` is None."""
    if seconds is None:
        yield
        return
    with Deadlines() as deadlines, deadlines.limit(seconds, complaint):
        yield


def describe(error: BaseException, secrets: Sequence[str], documents: Sequence[Document] = ()) -> str:
    """Put an error on one short line, with no secret, no absolute path and no quotation of the documents."""
    name = "TimeoutError" if isinstance(error, Overdue) else type(error).__name__
    message = without_folders(" ".join(redact(str(error), secrets).split()))[:200]
    passages = "\n".join(" ".join(document.text.split()) for document in documents)
    if any(message[at : at + _QUOTATION] in passages for at in range(len(message) - _QUOTATION + 1)):
        return f"{name} (its message quotes the document)"
    return f"{name}: {message}"


def without_folders(message: str) -> str:
    """Reduce each absolute path in a message to its last part."""
    return _FOLDERS.sub("", message)
