"""Reports replace and remove only what they wrote."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest
from helpers import ROOT, TITLE_WORDS, gold_of, snapshot, store, write_system

import bench
from bench.io import files
from bench.reporting import ownership

FOLDER = Path("reports/local")


def put(path, content="my own work"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)


@pytest.mark.parametrize("name", ["table3.tex", "summary.md", "index.html", "figures/loss.pdf", "figures"])
def test_a_clash_is_refused_before_any_work(cli, name):
    put(Path("paper", name))
    before = snapshot(".")
    assert name in cli("run --systems yake --datasets demo --reports paper", status=2).err
    assert {path: old for path, old in snapshot(".").items() if path.parts[0] != "cache"} == before


@pytest.mark.parametrize("option", ["--pair yake", "--pair yake,nobody", "--metrics F2@5", "--gold some"])
def test_other_mistakes_are_refused_before_any_work(cli, option):
    cli(f"run --systems yake --datasets demo {option}", status=2)
    assert not Path("results").exists()


def test_a_users_files_and_edits_are_kept_and_our_stale_files_go():
    put(FOLDER / "notes.md")
    put(FOLDER / ".gitignore", "*.aux")
    store("mine", "demo", gold_of(1))
    bench.report()
    assert (FOLDER / "absent.md").exists()
    shutil.rmtree("results")
    bench.run(write_system(TITLE_WORDS), "demo", jobs=1)
    assert not (FOLDER / "absent.md").exists()
    assert (FOLDER / "notes.md").read_text() == "my own work"
    assert (FOLDER / ".gitignore").read_text() == "*.aux\nexplorer.html\nexplorer-data/\n"
    put(FOLDER / "table2.tex", (FOLDER / "table2.tex").read_text().replace("small", "tiny"))
    before = snapshot(FOLDER)
    with pytest.raises(bench.InputError, match=r"edited since: table2\.tex\."):
        bench.report(protocol="chan")
    assert snapshot(FOLDER) == before


def test_a_manifest_cannot_have_a_file_outside_its_folder_removed():
    store("mine", "demo", gold_of(1))
    put(Path("reports/thesis.tex"))
    digest = files.path_digest(Path("reports/thesis.tex"))
    put(FOLDER / ownership.MANIFEST, json.dumps({"../thesis.tex": [digest]}))
    bench.report()
    assert Path("reports/thesis.tex").exists()


def test_a_report_that_stopped_halfway_does_not_block_the_next(monkeypatch):
    store("mine", "demo", gold_of(1))
    bench.report()
    copy, copied = shutil.copyfile, []

    def failing(source, target):
        if len(copied) == 4:
            raise OSError("the disk is full")
        copied.append(copy(source, target))

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", failing)
        with pytest.raises(OSError, match="full"):
            bench.report(protocol="chan")
    bench.report(protocol="meng")
    assert all("protocol:meng" in (FOLDER / f"{name}.md").read_text() for name in ("absent", "table2"))


@pytest.fixture
def first_release():
    shutil.copytree(ROOT / "tests/stored/0.1.0/reports", FOLDER, copy_function=shutil.copyfile)
    store("mine", "demo", gold_of(1))


def test_the_first_releases_reports_are_ours(first_release):
    bench.report()
    assert "mine" in (FOLDER / "summary.md").read_text()
    assert not (FOLDER / "figures/agreement.pdf").exists()


def test_a_users_files_and_edits_among_the_first_releases_reports_are_not(first_release):
    put(FOLDER / "table3.tex")
    put(FOLDER / "figures/loss.pdf")
    put(FOLDER / "summary.md", (FOLDER / "summary.md").read_text() + "Remember to cite Zipf.\n")
    os.utime(FOLDER / "table2.tex", (time.time() + 60,) * 2)
    with pytest.raises(
        bench.InputError, match=r"since: summary\.md, table2\.tex, table3\.tex, figures/loss\.pdf\."
    ):
        bench.report()
