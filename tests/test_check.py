"""`bench check`."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import TITLE_WORDS, demo_records, write_dataset, write_lines, write_system

import bench

NOTHING = "def extract(self, doc, k):\n    return [bench.Keyphrase('the', 1.0)]"


@pytest.fixture
def baseline(cli):
    write_dataset("mine", test=demo_records("test"))
    cli(
        f"check --update --systems {write_system(TITLE_WORDS)} --datasets mine --baseline ci/base.json",
        "--limit",
        20,
    )
    return Path("ci/base.json")


def test_a_system_broken_on_purpose_fails_the_check_until_it_is_updated(cli, baseline, monkeypatch):
    assert "unchanged" in cli("check --baseline", baseline).out
    write_system(NOTHING)
    shown = cli("check --baseline", baseline, status=1).out
    assert "REGRESSED: F1@5 0." in shown
    assert "other phrases for 20 of 20 documents" in shown
    assert f"  {demo_records('test')[0]['id']}: lost '" in shown
    assert "moved" in cli("check --tolerance 1 --baseline", baseline).out
    cli("check --update --baseline", baseline)
    write_system(TITLE_WORDS)
    monkeypatch.chdir("ci")
    assert "moved: F1@5 0.0000 -> 0." in cli("check --baseline base.json").out


def test_a_crash_fails_the_check_and_is_never_written_to_the_baseline(cli, baseline):
    before = baseline.read_text()
    write_system("def extract(self, doc, k):\n    raise KeyError('boom')")
    assert "FAILED" in cli("check --baseline", baseline, status=1).out
    assert "unchanged" in cli("check --update --baseline", baseline, status=1).err
    assert baseline.read_text() == before


def test_a_built_in_system_is_rerun_even_though_its_version_stands(cli):
    cli("check --update --systems singlerank")
    assert "REGRESSED" in cli("check --set singlerank.damping=0.01 --set singlerank.window=2", status=1).out


def test_updating_some_slices_keeps_the_others(cli, baseline):
    cli("check --update --systems textrank --baseline", baseline)
    slices = json.loads(baseline.read_text())["slices"]
    assert [(s["system"], s["dataset"], s["limit"]) for s in slices] == [
        ("../mine.py:Mine", "../mine", 20),
        ("textrank", "demo", 50),
    ]
    assert "Mine" not in cli("check --systems classical --baseline", baseline).out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--systems yake", "no slice for yake"),
        ("--datasets demo", "no slice for demo"),
        ("--limit 3", "the limit 20"),
        ("--baseline gone.json", "no baseline"),
    ],
)
def test_a_check_that_would_compare_nothing_is_an_error(cli, baseline, options, message):
    assert message in cli(f"check --baseline {baseline} {options}", status=2).err


def edit(change, path="baseline.json"):
    content = json.loads(Path(path).read_text())
    change(content)
    Path(path).write_text(json.dumps(content))


def test_changed_data_fails_however_the_scores_move_but_documents_beyond_the_slice_do_not(cli):
    test, valid = demo_records("test"), demo_records("valid")
    write_dataset("mine", test=test[:12], valid=valid)
    cli("check --update --systems tfidf,textrank --datasets mine --limit 10 --tolerance 1")

    def changed(status, **splits):
        write_dataset("mine", **splits)
        return [verdict["changed_data"] for verdict in cli("check --json", status=status).json]

    assert changed(1, test=test, valid=valid[:40]) == [["mine/valid"], []]
    write_dataset("mine", test=[{**test[0], "keywords": ["tide"]}, *test[1:]], valid=valid)
    done = cli("check", status=1)
    assert done.out.count("DATA CHANGED: the test documents") == 2
    assert "The data changed" in done.err


def test_phrases_that_change_under_one_version_fail_even_if_no_score_falls(cli):
    cli("check --update --systems textrank --tolerance 1")

    def as_if_it_had_given_another_phrase(content):
        (piece,) = content["slices"]
        piece["phrases"] = "other"
        next(iter(piece["documents"].values()))[-1] = "an old phrase"

    edit(as_if_it_had_given_another_phrase)
    (verdict,) = cli("check --json", status=1).json
    assert (verdict["faults"], verdict["moved"]) == (["version"], {})
    assert [document["removed"] for document in verdict["changed_documents"]] == [["an old phrase"]]
    assert "Raise its `version`" in cli("check --update", status=1).err
    assert not bench.check_baseline(exact=False)[0].regressed
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(type(bench.load_system("textrank")), "version", 999)
        assert not bench.check_baseline()[0].regressed
    assert not bench.update_baseline(force=True)[0].error


def test_a_baseline_of_the_first_release_still_guards_its_scores(cli):
    write_system(
        "def extract(self, doc, k):\n    return [bench.Keyphrase(' '.join(doc.title.split()[:2]), 1.0)]"
    )
    piece = {
        "system": "./mine.py:Mine",
        "dataset": "demo",
        "limit": 50,
        "profile": "smoke",
        "protocol": "present",
        "settings": {},
        "tolerance": 0.005,
        "scores": {"F1@5": 0.1197, "F1@10": 0.1197, "F1@M": 0.1197},
        "phrases": "6d32ee18411d790b",
    }
    Path("baseline.json").write_text(json.dumps({"format": 1, "slices": [piece]}))
    done = cli("check")
    assert "unchanged" in done.out
    assert "cannot tell whether its data changed" in done.err
    write_system(NOTHING)
    cli("check", status=1)


SECRETIVE = """
class Options(bench.Settings):
    api_key: str = ""
    licence: SecretStr = SecretStr("")
    address: str = ""
    words: int = 9
