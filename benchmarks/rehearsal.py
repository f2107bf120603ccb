"""Rehearse the `paper` profile's whole data path, with tiny networks and few steps.

    python benchmarks/rehearsal.py [--scale 0.02] [--folder DIR]

It generates files of the real sizes, serves them from a loopback server that throttles and breaks, and runs
one system for each kind of data path, starting from an empty data folder and cache. It checks what the cells
learnt from, and prints the time, the peak memory of all processes together, and the disk that was used.
"""

import argparse
import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from measuring import show
from rehearsal_data import PLANTED_COPIES, count, rehearsed, write_files
from rehearsal_host import Host

import bench
from bench.data.cards import bundled_cards, groups
from bench.results.store import Store

MOST_MEMORY = 10e9
_FEW_STEPS = {"epochs": 1, "epoch_pieces": 50_000, "selection_documents": 50, "mixed_precision": False}


class Stage(NamedTuple):
    system: str
    datasets: str
    settings: dict
    limit: int | None = 100
    """Neural systems extract from only this many documents, but every test set is withheld whole."""
    jobs: int | None = 1
    """Tiny networks gain nothing from threads."""


STAGES = {
    "A classical system on both domains": Stage("tfidf", "science,news", {}, limit=None, jobs=None),
    "Pretraining on both domains": Stage(
        "tntkid",
        "kp20k,kptimes",
        _FEW_STEPS
        | {"layers": 1, "width": 32, "heads": 2, "feed_forward": 32, "band_shrink": 2, "lm_pieces": 100_000}
        | {"pieces": 2_000, "cutoffs": (200, 600)},
    ),
    "A generator on KP20k's large split": Stage(
        "copyrnn",
        "kp20k,inspec",
        {"words": 2_000, "embedding": 16, "width": 16, "beams": 2, "sequences": 2, "longest": 8}
        | {"epochs": 1, "max_steps": 20, "selection_documents": 50},
    ),
    "A tagger on it, for three datasets": Stage(
        "bilstm-crf", "kp20k,kdd,www", _FEW_STEPS | {"embedding": 16, "width": 16}
    ),
    "spanrank's first stage": Stage(
        "spanrank", "inspec,semeval", _FEW_STEPS | {"weights": "encoder", "width": 16, "first_documents": 200}
    ),
}


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    memory: int
    disk: int


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--scale", type=float, default=1.0, help="The share of the real sizes to generate.")
    parser.add_argument("--folder", type=Path, help="A new folder to work in, which is then kept.")
    parser.add_argument("--stage", choices=[*STAGES, "again"], help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.stage:
        perform(options.stage)
    elif options.folder:
        options.folder.mkdir(parents=True)
        rehearse(options.folder.absolute(), options.scale)
    else:
        with tempfile.TemporaryDirectory() as folder:
            rehearse(Path(folder), options.scale)


def rehearse(folder, scale):
    served, work, host = folder / "served", folder / "work", Host()
    for part in (served, work):
        part.mkdir()
    write_files(served, scale)
    write_encoder(work / "encoder")
    sources = {}
    for card in rehearsed():
        for split, source in card.splits.items():
            if card.is_converted(split):  # It is generated as JSON Lines, with a file for each split.
                address = f"https://raw.githubusercontent.com/{card.name}/{'0' * 40}/{split}"
                source = source.model_copy(update={"url": address})
            sha256 = host.add(source, served / f"{card.name}-{split}")
            # The Hub's addresses stay as they are, and reach the server through HF_ENDPOINT.
            url = source.url.replace("https://raw.githubusercontent.com", host.url)
            pins = {"git_blob": None, "sha256": sha256 if source.git_blob else None}
            pins |= {"format": None, "years": None, "members_sha256": None}
            sources[f"{card.name}/{split}"] = {"url": url, "documents": count(source, scale), **pins}
    (work / "sources.json").write_text(json.dumps(sources))
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("HF_", "BENCH_"))
    }
    environment |= {"HF_ENDPOINT": host.url, "HF_HOME": str(work / "hub"), "HF_HUB_DISABLE_TELEMETRY": "1"}
    environment |= {"BENCH_CACHE_DIR": str(work / "cache"), "no_proxy": "127.0.0.1"}

    usages = {name: measure(name, work, environment) for name in STAGES}
    seconds, cpu_seconds, memory, disk = zip(*usages.values(), strict=True)
    usages["Total, or peak"] = Usage(sum(seconds), sum(cpu_seconds), max(memory), max(disk))
    usages["All of them again, with nothing to do"] = measure("again", work, environment)
    show(
        f"The rehearsal at {scale:.0%} of the real sizes",
        ["Stage", "Seconds", "CPU seconds", "Memory, GB", "Disk, GB"],
        [
            [
                name,
                f"{u.seconds:,.0f}",
                f"{u.cpu_seconds:,.0f}",
                f"{u.memory / 1e9:.1f}",
                f"{u.disk / 1e9:.1f}",
            ]
            for name, u in usages.items()
        ],
    )
    print(
        f"\n{len(host.requests)} files of {size(served) / 1e6:,.0f} MB came in "
        f"{host.requests.total()} requests, which sent {host.sent / 1e6:,.0f} MB."
    )
    check(Store(work / "results").cells(), sources)
    assert len(host.requests) == len(sources), "Some files were never downloaded."
    assert host.sent == size(served), "Some bytes were downloaded twice."
    assert max(memory) < MOST_MEMORY, "It took too much memory."


