"""Whether time and memory grow in step with the number of documents, and with their size.

    python benchmarks/scaling.py [--documents 20000,200000] [--systems classical]

The texts are real sentences in new orders. Memory is the peak of the largest process.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import bench
from bench import registry


def measure(folder, *arguments):
    environment = os.environ | {"BENCH_CACHE_DIR": str(folder / "cache")}
    started = time.perf_counter()
    command = [sys.executable, "-m", "bench", *map(str, arguments)]
    process = subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(command)}")
    return f"{time.perf_counter() - started:7.1f} s {usage.ru_maxrss / 1024:6.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir")
    parser.add_argument("--documents", default="20000,200000")
    parser.add_argument("--systems", default="classical")
    options = parser.parse_args()
    source = bench.load_dataset("krapivin", "valid", data_dir=options.data_dir)
    sentences = [f"{sentence}." for example in source for sentence in example.document.body.split(". ")]
    generator = random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for count in map(int, filter(None, options.documents.split(","))):
            with (folder / f"d{count}.jsonl").open("w") as file:
                for example in generator.choices(source, k=count):
                    body = " ".join([example.document.title, *generator.choices(sentences, k=6)])
                    print(json.dumps({"text": body, "keywords": example.gold}), file=file)
            run = ["run", "--systems", "singlerank", "--datasets", f"d{count}.jsonl", "--results", count]
            print(f"bench run, singlerank, {count:>9,} documents {measure(folder, *run)}", flush=True)
        for system in registry.groups().get(options.systems) or filter(None, options.systems.split(",")):
            measure(
                folder,
                "train",
                "--system",
                system,
                "--dataset",
                "demo",
                "--profile",
                "smoke",
                "--out",
                f"{system}.model",
            )
            for size in (100_000, 1_000_000):
                (folder / "text.txt").write_text(
                    " ".join(generator.sample(sentences, len(sentences)))[:size], "utf-8"
                )
                cost = measure(folder, "extract", "--system", f"{system}.model", "text.txt")
                print(f"bench extract, {system:10} {size:>9,} characters {cost}", flush=True)


if __name__ == "__main__":
    main()
