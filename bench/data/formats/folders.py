"""Layouts that keep texts and keywords in files of their own."""

import re
from collections.abc import Iterator
from pathlib import Path

from bench.core.errors import InputError
from bench.data.reading import Reading
from bench.io.textfiles import Located, read_lines

_PAIRS = [("*.abstr", "*.uncontr"), ("docsutf8/*.txt", "keys/*.key"), ("*.txt", "*.key")]
"""Hulth's layout, LIAAD's, and a text beside its keys."""
PRESENT_THEN_ABSENT = "<peos>"


def layout(folder: Path) -> tuple[dict[str, Path], dict[str, Path]] | None:
    """The files of text and of keywords, by name, if the folder is in one of the layouts."""
    for patterns in _PAIRS:
        texts, keys = (
            {p.stem: p for p in folder.glob(pattern) if not p.name.startswith(".")} for pattern in patterns
        )
        if texts and keys:
            return texts, keys
    return None


def read_folder(folder: Path, reading: Reading) -> Iterator[Located]:
    texts, keys = layout(folder) or ({}, {})
    for name in sorted(texts.keys() ^ keys.keys()):
        lacking = "keywords" if name in texts else "text"
        raise InputError(f"{texts.get(name) or keys[name]} has no file of {lacking} to go with it.")
    for name, path in sorted(texts.items()):
        content, gold = ("".join(read_lines(file, reading.encoding)).strip() for file in (path, keys[name]))
        # Hulth's files are hard-wrapped, with a tab at the start of each continued line.
        hulth = path.suffix == ".abstr"
        title, _, body = (content.replace("\n\t", " ") if hulth else content).partition("\n")
        if path.parent.name == "docsutf8" or not (body or hulth):
            title, body = "", content
        keywords = " ".join(gold.split()).split(";") if hulth else gold
        yield str(path), {"id": name, "title": title, "text": body, "keywords": keywords}


def targets_of(sources: Path) -> Path | None:
    """`test_trg.txt` for `test_src.txt`, and `test.tgt` for `test.src`."""
    pattern = re.compile(r"(?<=_)src(?=\.txt$)|(?<=\.)src$")
    paths = [sources.with_name(pattern.sub(ending, sources.name)) for ending in ("trg", "tgt")]
    return next((path for path in paths if path.exists()), paths[0]) if pattern.search(sources.name) else None


def read_parallel(sources: Path, reading: Reading) -> Iterator[Located]:
    """The generation code bases' layout: `title <eos> text` lines, and as many lines of keywords."""
    targets = targets_of(sources)
    assert targets is not None
    texts, golds = (list(read_lines(path, reading.encoding)) for path in (sources, targets))
    while texts and texts[-1].isspace():
        texts.pop()
    if len(golds) < len(texts) or "".join(golds[len(texts) :]).strip():
        raise InputError(
            f"{sources} has {len(texts):,} lines, and {targets} has {len(golds):,}. They have to pair up."
        )
    for index, (line, gold) in enumerate(zip(texts, golds, strict=False)):
        title, _, body = line.partition("<eos>") if "<eos>" in line else ("", "", line)
        # A blank pair stays a document, so that files with a line for each document still fit.
        record = {"id": index, "title": title, "text": body, "keywords": split_line(gold)}
        yield f"{sources}, line {index + 1}", record


def split_line(line: str) -> list[str]:
    """The phrases on one line of such a file, of gold or of predictions."""
    return [phrase for part in line.replace(PRESENT_THEN_ABSENT, ";").split(";") if (phrase := part.strip())]
