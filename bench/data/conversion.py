"""Turning a download into JSON Lines, which reads many times faster than an archive of BibTeX."""

import json
from pathlib import Path

from bench.core import progress
from bench.data.readers import read_examples
from bench.data.reading import Reading


def convert(original: Path, reading: Reading, target: Path) -> None:
    """Write the examples of `original` to `target`. Of several records with one id, the first is kept."""
    seen = set()
    with (
        target.open("w", encoding="utf-8") as file,
        progress.activity(f"converting {original.name}") as advance,
    ):
        for example in read_examples(original, reading):
            document = example.document
            if document.id not in seen:
                seen.add(document.id)
                title, body = document.original
                record = {"id": document.id, "title": title, "abstract": body, "keywords": example.gold}
                file.write(json.dumps(record, ensure_ascii=False) + "\n")
            advance(1)
