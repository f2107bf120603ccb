"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from helpers import ROOT, read_table


def blocks(page):
    """Each fenced block: the file that it is to be saved as, if any, its language and its content."""
    return re.findall(
        r"(?:^`(\S+)`:\n\n)?^```(\w+)\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S
    )


@pytest.mark.figures
def test_bringing_your_own(cli):
    for name, language, content in blocks("your-own.md"):
        if name:
            Path(name).write_text(content)
        elif language == "sh":
            for line in content.splitlines():
                cli("", *shlex.split(line)[1:])
    assert {"LongWords", "Known[longest=2]", "Their model"} < read_table("table2")[0].keys()
    assert Path("reports/local/explorer.html").exists()


def test_the_python_api(capsys):
    (program,) = [content for _, language, content in blocks("running.md") if language == "python"]
    exec(program, {})
    assert "textrank 0." in capsys.readouterr().out


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
