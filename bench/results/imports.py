"""Storing predictions that were made elsewhere as a cell like any other."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bench import text
from bench.core import registry
from bench.core.answers import DEPTH
from bench.core.errors import InputError
from bench.data.cards import Card
from bench.data.loader import DatasetLoader
from bench.io import files
from bench.results.datasets import record_dataset
from bench.results.migration import migrated
from bench.results.records import CellRecord
from bench.results.store import Store
from bench.scoring.matches import Answer, apparent_cut
from bench.scoring.predictions import Predictions


class Lengths(NamedTuple):
    """The `k` and the `depth` of a cell's record."""

    k: int | None
    depth: int | None


def find_lengths(predictions: Predictions, path: Path | None) -> Lengths:
    """Find where the lists were cut: from the record beside a cell's file, or else from the lists."""
    if predictions.from_run and path:
        with suppress(OSError, ValueError, TypeError):
            beside = path.with_name(f"{path.name.partition('.')[0]}.json")
            record = CellRecord.model_validate(migrated(dict(files.read_json(beside))))
            if record.predictions == path.name and not record.imported:
                return Lengths(record.k, record.depth)
    lengths = [len(phrases) for phrases in predictions.lists]
    if predictions.rankings == predictions.lists:
        cut = apparent_cut(lengths)
        return Lengths(cut, cut)
    k = max(lengths)
    # A ranker's list is continued only where it came near its k, and a tagger's lists have any length.
    continued = [n for n, ranking in zip(lengths, predictions.rankings, strict=True) if len(ranking) > n]
    is_ranker = min(continued) > k / 2
    return Lengths(k, max(k, DEPTH)) if is_ranker else Lengths(None, None)


def import_predictions(
    store: Store,
    loader: DatasetLoader,
    card: Card,
    name: str,
    answers: Sequence[Answer],
    lengths: Lengths,
    seed: int,
) -> CellRecord:
    """Store the answers for the first test documents, or for all, as the system `name`'s."""
    taken = {*registry.registered(), *(cell.label for cell in store.cells() if not cell.imported)}
    if name in taken or not name.strip():
        raise InputError(f"The name {name!r} is blank or belongs to a system that runs here. Choose another.")
    test, lines = loader.test(card), []
    for example, (phrases, present, chosen) in zip(test.examples, answers, strict=False):
        line = {"id": example.document.id, "keyphrases": phrases[:chosen], "present": present[:chosen]}
        lines.append(
            line | {"ranking": phrases, "ranking_present": present} if len(phrases) > chosen else line
        )
    limit = len(lines) if len(lines) < len(test.examples) else None
    series = files.digest(name, test.hash, limit, text.VERSION)
    record = CellRecord(
        system=name,
        label=name,
        dataset=card.name,
        origin=card.origin,
        profile=None,
        seed=seed,
        limit=limit,
        status="ok",
        imported=True,
        language=card.language,
        key=files.digest(series, seed, lines),
        series=series,
        data_hash=test.hash,
        matching=text.VERSION,
        k=lengths.k,
        depth=lengths.depth,
        partial=[test.shortfall] if test.shortfall else [],
    )
    record_dataset(store, loader, card)
    return store.put(record, lines)
