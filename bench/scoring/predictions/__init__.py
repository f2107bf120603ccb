"""Predictions that were made elsewhere, in any of their forms (docs/files.md)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.core.documents import Example
from bench.io.textfiles import located, read_id
from bench.scoring.predictions import dividing, joining, respelling
from bench.scoring.predictions.entries import Entry, read_phrases
from bench.scoring.predictions.files import read_entries

Source = str | Path | Mapping[Any, Sequence[Any]]


@dataclass(frozen=True)
class Predictions:
    """The phrases of a dataset's first documents, or of all."""

    lists: list[list[str]]
    rankings: list[list[str]]
    """Each starts with its document's list, and is longer only in a file that a run wrote."""
    places: list[str]
    """Where each list stands in its file."""
    from_run: bool


def predictions_for(
    source: Source,
    examples: Sequence[Example],
    limit: int | None = None,
    *,
    field: str | None = None,
    separator: str | None = None,
    stemmed: bool = False,
) -> Predictions:
    """Read the predictions for the first `limit` examples. The other arguments are those of `bench.score`."""
    ids = [example.document.id for example in examples]
    if isinstance(source, Mapping):
        label = "The predictions"
        with located(label):
            given = [
                Entry(f"{label} for {name!r}", read_id(name), read_phrases(own))
                for name, own in source.items()
            ]
    else:
        label, given = str(source), read_entries(Path(source).expanduser(), set(ids), field)
    entries = joining.join(given, ids, limit, label)
    places = [entry.where for entry in entries]
    if all(entry.from_run for entry in entries):
        lists = [list(entry.phrases) for entry in entries]
        return Predictions(lists, [entry.ranking or [] for entry in entries], places, from_run=True)
    lists = respelling.respell(dividing.divide(entries, separator), examples, stemmed=stemmed)
    return Predictions(lists, lists, places, from_run=False)


def read_predictions(path: Path) -> dict[str, list[str]]:
    """Read the lists of a file that a run wrote, by their documents' ids."""
    return {str(entry.id): list(entry.phrases) for entry in read_entries(path, (), None)}