settings = Options()
def extract(self, doc, k):
    given = self.settings
    assert (given.api_key, given.licence.get_secret_value()) == ("sesame-1", "sesame-2")
    assert given.address == "http://me:sesame-3@127.0.0.1/v1"
    return doc.title.split()[: given.words]
"""


def test_secrets_are_used_but_never_written(cli):
    system = write_system(SECRETIVE, header="from pydantic import SecretStr")
    secrets = "--set Mine.licence=sesame-2 --set Mine.address=http://me:sesame-3@127.0.0.1/v1"
    done = cli(f"check --update --systems {system}[api_key=sesame-1,words=3] {secrets} --json")
    assert "sesame" not in Path("baseline.json").read_text() + done.out + done.err
    assert done.json[0]["system"] == "./mine.py:Mine[words=3]"
    assert "unchanged" in cli(f"check --set Mine.api_key=sesame-1 {secrets}").out
    assert "--set Mine.address=VALUE" in cli("check", status=2).err


FROM_FILE = """
class Options(bench.Settings):
    words: pathlib.Path | None = None
settings = Options()
def extract(self, doc, k):
    return [word for word in self.settings.words.read_text().split() if word in doc.text]
"""
LENGTH = """
import bench
class Length(bench.Metric):
    higher_is_better = False
    def score(self, document):
        return len(document.phrases)
"""


def test_labels_saved_models_files_and_metrics_move_with_the_baseline(cli, monkeypatch, tmp_path):
    Path("project").mkdir()
    monkeypatch.chdir("project")
    bench.load_system("tfidf", trained_on=write_lines("own.jsonl", demo_records("valid"))).save("model")
    Path("words.txt").write_text("and")
    Path("length.py").write_text(LENGTH)
    systems = ["yake[n=1]", "yake[n=2,k=5]", "model", f"{write_system(FROM_FILE)}[words=words.txt]"]
    made = bench.update_baseline("ci/base.json", systems=systems, metrics="MAP,length.py:Length", limit=8)
    spelled = [*systems[:2], "../model", '../mine.py:Mine[words="{baseline}/../words.txt"]']
    assert [verdict.after.system for verdict in made] == spelled
    assert made[0].after.scores.keys() == {"MAP", "Length"}
    assert made[0].after.documents != made[1].after.documents
    assert str(tmp_path) not in Path("ci/base.json").read_text()

    monkeypatch.chdir(tmp_path)
    shutil.move("project", "moved")
    Path("moved/words.txt").write_text("and the of")
    verdicts = bench.check_baseline("moved/ci/base.json")
    assert [verdict.phrases_changed for verdict in verdicts] == [False, False, False, True]
    assert [verdict.worsened for verdict in verdicts] == [[], [], [], ["Length"]]


def test_a_prepare_function_makes_the_files_that_settings_name(cli):
    Path("make.py").write_text("def words(folder):\n    (folder / 'words.txt').write_text('turbines')\n")
    Path("baseline.json").write_text('{"prepare": "make.py:words"}')
    cli(f"check --update --systems {write_system(FROM_FILE)} --set Mine.words={{prepared}}/words.txt")
    assert json.loads(Path("baseline.json").read_text())["slices"][0]["settings"] == {
        "words": "{prepared}/words.txt"
    }
    assert "unchanged" in cli("check").out
