"""Bringing cells of an earlier matching rule under today's, so that they can stand beside new ones."""

from contextlib import suppress
from typing import Any

from bench import text
from bench.core.documents import Example
from bench.data.loader import Split
from bench.results.store import DamagedError, Store
from bench.text.matching import presence


def match_again(store: Store, dataset: str, test: Split) -> None:
    """Find anew which phrases of this test set's older cells are in the text. The phrases do not change."""
    for record in store.cells(dataset):
        if record.matching < text.VERSION and record.data_hash == test.hash and record.predictions:
            with suppress(DamagedError):  # It is set aside when a report needs it.
                lines = [
                    _matched(*pair) for pair in zip(store.predictions(record), test.examples, strict=False)
                ]
                store.put(record.model_copy(update={"matching": text.VERSION}), lines)


def _matched(line: dict[str, Any], example: Example) -> dict[str, Any]:
    keyed = example.document.keyed_text(example.language)
    fields = {"keyphrases": "present", "ranking": "ranking_present"}
    return line | {
        flags: presence(line[phrases], keyed) for phrases, flags in fields.items() if phrases in line
    }
