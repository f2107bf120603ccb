"""The layout of the generation code bases: a file of `title <eos> text` lines, and one of their keywords."""

import re
from collections.abc import Iterator
from itertools import islice

from bench.core.errors import InputError
from bench.data.formats.records import Located, by_role
from bench.data.reading import Reading
from bench.io.streams import File
from bench.io.textfiles import read_lines

PRESENT_THEN_ABSENT = "<peos>"
_SOURCE = re.compile(r"(?<=_)src(?=\.txt(?:\.gz|\.xz|\.bz2)?$)|(?<=\.)src(?=(?:\.gz|\.xz|\.bz2)?$)")


def target_names(name: str) -> list[str]:
    """Return the names that the keywords of `test_src.txt` or `test.src` may have. Other files get none."""
    return [_SOURCE.sub(ending, name) for ending in ("trg", "tgt")] if _SOURCE.search(name) else []


def read(sources: File, targets: File | None, reading: Reading) -> Iterator[Located]:
    """Read the texts, with their keywords if `targets` is given."""
    _, texts = _count_lines(sources, reading)
    if targets:
        lines, filled = _count_lines(targets, reading)
        if lines < texts or filled > texts:
            raise InputError(
                f"{sources.label} has {texts:,} lines, and {targets.label} has {lines:,}. "
                "They have to pair up."
            )
    golds = read_lines(targets, reading.encoding) if targets else iter(())
    # A blank pair stays a document, so that files with a line for each document still fit.
    for index, line in enumerate(islice(read_lines(sources, reading.encoding), texts)):
        title, _, body = line.partition("<eos>") if "<eos>" in line else ("", "", line)
        gold = next(golds, "").replace(PRESENT_THEN_ABSENT, ";").split(";")
        record = by_role(reading, {"title": title, "text": body, "keywords": gold})
        yield f"{sources.label}, line {index + 1}", record


def _count_lines(file: File, reading: Reading) -> tuple[int, int]:
    """Return the number of lines, and the number without the blank ones at the end."""
    total = filled = 0
    for total, line in enumerate(read_lines(file, reading.encoding), 1):
        filled = filled if line.isspace() else total
    return total, filled