def write_encoder(folder):
    """Write the tests' tiny stand-in for a pretrained encoder, in a process of its own to spare memory."""
    program = f"import pathlib, tiny_models; tiny_models.write_bert(pathlib.Path({str(folder)!r}))"
    subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[1] / "tests", check=True)


def measure(stage, work, environment):
    """Perform a stage in a new process, and sample it together with its workers."""
    print(f"{stage} ...", file=sys.stderr, flush=True)
    started, cpu, memory, disk = time.perf_counter(), {}, 0, 0
    child = psutil.Popen(
        [sys.executable, Path(__file__).absolute(), "--stage", stage], cwd=work, env=environment
    )
    while child.poll() is None:
        resident = 0
        for process in (child, *child.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                cpu[process.pid] = sum(process.cpu_times()[:2])
                resident += process.memory_info().rss
        memory, disk = max(memory, resident), max(disk, size(work))
        time.sleep(0.25)
    if child.returncode:
        sys.exit(f"Failed: {stage}")
    usage = Usage(time.perf_counter() - started, sum(cpu.values()), memory, disk)
    print(f"It took {usage.seconds:,.0f} s and {usage.memory / 1e9:.1f} GB.", file=sys.stderr, flush=True)
    return usage


def size(folder):
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    return total


def perform(name):
    """Point the benchmarks' cards at the loopback server, and run one stage, or all of them again."""
    logging.getLogger("bench").addFilter(lambda record: "Trying again" not in record.getMessage())
    sources = json.loads(Path("sources.json").read_text())
    for card in rehearsed():
        splits = {
            s: source.model_copy(update=sources[f"{card.name}/{s}"]) for s, source in card.splits.items()
        }
        bundled_cards()[card.name] = card.model_copy(update={"splits": splits})
    for stage in [STAGES[name]] if name in STAGES else STAGES.values():
        results = bench.run(
            stage.system,
            stage.datasets,
            profile="paper",
            settings={stage.system: stage.settings},
            limit=stage.limit,
            jobs=stage.jobs,
            device="cpu",
            results="results",
            reports=None,
        )
        for result in results:
            assert result.status == "ok", f"{result.system} on {result.dataset}: {result.reason}"
            assert result.reused == (name not in STAGES)


def check(cells, sources):
    """Hold the cells' records against what was planted in the large splits."""
    shared = [cell for cell in cells if cell.pretrained and cell.pretrained.large_split]
    assert {cell.system for cell in shared} == {"tntkid", "copyrnn", "spanrank"}
    for cell in shared:
        (split,) = (name for name in cell.pretrained.sources if name.endswith("/train"))
        tests = len(groups()[bundled_cards()[cell.dataset].domain])
        planted = PLANTED_COPIES * tests
        assert cell.pretrained.sources[split] == sources[split]["documents"] - planted - 1, cell.pretrained
        assert (len(cell.pretrained.held_out), len(cell.pretrained.skipped)) == (tests, 1), cell.pretrained
    tagged = [cell for cell in cells if cell.learnt and cell.learnt.source == "kp20k/train"]
    assert [cell.learnt.removed for cell in tagged] == [[3 * PLANTED_COPIES]] * 3
    assert len({cell.timings.fit_seconds for cell in tagged}) == 1, "The tagger was trained more than once."
    assert not any(cell.partial for cell in cells)


if __name__ == "__main__":
    main()
