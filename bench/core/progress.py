"""How long-running code reports progress, without knowing who shows it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Update(NamedTuple):
    """The state of one activity. The last update of each has `finished` set."""

    activity: str
    done: int
    total: int | None
    finished: bool = False


Listener = Callable[[Update], None]
_listener: ContextVar[Listener] = ContextVar("listener", default=lambda update: None)
_INTERVAL = 0.2


def send(update: Update) -> None:
    _listener.get()(update)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def activity(name: str, total: int | None = None, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a progress bar by a number of units."""
    sent = time.monotonic()

    def advance(units: int) -> None:
        nonlocal done, sent
        done += units
        if time.monotonic() - sent >= _INTERVAL:
            sent = time.monotonic()
            send(Update(name, done, total))

    send(Update(name, done, total))
    try:
        yield advance
    finally:
        send(Update(name, done, total, finished=True))
