"""The terminal: results on standard output, and progress and messages on standard error."""

import functools
import json
import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any

import typer

from bench.core import progress
from bench.core.errors import BenchError

if TYPE_CHECKING:
    from bench.reporting.table import Table

_LOG_SECONDS = 30


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Turn a user's mistake, or the machine's fault, into one message and an exit status."""

    @functools.wraps(function)
    def guarded(*args: Any, **options: Any) -> None:
        try:
            function(*args, **options)
        except BenchError as error:
            say(f"Error: {error}")
            raise typer.Exit(error.exit_status) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f": {error.filename}" if error.filename else ""
            say(f"Error: {error.strerror or error}{where}. What had finished is kept.")
            raise typer.Exit(1) from None

    return guarded


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def working() -> Iterator[None]:
    """Show progress and warnings, and keep whatever a system prints off standard output."""
    handler, logger = _Messages(), logging.getLogger("bench")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with _bars() if sys.stderr.isatty() else progress.listening(_Lines()), redirect_stdout(sys.stderr):
            yield
    finally:
        logger.removeHandler(handler)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def _bars() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    shown: dict[str, TaskID] = {}

    def listen(update: progress.Update) -> None:
        if update.activity not in shown:
            shown[update.activity] = bars.add_task(update.activity, total=update.total)
        bars.update(shown[update.activity], completed=update.done)
        if update.finished:
            bars.remove_task(shown.pop(update.activity))

    with (
        Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars,
        progress.listening(listen),
    ):
        yield


class _Lines:
    """Progress for a log file: a line now and then for whatever takes long."""

    def __init__(self) -> None:
        self._said: dict[str, float] = {}

    def __call__(self, update: progress.Update) -> None:
        now = time.monotonic()
        if update.finished:
            self._said.pop(update.activity, None)
        elif now - self._said.setdefault(update.activity, now) >= _LOG_SECONDS:
            self._said[update.activity] = now
            say(f"{update.activity}: {update.done:,}" + (f" of {update.total:,}" if update.total else ""))


def size(count: int) -> str:
    from rich.filesize import decimal

    return decimal(count)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=1))


def print_rows(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from tabulate import tabulate

    print(tabulate(list(rows), header, disable_numparse=True))


def print_table(table: "Table") -> None:
    print_rows(
        table.header, ([v if isinstance(v, str) else v.text + v.symbols for v in row] for row in table.rows)
    )
    print("", *table.notes, *table.facts.values(), sep="\n")
