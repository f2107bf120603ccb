"""`spanrank` beside release 0.1.0, which `pip install --target` has put among the peers."""

import json
import os
from pathlib import Path
from unittest.mock import patch

from measuring import beside, command, python, show

import bench

_ROOT = Path(__file__).absolute().parents[1]
_PROGRAM = """
import json, time, bench
system = bench.load_system("model")
system.extract_batch([example.document for example in bench.load_dataset("inspec", "valid")[:50]], None)
documents = [example.document for example in bench.load_dataset("inspec")]
started = time.perf_counter()
found = system.extract_batch(documents, None)
rate = len(documents) / (time.perf_counter() - started)
phrases = {document.id: [phrase.text for phrase in own] for document, own in zip(documents, found)}
open("measured.json", "w").write(json.dumps([rate, phrases]))
"""


def _release(packages):
    return patch.dict(os.environ, PYTHONPATH=str(packages))


def _measure(packages, folder, collection):
    """The rate through Python, the seconds of the whole command, and F1@10."""
    with _release(packages):
        python(folder, "-c", _PROGRAM)
        cost = command(folder, "extract --system model", collection)
    rate, phrases = json.loads((folder / "measured.json").read_text())
    return rate, cost.seconds, bench.score(phrases, "inspec").scores["F1@10"]


def spanrank(options, folder):
    """Both releases extract with one model, which 0.1.0 trains on Inspec for one epoch."""
    earlier = options.peers / "keyphrase-bench-0.1.0"
    if not earlier.exists():
        return
    with _release(earlier):
        settings = "--set spanrank.first_epochs=0 --set spanrank.epochs=1"
        command(folder, f"train --system spanrank --dataset inspec --profile cpu --out model {settings}")
    abstracts = [*bench.load_dataset("krapivin", "valid"), *bench.load_dataset("www")]
    collection = folder / "abstracts.jsonl"
    collection.write_text("".join(f"{json.dumps({'text': e.document.text})}\n" for e in abstracts))
    ours, theirs = (_measure(packages, folder, collection) for packages in (_ROOT, earlier))
    rows = [
        ["Python, in Inspec's abstracts a second", *beside(ours[0], theirs[0], ".1f")],
        [
            f"`bench extract`, in seconds for {len(abstracts):,}",
            *beside(ours[1], theirs[1], ".1f", rate=False),
        ],
        ["F1@10 on Inspec", f"{ours[2]:.4f}", f"{theirs[2]:.4f}", ""],
    ]
    show("`spanrank`", ["Work", "Ours", "Release 0.1.0", "Ratio"], rows)
