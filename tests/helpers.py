"""Small files and systems for tests to work with."""

import csv
import gzip
import json
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

import bench
from bench.core.devices import gpu_count

ROOT = Path(__file__).parents[1]
TEXT = (
    "Tidal turbines lose power as their blades erode. We measured blade erosion on twelve tidal turbines, "
    "and trained a neural network to predict the power loss from sediment load."
)
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not gpu_count(), reason="no GPU"))]


def write_lines(path, records):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def read_lines(path):
    opener = gzip.open if str(path).endswith(".gz") else open
    with opener(path, "rt") as file:
        return [json.loads(line) for line in file]


def demo_records(split):
    return read_lines(ROOT / "datasets" / "demo" / f"{split}.jsonl")


def write_dataset(folder, **splits):
    for split, records in splits.items():
        write_lines(Path(folder) / f"{split}.jsonl", records)
    return Path(folder)


def write_system(body, name="Mine", path="mine.py", header=""):
    """A file with a subclass of bench.System that has this body, as `--systems` names it."""
    imports = f"import json, os, pathlib, time\nimport bench\n{header}\n"
    Path(path).write_text(
        f"{imports}class {name}(bench.System):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
    )
    return f"{path}:{name}"


TITLE_WORDS = """
def extract(self, doc, k):
    return [bench.Keyphrase(word, 1.0) for word in doc.title.split()]
"""


def training(train, selection, folder, seed=0, device="cpu"):
    from bench.data.domain import Domain
    from bench.data.loader import Split
    from bench.io.cache import Cache

    scratch = Path(folder, "scratch")
    scratch.mkdir(parents=True, exist_ok=True)
    domain = Domain((Split("tiny", tuple(train), None),))
    return bench.Training(train, selection, seed, device, Cache(Path(folder, "cache")), scratch, domain)


def start(line):
    """`bench` in a process of its own."""
    return subprocess.Popen([sys.executable, "-m", "bench", *line.split()], stdout=subprocess.PIPE, text=True)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def snapshot(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns)
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def stored_bytes(folder):
    """The names and the contents of all the files in a folder, unpacked."""
    return b"".join(
        bytes(path.relative_to(folder)) + (gzip.decompress(data) if path.suffix == ".gz" else data)
        for path, (data, _) in snapshot(folder).items()
    )


def phrases_of(result):
    """Each document's own list, in a result of `bench.run`."""
    return [line["keyphrases"] for line in read_lines(result.predictions)]


def lacking(reason):
    """Skip for want of something that CI provides, and so fail there."""
    if os.environ.get("BENCH_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)


def read_table(name, folder="reports/local"):
    """A report's CSV, as a list of rows by column name."""
    with Path(folder, f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def store(name, dataset, choose, **options):
    """Import the phrases that `choose(example)` gives as a system's: a cell, with no run."""
    phrases = {example.document.id: choose(example) for example in bench.load_dataset(dataset)}
    return bench.score(phrases, dataset, name=name, **options)


def gold_of(count):
    return lambda example: [forms[0] for forms in example.gold[:count]]
