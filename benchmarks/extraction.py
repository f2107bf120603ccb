"""`bench extract` on two cores against one, and its peak memory as the collection grows.

    BENCH_DATA_DIR=DATA python benchmarks/extraction.py [cores] [memory]

Two cores have to be at least 1.7 times as fast as one. Each part takes a few minutes.
"""

import sys
import tempfile
from pathlib import Path

from measuring import command, show, write_abstracts

# Each collection keeps one core busy for about half a minute, so that starting up counts for little.
_COLLECTIONS = {"singlerank": 40_000, "tfidf": 25_000, "rakun": 20_000, "yake": 4_000}


def _extract(folder, system, data, jobs):
    return command(folder, f"extract --system {system} --jobs {jobs} --out phrases.jsonl --force", data)


def cores(options, folder):
    rows = []
    for system, count in _COLLECTIONS.items():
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
    for part in sys.argv[1:] or ["cores", "memory"]:
        with tempfile.TemporaryDirectory() as scratch:
            {"cores": cores, "memory": memory}[part](None, Path(scratch))
