"""Systems that misbehave, runs that are killed, and files that are damaged."""

import errno
import json
import multiprocessing
from collections import deque
from pathlib import Path

import pytest
from helpers import (
    TITLE_WORDS,
    demo_records,
    read_lines,
    read_table,
    snapshot,
    start,
    stored_bytes,
    wait_for,
    write_lines,
    write_system,
)

import bench
from bench.core.registry import Recipe
from bench.io.cache import Cache
from bench.running.tasks import Task
from bench.running.workers import Machine

VICTIM = demo_records("test")[3]["id"]
FAULTY = """
def extract(self, doc, k):
    print("noise")
    if doc.id == {victim!r} and not os.path.exists("mended"):
        {fault}
    return [bench.Keyphrase(word, 1.0) for word in doc.title.split()]
"""
BATCHED = "def extract_batch(self, docs, k):\n    return [self.extract(doc, k) for doc in docs]"


@pytest.mark.parametrize(
    ("fault", "error", "extra"),
    [
        ("1 / 0", "ZeroDivisionError", ""),
        ("1 / 0", "ZeroDivisionError", BATCHED),
        ("raise ValueError(doc)", "ValueError (its message quotes the document)", ""),
        ("raise SystemExit", "SystemExit", ""),
        ("return 'bare string'", "TypeError", ""),
        ("time.sleep(60)", "TimeoutError", ""),
        ("sum(range(10**12))", "the end of its worker process", ""),
        ("os._exit(7)", "the end of its worker process, with exit code 7", BATCHED),
    ],
)
def test_a_fault_costs_one_document_and_is_tried_again(cli, fault, error, extra):
    system = write_system(FAULTY.format(victim=VICTIM, fault=fault) + extra)
    line = f"run --systems {system} --datasets demo --timeout 1 --json"
    (cell,) = cli(line, status=1).json
    assert cell["status"] == "failed"
    assert [line["id"] for line in read_lines(cell["predictions"]) if not line["keyphrases"]] == [VICTIM]
    assert (
        f"1 of 24 documents failed and score as having no prediction; the first, {VICTIM!r}, with {error}"
        in Path("reports/local/table2.md").read_text()
    )
    Path("mended").touch()
    (mended,) = cli(line, "--timeout", 60).json
    assert mended["scores"]["R@M"] >= cell["scores"]["R@M"] > 0


def test_a_system_that_kills_its_worker_in_training_costs_only_its_cell(cli):
    killer = write_system(TITLE_WORDS + "def fit(self, training):\n    os._exit(7)")
    result = cli(f"run --systems {killer},textrank --datasets demo --jobs 1 --json", status=1)
    assert [cell["status"] for cell in result.json] == ["failed", "ok"]
    assert "exit code 7" in result.err


def test_a_killed_run_resumes_and_its_workers_end_with_it(cli):
    fault = "pathlib.Path('pid').write_text(str(os.getpid())); sum(range(10**12))"
    system = write_system(FAULTY.format(victim=VICTIM, fault=fault))
    line = f"run --systems textrank,{system} --datasets demo --jobs 1 --json"
    with start(line) as process:
        wait_for(lambda: Path("pid").exists() and Path("pid").read_text())
        process.kill()
    Path("mended").touch()
    resumed = cli(line)
    assert "1 computed, 1 reused" in resumed.err
    assert [cell["scores"] for cell in resumed.json] == [
        cell["scores"] for cell in cli(line, "--results", "fresh").json
    ]
    status = Path("/proc", Path("pid").read_text(), "status")
    wait_for(lambda: not status.exists() or "zombie" in status.read_text(), 10)


def test_two_runs_at_once_corrupt_nothing_and_print_only_json(cli):

    line = f"run --systems kea,{write_system(FAULTY.format(victim='', fault='pass'))} --datasets demo --json"
    with start(line) as first, start(line) as second:
        outputs = [json.loads(process.communicate()[0]) for process in (first, second)]
    again = cli(line)
    assert outputs == [again.json] * 2
    assert "0 computed" in again.err


