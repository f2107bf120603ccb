"""Recognising the reports of release 0.1.0, which wrote no manifest.

Its index.html holds every table, caption and picture, so the other files can be checked against that page.
"""

import base64
import html
import re
from collections.abc import Iterable
from pathlib import Path

_SLACK_SECONDS = 10
"""The page was written after the tables and figures, but a copy or a checkout may change that order."""
_STARTS = {".md": "# ", ".tex": r"% Needs \usepackage{booktabs", ".csv": ""}
_FORMAT_WORDS = {
    ".md": "amp lt png",
    ".tex": "Needs booktabs graphicx longtable table tabular flushleft pt Keyphrase The",
    ".csv": "notes sd profile signature not significantly below the best partial its domain data was "
    "failed skipped",
}


def written_by_first_release(folder: Path, names: Iterable[str]) -> list[str]:
    """Pick the files that release 0.1.0 wrote and that show no sign of an edit."""
    index = folder / "index.html"
    page = index.read_text("utf-8", errors="replace") if index.is_file() else ""
    if not _is_page(page, "report"):
        return []
    words = _words(html.unescape(re.sub(r"(?s)<(style|script)>.*?</\1>|<[^>]*>", " ", page)))
    latest = index.stat().st_mtime + _SLACK_SECONDS

    def is_unchanged(path: Path) -> bool:
        if path.suffix == ".html":
            return path == index or _is_page(path.read_text("utf-8", errors="replace"), "explorer")
        return path.stat().st_mtime <= latest and _agrees(path, page, words)

    return [name for name in names if (folder / name).is_file() and is_unchanged(folder / name)]


def _is_page(text: str, kind: str) -> bool:
    return f"<title>keyphrase-bench {kind}</title>" in text and text.rstrip().endswith("</html>")


def _agrees(path: Path, page: str, words: set[str]) -> bool:
    content = path.read_bytes()
    if path.suffix == ".png":
        return f'base64,{base64.b64encode(content).decode()}"' in page
    if path.suffix == ".pdf":  # Unlike Matplotlib's usual files, ours have no date.
        ours = b"Matplotlib" in content and b"CreationDate" not in content
        return ours and content.rstrip().endswith(b"%%EOF") and f'<img alt="{path.stem}"' in page
    text = content.decode(errors="replace")
    if not text.startswith(_STARTS[path.suffix]):
        return False
    if path.name != "README.md" and f'<section id="{path.stem}">' not in page:
        return False
    if path.suffix == ".csv":  # Its numbers have more digits than the page's.
        if ",notes" not in text.partition("\n")[0]:
            return False
        text = re.sub(r"(?<=,)-?[\d.]+(?:e-\d+)?(?=,)", "", text)
    if path.suffix == ".tex":  # An accent is a command around its letter; a command or a length is no word.
        text = re.sub(r"\S*(?:\\\W|\\[uvcrH])\{\w\}\S*|\S*\{\[U\+\S*", " ", text)
        text = re.sub(r"\\[A-Za-z]+|\{[lr]+\}|\d+pt", " ", text)
    return _words(text) <= words | _words(_FORMAT_WORDS[path.suffix])


def _words(text: str) -> set[str]:
    return set(re.findall(r"\d+\.\d+|[^\W_]{2,}", text))
