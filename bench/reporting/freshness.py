"""Skipping the reports on a rerun, when they are already what would be written."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from bench.io import files
from bench.io.cache import Cache

_PACKAGE = Path(__file__).parents[1]


def unless_fresh(
    write: Callable[[], None], inputs: object, results: Path, reports: Path, cache: Cache
) -> None:
    """Call `write`, unless it last ran on the same inputs, results and code, and its files are as left."""
    stamp = cache.path("reports", str(reports.absolute())).with_suffix(".json")
    sources = [
        inputs,
        _state(results, "cells/**/*", "datasets/*"),
        _state(_PACKAGE, "**/*.py", "**/*.toml", "reporting/pages/templates/*"),
    ]

    def now() -> str:
        return files.digest(sources, _state(reports, "*", "figures/*"))

    with suppress(OSError, ValueError):
        if files.read_json(stamp) == now():
            return
    write()
    with suppress(OSError):  # A cache that cannot be written to only costs time.
        files.write_json(stamp, now())


def _state(folder: Path, *patterns: str) -> list[tuple[str, int, int]]:
    found = []
    for path in sorted(path for pattern in patterns for path in folder.glob(pattern)):
        with suppress(FileNotFoundError):  # Another run may be writing beside this one.
            if path.is_file():
                status = path.stat()
                found.append((str(path.absolute()), status.st_size, status.st_mtime_ns))
    return found
