"""`bench run`: cells, reuse, staleness and exit statuses."""

import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import (
    TITLE_WORDS,
    demo_records,
    read_lines,
    snapshot,
    stored_bytes,
    write_dataset,
    write_lines,
    write_system,
)

import bench
from bench.core import registry
from bench.results.store import Store

FIELDS = {"system", "dataset", "seed", "profile", "limit", "status", "signature", "predictions", "scores"}


def test_a_run_stores_what_score_and_report_agree_on_and_a_second_computes_nothing(cli):
    line = "run --systems tfidf,textrank --datasets demo --profile smoke --json"
    cells = cli(line).json
    assert [(FIELDS & set(cell), cell["status"], cell["profile"], cell["limit"]) for cell in cells] == [
        (FIELDS, "ok", "smoke", None)
    ] * 2
    for cell in cells:
        assert [len(line["keyphrases"]) for line in read_lines(cell["predictions"])] == [10] * 24
        assert cli("score --dataset demo --json", cell["predictions"]).json[0]["scores"] == cell["scores"]
    assert cli("report --json --profile smoke").json == cells

    before = snapshot("results")
    again = cli(line)
    assert (again.json, snapshot("results")) == (cells, before)
    assert "0 computed, 2 reused" in again.err
    assert cli(line, "--dry-run").json[0]["plan"] == "stored"


def test_results_hold_no_document_text_and_rescore_without_the_data(cli):

    write_dataset("mine", test=demo_records("test"), valid=demo_records("valid"))
    (cell,) = cli("run --systems rakun --datasets mine --json").json
    expected = cli("score --dataset mine --protocol tntkid --json", cell["predictions"]).json[0]["scores"]
    shutil.rmtree("mine")
    assert cli("report --protocol tntkid --json").json[0]["scores"] == expected != cell["scores"]
    stored = stored_bytes("results")
    assert not any(record["abstract"][:40].encode() in stored for record in demo_records("test"))


def test_changed_settings_make_a_column_of_their_own(cli):
    labels = [
        cli(f"run --systems yake --datasets demo --json {options}").json[0]["system"]
        for options in ("", "--set yake.n=2", "--set yake.n=3", "--k 5")
    ]
    assert labels == ["yake", "yake[n=2]", "yake", "yake[k=5]"]
    assert "YAKE,YAKE[k=5],YAKE[n=2]" in Path("reports/local/table2.csv").read_text()


def test_a_limited_run_neither_replaces_nor_passes_for_a_full_one(cli):
    line = f"run --systems {write_system(TITLE_WORDS)} --datasets demo --json"
    (limited,) = cli(line, "--limit", 5).json
    assert (limited["limit"], len(read_lines(limited["predictions"]))) == (5, 5)
    assert "Demo (first 5)" in Path("reports/local/table2.md").read_text()
    (full,) = cli(line).json
    table = Path("reports/local/table2.md").read_text()
    assert cli(line, "--limit", 3).json[0]["scores"] != full["scores"]
    assert Path("reports/local/table2.md").read_text() == table
    assert cli(line, "--limit", 99).json == [full]


def test_an_edited_system_or_helper_or_dataset_is_never_stale_and_undoing_it_is_free():
    body = """
    def extract(self, doc, k):
        import neighbour
        return [bench.Keyphrase(doc.title.split()[{}], neighbour.X)]
    """
    data = write_lines("d.jsonl", demo_records("test"))

    def run(word=0, score=1):
        Path("neighbour.py").write_text(f"X = {score}")
        (result,) = bench.run(write_system(body.format(word)), data, reports=None)
        assert [shown.predictions for shown in bench.report(reports=None)] == [result.predictions]
        return result.reused

    assert [run(), run(), run(word=1), run(score=22), run()] == [False, True, False, False, True]
    write_lines("d.jsonl", demo_records("test")[1:])
    assert not run()


def test_a_new_version_or_library_makes_a_built_in_cell_stale(cli, monkeypatch):
    line = "run --systems yake --datasets demo --json"
    cli(line)
    with monkeypatch.context() as patched:
        patched.setattr("bench.systems.classical.yake.Yake.version", 99)
        assert cli(line, "--dry-run").json[0]["plan"] == "extract"
    monkeypatch.setattr("importlib.metadata.version", lambda name: "99")
    assert cli(line, "--dry-run").json[0]["plan"] == "extract"


def test_what_a_group_cannot_have_is_skipped_and_what_was_named_has_failed(cli):
    write_dataset("data/duc", test=demo_records("test"))
    Path("data").chmod(0o555)
    line = "run --systems textrank --data-dir data --json --datasets"
    assert [cell["status"] for cell in cli(line, "news").json] == ["skipped", "skipped", "ok"]
    table = Path("reports/local/table2.md").read_text()
    assert "Skipped: kptimes/test is not in the data folder" in table
    assert "duc/test has 24 of 308 documents" in table
    assert [cell["status"] for cell in cli(line, "kptimes,duc", status=1).json] == ["failed", "ok"]
    assert {cell["status"] for cell in cli(line, "science", status=1).json} == {"skipped"}

    write_dataset("data/kptimes", test=demo_records("valid"))
    assert [cell["status"] for cell in cli(line, "news").json] == ["ok", "skipped", "ok"]
    shutil.rmtree("data/kptimes")
    cli(line, "news")
    assert {cell.dataset: cell.status for cell in bench.report()}["kptimes"] == "ok"


def test_results_do_not_depend_on_the_number_of_jobs():
    records = [{**record, "id": f"{n}-{record['id']}"} for n in range(50) for record in demo_records("test")]
    data = write_lines("many.jsonl", records)
    one, two = (
        bench.run("singlerank", data, jobs=jobs, results=f"r{jobs}", reports=None)[0] for jobs in (1, 2)
    )
    assert one.predictions.read_bytes() == two.predictions.read_bytes()
    assert [line["id"] for line in read_lines(one.predictions)] == [record["id"] for record in records]


