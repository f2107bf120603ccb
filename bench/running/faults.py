"""Time limits on a system's calls, and describing its errors in a form that can be stored and shared."""

import faulthandler
import re
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bench.core.documents import Document
from bench.core.secrets import redact

_QUOTATION = 30
"""A message that shares this many characters in a row with a document quotes it."""
_FOLDERS = re.compile(r"""(?<![\w:/.~>-])(?:/[^\s/'"]+)+/(?=[^\s/'"])|\b[A-Z]:\\+(?:[^\\'"]+\\+)+""")


class Overdue(BaseException):
    """A call has passed its time limit. It is not an Exception, so a system's own handlers let it through."""


@contextmanager
def deadline(seconds: float | None, complaint: str) -> Iterator[None]:
    """Raise `Overdue` in the block once `seconds` have passed. It works only in a worker's main thread."""
    if seconds is None:
        yield
        return

    def overdue(*_: object) -> None:
        raise Overdue(f"{complaint} in {seconds:.3g} seconds")

    limit = min(seconds, 1e8)  # The most that the timers take.
    # Compiled code that never returns cannot be interrupted, so the worker ends itself a little later.
    faulthandler.dump_traceback_later(limit + min(limit, 60) + 1, exit=True, file=2)
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, overdue)
        signal.setitimer(signal.ITIMER_REAL, limit)
    try:
        yield
    finally:
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_REAL, 0)
        faulthandler.cancel_dump_traceback_later()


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
