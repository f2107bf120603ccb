"""Labels as systems, `bench tune`, `--trained-on`, and saved models in a run."""

from pathlib import Path

import pytest
from helpers import demo_records, phrases_of, write_dataset, write_system
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench.core import labels
from bench.results.store import Store

MEMORY = """
settings = Size()
def fit(self, training): self.seen = {example.document.title for example in training.labelled}
def extract(self, doc, k):
    print(self.settings.n, doc.id, file=open("calls.log", "a"))
    words = doc.title.split()
    if doc.title in self.seen:
        return ["seen"]
    return [" ".join(words[i : i + self.settings.n]) for i in range(9)]
def diagnose(self, docs): return {"seen": sorted(self.seen)}
"""
SIZE = "class Size(bench.Settings):\n    n: int = 1"


def test_labels_name_systems_as_they_print(cli):
    named = ["singlerank[window=3]", "singlerank[window=4,weighted=false,k=5]", "singlerank"]
    line = "run --datasets demo --limit 2 --no-reports --json --systems"
    assert [cell["system"] for cell in cli(line, ",".join([*named, "singlerank[window=10]"])).json] == named
    assert "0 computed" in cli(line, "singlerank", "--set", "singlerank.window=3").err
    assert bench.load_system(named[0]).settings.window == 3


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a1 ,[]{}"=\\'), st.lists, max_leaves=3
)


@given(st.dictionaries(st.sampled_from("abc"), values))
def test_any_label_reads_back(changes):
    spelled = labels.spell("mine", changes)
    assert [labels.parse(own) for own in labels.split_commas(f"{spelled},{spelled}")] == [
        ("mine", changes)
    ] * 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run --datasets demo --systems yake[n=1,n=2]", "twice"),
        ("run --datasets demo --systems yake[n=1] --set yake.n=2", "twice"),
        ("run --datasets demo --systems yake --set yake.n=1 --set yake.n=2", "twice"),
        ("run --datasets demo --systems yake[2]", "as in yake[n=2"),
        ("run --datasets demo --systems classical[n=2]", "is a group"),
        ("tune --dataset demo --system yake --grid n=1 --grid n=2", "twice"),
        ("tune --dataset demo --system yake[n=1] --grid n=2", "twice"),
        ("tune --dataset demo --system yake --grid n=1,1", "each value once"),
        ("tune --dataset demo --system yake --grid n=1,many", "valid integer"),
        ("tune --dataset demo --system yake --grid n=", "needs a setting and its values"),
        ("tune --dataset demo --system yake --grid n=1 --metric F2", "F2"),
        ("tune --dataset demo --system classical --grid n=1", "is a group"),
    ],
)
def test_a_mistake_is_named_before_any_work(cli, line, message):
    assert message in cli(line, status=2).err
    assert not Path("results").exists()


def test_tuning_chooses_on_unseen_validation_documents_and_tests_only_the_winner(cli):
    system = write_system(MEMORY, header=SIZE)
    tuned = cli(f"tune --system {system} --dataset demo --grid n=9,2,1 --no-reports --json").json
    assert [trial["system"] for trial in tuned["trials"]] == ["Mine[n=9]", "Mine[n=2]", "Mine"]
    assert tuned["best"] == max(tuned["trials"], key=lambda trial: trial["value"]) == tuned["trials"][1]
    tests = {record["id"] for record in demo_records("test")}
    asked = [line.split() for line in Path("calls.log").read_text().splitlines()]
    assert {n for n, name in asked if name in tests} == {"2"}
    (validation,) = bench.run(f"{system}[n=2]", "demo/valid", reports=None)
    assert (validation.reused, validation.scores["F1@10"]) == (True, tuned["best"]["value"])
    assert ["seen"] not in phrases_of(validation)
    assert tuned["test"][0]["scores"] == bench.run(f"{system}[n=2]", "demo", reports=None)[0].scores
    assert "best" in cli(f"tune --system {system} --dataset demo --grid n=9,2,1").out


def test_a_system_trained_on_one_dataset_sees_no_copy_of_anothers_test_documents(cli):
    test, valid = demo_records("test"), demo_records("valid")
    write_dataset("source", valid=[*valid[:20], *test[:4]], test=valid[20:30])
    system = write_system(MEMORY, header=SIZE)
    cells = cli(f"run --systems {system},textrank --datasets demo --trained-on source --json").json
    assert [cell["system"] for cell in cells] == ["Mine[trained_on=source]", "textrank"]
    store = Store("results/local")
    record = next(cell for cell in store.cells() if cell.trained_on)
    assert store.diagnostics(record) == [{"seen": sorted(own["title"] for own in valid[:20])}]
    assert record.learnt.removed == [4]
    assert bench.run(f"{system}[trained_on=source]", "demo", reports=None)[0].reused


def test_a_saved_model_runs_as_it_was_trained_and_is_marked(cli):
    cli("train --system kea --dataset demo --out model")
    trained, saved = bench.run("kea,model", "demo")
    assert (saved.system, phrases_of(saved)) == ("kea[saved=model]", phrases_of(trained))
    assert "saved model" in Path("reports/local/summary.md").read_text()
    assert bench.run(saved.system, "demo", reports=None)[0].reused
    assert "cannot be changed" in cli("run --systems model --datasets demo --set kea.n=2", status=2).err
