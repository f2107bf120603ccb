"""The time and memory that the neural systems take to prepare their training data under `paper`.

    BENCH_DATA_DIR=DATA python benchmarks/preparation.py [DOCUMENTS]

The documents are real sentences in new orders, as long as KP20k's or KPTimes's, and are made when read.
Each system's `fit` is stopped where training would start. The default is 10,000 documents.
"""

import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

from measuring import show

import bench
from bench.core import progress
from bench.core.training import Division
from bench.io.cache import Cache

TINY = {
    "transkp": {"layers": 1, "width": 12, "feed_forward": 8},
    "copyrnn": {"embedding": 8, "width": 8},
    "tntkid": {"layers": 1, "width": 16, "feed_forward": 8},
    "spanrank": {"weights": "sentence-transformers/all-MiniLM-L6-v2"},
}
SOURCES = {"science": ("kp20k", 7), "news": ("duc", 35)}
"""The dataset whose sentences are used, and how many of them make a document."""


class PreparedError(Exception):
    pass


class Generated(Sequence):
    def __init__(self, domain, count):
        dataset, self.length = SOURCES[domain]
        self.source, self.count = bench.load_dataset(dataset), count
        self.sentences = [f"{part}." for e in self.source for part in e.document.original[1].split(". ")]

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        generator = random.Random(range(self.count)[index])
        example, body = generator.choice(self.source), generator.choices(self.sentences, k=self.length)
        return bench.Example(bench.Document("", example.document.original[0], " ".join(body)), example.gold)


def measure(name, domain, count):
    examples = Generated(domain, count)
    text = SimpleNamespace(
        fingerprint="",
        documents=lambda: (example.document for example in examples),
        divided=lambda *_: Division(lambda: iter(examples), ()),
    )

    def fit(train):
        def stop(update):
            if update.activity in ("training", "pretraining", "training on the domain"):
                raise PreparedError

        system = bench.load_system(name, profile="paper", device="cpu", **TINY[name])
        with tempfile.TemporaryDirectory() as folder, progress.listening(stop), suppress(PreparedError):
            system.fit(bench.Training(train, (), 0, "cpu", Cache(Path(folder)), Path(folder), text))

    examples.count = 50
    fit(examples)  # This loads the libraries.
    examples.count = count
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    fit(examples)
    print(time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)


def main(count):
    rows = []
    for name in TINY:
        rows.append([f"`{name}`"])
        for domain in SOURCES:
            command = [sys.executable, __file__, name, domain, str(count)]
            seconds, kilobytes = map(float, subprocess.check_output(command).split())
            rows[-1] += [f"{seconds:.1f}", f"{kilobytes / 1024:,.0f}"]
    header = ["System", "Science: CPU seconds", "MB", "News: CPU seconds", "MB"]
    show(f"Preparing {count:,} documents", header, rows)


if __name__ == "__main__":
    if len(sys.argv) == 4:
        measure(*sys.argv[1:3], int(sys.argv[3]))
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