def test_a_class_runs_from_python_with_its_diagnostics_and_its_own_number_of_phrases():
    class Everything(bench.System):
        chooses_k = True

        def fit(self, training):
            print("noise")
            return {"documents": len(training.labelled)}

        def extract(self, doc, k):
            assert k is None
            return [bench.Keyphrase(word, 0) for word in map(str, range(60))]

    (result,) = bench.run(Everything, "demo", reports=None)
    assert len(read_lines(result.predictions)[0]["keyphrases"]) == 60
    store = Store("results/local")
    assert store.diagnostics(store.cells()[0]) == [{"documents": 56}]


def test_a_package_with_an_entry_point_joins_all(cli, monkeypatch, tmp_path):
    write_system(TITLE_WORDS, path="plugin.py")
    Path("plugin-1.dist-info").mkdir()
    Path("plugin-1.dist-info/METADATA").write_text("Name: plugin\nVersion: 1")
    Path("plugin-1.dist-info/entry_points.txt").write_text(
        "[bench.systems]\nmine = plugin:Mine\nbroken = plugin:Gone"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "registered", registry.registered.__wrapped__)
    assert {"mine", "broken", "tntkid-lm"} <= set(registry.groups()["all"])
    assert "pke" not in registry.groups()["all"]
    assert [
        cell["status"] for cell in cli("run --systems broken,mine --datasets demo --json", status=1).json
    ] == ["failed", "ok"]
    del sys.modules["plugin"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--systems yak", "Did you mean 'yake'"),
        ("--systems ,", "No systems"),
        ("--systems pke", "pke:MODEL"),
        ("--systems yake:2", "Write yake"),
        ("--systems gone.py:A", "There is no file"),
        ("--systems gone.py", "Name the class"),
        ("--datasets inspex", "Did you mean 'inspec'"),
        ("--datasets gone.jsonl", "no file or folder"),
        ("--set yake.m=2", "Unknown Yake setting 'm'"),
        ("--set yake.n=many", "valid integer"),
        ("--set kea.n=2", "Unknown system of this run"),
        ("--set n=2", "SYSTEM.KEY=VALUE"),
        ("--profile huge", "Unknown profile"),
        ("--protocol mine", "Unknown protocol"),
        ("--protocol mine --dry-run", "Unknown protocol"),
        ("--pair yake", "--pair"),
        ("--pair yake,nobody", "nobody"),
        ("--metrics F2", "F2"),
        ("--gold some", "Unknown kind of gold"),
        ("--results /dev/null/results", "is not a folder"),
        ("--train-timeout 0", "--train-timeout"),
        ("--limit 0", "--limit"),
        ("--seeds -1", "Seeds"),
        ("--seeds x", "--seeds"),
        ("--device tpu", "Unknown device"),
        ("--corpus sport=x", "Unknown domain"),
        ("--corpus news=x", "no corpus file"),
    ],
)
def test_a_mistake_gets_one_message_before_any_work(cli, options, message):
    result = cli(f"run --systems yake --datasets demo {options}", status=2)
    assert message in result.err
    assert len(result.err.splitlines()) == 1
    assert not Path("results").exists()


def test_seeds_of_two_versions_of_a_system_are_never_averaged():
    def run(body, seed):
        bench.run(write_system(body), "demo", seeds=[seed], reports=None)
        return [result.seed for result in bench.report(reports=None)]

    edited = TITLE_WORDS.replace("title", "body")
    assert [run(TITLE_WORDS, 0), run(TITLE_WORDS, 1), run(edited, 2), run(TITLE_WORDS, 0)] == [
        [0],
        [0, 1],
        [2],
        [0, 1],
    ]


def test_a_dataset_with_no_gold_is_an_error(cli):
    write_lines("bare.jsonl", [{**record, "keywords": []} for record in demo_records("test")])
    assert "has a keyword" in cli("run --systems yake --datasets bare.jsonl", status=2).err


def test_two_datasets_of_one_name_run_together_and_a_second_run_changes_nothing():
    paths = [write_lines(f"{split}/papers.jsonl", demo_records(split)) for split in ("test", "valid")]
    results = bench.run("textrank", paths, reports=None)
    assert [len(read_lines(result.predictions)) for result in results] == [24, 56]
    before = snapshot("results")
    assert [result.scores for result in bench.run("textrank", paths, reports=None)] == [
        r.scores for r in results
    ]
    assert snapshot("results") == before


def test_a_run_states_its_cost_first_and_stops_at_once_if_the_disk_is_too_small(cli, monkeypatch):
    line = "run --systems tntkid --datasets demo --profile paper --device cpu"
    assert all(word in cli(line, "--dry-run").out for word in ("Profile: paper", "download", "Disk", "Time"))
    assert cli("run --systems textrank --datasets demo --no-reports").err.startswith(
        "Profile: cpu.\nTo download"
    )
    before = snapshot(".")
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=10**7))
    assert "only 10.0 MB is free" in cli(line, status=1).err
    assert "only 10.0 MB is free" in bench.plan("tntkid", "demo", profile="paper", device="cpu").shortage
    assert {path for path in snapshot(".") if "cache" not in path.parts} == {
        p for p in before if "cache" not in p.parts
    }


def test_a_system_whose_library_is_not_installed_is_unavailable():
    system = write_system("imports = ('no_such_library',)" + TITLE_WORDS)
    assert (
        "needs no_such_library, which is not installed" in bench.run(system, "demo", reports=None)[0].reason
    )
    with pytest.raises(bench.UnavailableError):
        bench.load_system(system)
