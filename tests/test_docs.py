"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, read_table, snapshot
from latex import compile_latex

import bench


def blocks(page):
    """Each fenced block: the file that it is to be saved as, if any, its language and its content."""
    return re.findall(
        r"(?:^`(\S+)`:\n\n)?^```(\w+)\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S
    )


def follow(page, cli):
    """Save a page's files and run its examples, in order. Return what the commands printed."""
    printed = ""
    for name, language, content in blocks(page):
        if name:
            Path(name).write_text(content)
        elif language == "sh":
            for line in content.replace("\\\n", " ").splitlines():
                printed += cli("", *shlex.split(line)[1:]).out
        elif language == "python":
            exec(content, {})
    return printed


@pytest.mark.figures
def test_bringing_your_own(cli):
    follow("your-own.md", cli)
    assert {"LongWords", "Known[longest=2]", "Their model"} < read_table("table2")[0].keys()
    assert Path("reports/local/explorer.html").exists()


def test_from_a_class_to_a_tuned_table_beside_the_reference_results(cli, data_dir, monkeypatch, capsys):
    monkeypatch.setenv("BENCH_DATA_DIR", str(data_dir))
    shutil.copytree(ROOT / "results/reference", "results/reference")
    before = snapshot("results/reference")
    printed = follow("your-paper.md", cli)
    assert re.search(r"^Early\[words=2,decay=0.001\] .* best$", printed, re.M)
    rows = [line for line in Path("main.tex").read_text().splitlines() if " & " in line]
    assert [row.split(" & ")[0] for row in rows[-4:]] == ["YAKE", "SingleRank", "Maui", "Ours"]
    (ours,) = bench.run("early.py:Early[words=2,decay=0.001]", "nus", reports=None)
    assert f"{100 * ours.scores['F1@15']:.1f}" in rows[-1]
    assert all(mark in "".join(rows) for mark in (r"\textbf", r"\textdegree"))
    assert "spanrank" in capsys.readouterr().out
    assert snapshot("results/reference") == before
    compile_latex(Path())


def test_the_python_api(capsys):
    (program,) = [content for _, language, content in blocks("running.md") if language == "python"]
    exec(program, {})
    assert "textrank 0." in capsys.readouterr().out


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", own).lower().replace(" ", "-") for own in headings
        ]
