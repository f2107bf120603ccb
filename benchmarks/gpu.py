"""The speed of each neural system on a GPU at the papers' sizes, with CUDA graphs and without them.

    python benchmarks/gpu.py --data-dir DATA [--device cuda] [SYSTEM ...]

Each system trains on twelve batches of Inspec's abstracts for eight epochs. The last three are timed, by
when every shape has been recorded. It then extracts from Inspec's test abstracts.
"""

import argparse
import math
import os
import tempfile
import time
from pathlib import Path

from measuring import give_full_vocabulary, seconds, show

import bench
from bench.core import progress
from bench.data.domain import Domain
from bench.data.splits import Split
from bench.io.cache import Cache

BATCHES, EPOCHS, TIMED_EPOCHS = 12, 8, 3
SYSTEMS = {
    "tntkid": {"lm_epochs": EPOCHS},
    "transkp": {},
    "bilstm-crf": {},
    "catseqd": {},
    "gpt2-bilstm-crf": {},
    "spanrank": {"first_epochs": 0},
}
WITHOUT_GRAPHS = ("gpt2-bilstm-crf", "spanrank")


def train(name, device, eager_steps):
    """Return the trained system, and the milliseconds of a step in each stage of its training."""
    import torch
    from bench.systems.neural import backpropagation

    system = bench.load_system(name, profile="paper", device=device, epochs=EPOCHS, **SYSTEMS[name])
    system.benchmarking = True
    give_full_vocabulary(system)
    examples = tuple(bench.load_dataset("inspec", "valid")[: BATCHES * system.settings.batch_size])
    domain = Domain((Split("inspec", examples, None),)) if name == "tntkid" else None
    started, milliseconds = {}, {}

    def clock(update):
        if update.activity not in ("pretraining", "training"):
            return
        timed = update.total // EPOCHS * TIMED_EPOCHS
        if update.done == update.total - timed or update.finished:
            torch.get_device_module(device).synchronize()
            now = time.perf_counter()
            milliseconds[update.activity] = 1000 * (now - started.setdefault(update.activity, now)) / timed

    backpropagation.EAGER_STEPS, progress._INTERVAL = eager_steps, 0
    with tempfile.TemporaryDirectory() as folder, progress.listening(clock):
        system.fit(bench.Training(examples, [], 0, device, Cache(Path(folder)), Path(folder), domain))
    return system, milliseconds


def main(names, device):
    from bench.systems.neural.backpropagation import EAGER_STEPS

    documents, rows = [example.document for example in bench.load_dataset("inspec")], []
    for name in names or SYSTEMS:
        system, plain = train(name, device, math.inf)
        replayed = {} if name in WITHOUT_GRAPHS else train(name, device, EAGER_STEPS)[1]
        system.extract_batch(documents[:100])
        rate = len(documents[100:]) / seconds(lambda system=system: system.extract_batch(documents[100:]))
        for stage, taken in plain.items():
            gain = [f"{replayed[stage]:.1f}", f"{taken / replayed[stage]:.2f}×"] if replayed else ["", ""]
            rows.append([name, stage, f"{taken:.1f}", *gain, f"{rate:,.0f}" if stage == "training" else ""])
    header = [
        "System",
        "Stage",
        "Milliseconds a step",
        "With graphs",
        "Ratio",
        "Documents extracted a second",
    ]
    show("The neural systems under `paper`", header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="SYSTEM")
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument("--device", default="cuda")
    options = parser.parse_args()
    os.environ["BENCH_DATA_DIR"] = str(options.data_dir.absolute())
    main(options.names, options.device)
