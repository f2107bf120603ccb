"""`bench extract` on two cores against one, and its peak memory as the collection grows.

    BENCH_DATA_DIR=DATA python benchmarks/extraction.py [memory] [SYSTEM ...]

Two cores have to be at least 1.7 times as fast as one. Each system takes under two minutes.
"""

import sys
import tempfile
from pathlib import Path

from measuring import command, show, write_abstracts

# Each collection keeps one core busy for about a minute. Each worker spends a few seconds on its libraries
# and its caches of words, so a much smaller collection gains less.
_COLLECTIONS = {"singlerank": 100_000, "tfidf": 100_000, "rakun": 40_000, "yake": 8_000}


def _extract(folder, system, data, jobs):
    return command(folder, f"extract --system {system} --jobs {jobs} --out phrases.jsonl --force", data)


def cores(options, folder, systems=tuple(_COLLECTIONS)):
    rows = []
    for system in systems:
        count = _COLLECTIONS.get(system, 50_000)
        data = write_abstracts(folder / "abstracts.jsonl", count)
        one, two = (_extract(folder, system, data, jobs).seconds for jobs in (1, 2))
        rows.append([f"`{system}`", f"{count:,}", f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}×"])
    show("`bench extract --out`", ["System", "Abstracts", "1 core: seconds", "2 cores", "Speed-up"], rows)


def memory(options, folder):
    collections = [write_abstracts(folder / f"{count}.jsonl", count) for count in (10_000, 100_000)]
    rows = [
        [f"`{system}`", *(f"{_extract(folder, system, data, 2).megabytes:,}" for data in collections)]
        for system in ("singlerank", "tfidf")
    ]
    show("Peak MB of the largest process, on two cores", ["System", "10,000 abstracts", "100,000"], rows)


if __name__ == "__main__":
    parts = sys.argv[1:] or ["memory", *_COLLECTIONS]
    with tempfile.TemporaryDirectory() as scratch:
        if "memory" in parts:
            memory(None, Path(scratch))
        if named := [part for part in parts if part != "memory"]:
            cores(None, Path(scratch), named)
