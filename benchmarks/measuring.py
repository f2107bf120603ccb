"""What the parts of run.py share: clocks, whole commands, made-up datasets, and Markdown tables."""

import json
import os
import random
import subprocess
import sys
import time
from typing import NamedTuple

from tabulate import tabulate

import bench


class Cost(NamedTuple):
    seconds: float
    megabytes: int
    """The peak of the largest process."""


def seconds(work, repeats=1):
    """The least that `work()` took."""
    taken = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        taken.append(time.perf_counter() - started)
    return min(taken)


def python(folder, *arguments, repeats=1):
    """The cost of a Python process, started in `folder` and with its cache there."""
    environment = os.environ | {"BENCH_CACHE_DIR": str(folder / "cache")}
    # A direct child would start with the peak memory of this process, so a small one stands between.
    launcher = (
        "import os, subprocess, sys, time; started = time.perf_counter();"
        "child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL);"
        "_, status, usage = os.wait4(child.pid, 0);"
        "print(time.perf_counter() - started, usage.ru_maxrss); sys.exit(bool(status))"
    )
    command, costs = [sys.executable, "-c", launcher, sys.executable, *map(str, arguments)], []
    for _ in range(repeats):
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"Failed: {' '.join(command[3:])}\n{done.stderr[-2000:]}")
        taken, kilobytes = done.stdout.split()
        costs.append(Cost(float(taken), int(kilobytes) // 1024))
    return min(costs)


def command(folder, line, *more, repeats=1):
    return python(folder, "-m", "bench", *line.split(), *more, repeats=repeats)


def texts(dataset, split):
    return [example.document.text for example in bench.load_dataset(dataset, split)]


def write_abstracts(path, count):
    """`count` labelled abstracts: real titles and keywords, with real sentences in new orders."""
    source, generator = bench.load_dataset("krapivin", "valid"), random.Random(0)
    sentences = [f"{sentence}." for example in source for sentence in example.document.body.split(". ")]
    with path.open("w") as file:
        for example in generator.choices(source, k=count):
            body = " ".join([example.document.title, *generator.choices(sentences, k=6)])
            print(json.dumps({"text": body, "keywords": example.gold}), file=file)
    return path


def show(title, header, rows):
    print(f"\n### {title}\n\n{tabulate(rows, header, 'pipe', disable_numparse=True)}", flush=True)


def beside(ours, theirs, form=",.0f", *, rate=True):
    """Our figure, the peer's, and how many times faster ours is."""
    if theirs is None:
        return [f"{ours:{form}}", "", ""]
    return [f"{ours:{form}}", f"{theirs:{form}}", f"{ours / theirs if rate else theirs / ours:.2f}×"]
