"""`bench check`."""

import json
from pathlib import Path

import pytest
from helpers import TITLE_WORDS, demo_records, write_dataset, write_system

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
    assert "REGRESSED: F1@5 0." in cli("check --baseline", baseline, status=1).out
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