@pytest.mark.parametrize("pattern", ["cells/*/*/*.json", "cells/*/*/*.jsonl.gz", "datasets/*"])
def test_a_damaged_file_is_named_by_report_and_remade_by_run(cli, pattern):
    line = f"run --systems {write_system(TITLE_WORDS)} --datasets demo --json"
    cells = cli(line).json
    (path,) = Path("results/local").glob(pattern)
    path.write_bytes(path.read_bytes()[:40])
    assert f"{path} is damaged" in cli("report", status=2).err
    assert cli(line).json == cells


@pytest.mark.parametrize("pattern", ["cells/old/*/*.json", "cells/old/*/*.jsonl.gz", "datasets/old*"])
def test_a_damaged_file_of_another_cell_does_not_block_a_run(cli, pattern):
    bench.run("textrank", write_lines("old.jsonl", demo_records("valid")), reports=None)
    (path,) = Path("results/local").glob(pattern)
    path.write_bytes(b"")
    assert f"{path} is damaged" in cli("run --systems textrank --datasets demo").err
    assert "old" not in read_table("summary")[0]
    cli("run --systems textrank --datasets old.jsonl")
    assert "old" in read_table("summary")[0]


@pytest.mark.parametrize("hang", ["time.sleep(60)", "sum(range(10**12))"])
def test_training_can_be_given_a_time_limit(cli, hang):
    system = write_system(f"{TITLE_WORDS}def fit(self, training): {hang}")
    result = cli(
        f"run --systems {system},textrank --datasets demo --train-timeout 0.3 --no-reports --json", status=1
    )
    assert [cell["status"] for cell in result.json] == ["failed", "ok"]
    assert ("training did not end in 0.3 seconds" if "sleep" in hang else "worker process") in result.err


def test_a_killed_fit_finds_its_scratch_folder_again_unless_its_inputs_have_changed():
    body = """
    def fit(self, training):
        self.word = open("word.txt").read() + str(len(os.listdir(training.scratch)))
        (training.scratch / self.word).touch()
        if not self.word.endswith("2"):
            os._exit(7)
    def extract(self, doc, k): return [self.word]
    """
    statuses = []
    for word in ("kelp", "reef", "reef", "reef"):
        Path("word.txt").write_text(word)
        statuses.append(bench.run(write_system(body), "demo", limit=1, reports=None)[0].status)
    assert statuses == ["failed", "failed", "failed", "ok"]


def test_a_worker_that_has_seen_an_error_is_given_no_more_work():
    broken, sound = (
        Task(n, "", Recipe(name, "cpu"), None, 0, Cache(Path("cache")))
        for n, name in enumerate(["nobody", "textrank"])
    )
    queue, processes = deque([sound, sound, broken, sound]), []
    for _ in Machine(1, ["cpu"]).perform(queue, threaded=True):
        processes.append({child.pid for child in multiprocessing.active_children()})
    assert processes[0] == processes[1] != processes[3]


def test_an_error_is_stored_without_the_folders_of_this_machine(tmp_path):
    system = write_system("def extract(self, doc, k): open(os.path.abspath('gone/words.txt'))")
    (result,) = bench.run(system, "demo", limit=1, reports=None)
    assert result.reason.endswith("No such file or directory: 'words.txt'")
    assert str(tmp_path).encode() not in stored_bytes("results")


def test_a_full_disk_gets_a_message_and_loses_nothing(cli, monkeypatch):
    line = f"run --systems {write_system(TITLE_WORDS)} --datasets demo"
    cli(line)
    before = snapshot("results")

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    assert "No space left on device" in cli(line, "--seeds", 1, status=1).err
    assert snapshot("results") == before


@pytest.mark.parametrize(
    "passage", ["Short words. " + "x" * 100_000, "word " * 2_000_001], ids=["token", "document"]
)
def test_input_past_a_limit_is_refused(passage):
    with pytest.raises(bench.InputError, match="the limit is"):
        bench.load_system("yake").extract(passage)
