"""Storing predictions that were made elsewhere as a cell like any other."""

from collections.abc import Sequence

from bench.core import registry
from bench.core.errors import InputError
from bench.data.cards import Card
from bench.data.loader import DatasetLoader
from bench.io import files
from bench.results.datasets import record_dataset
from bench.results.records import CellRecord
from bench.results.store import Store
from bench.text import KeyedText
from bench.text.matching import presence


def import_predictions(
    store: Store, loader: DatasetLoader, card: Card, name: str, phrases: Sequence[list[str]], seed: int
) -> CellRecord:
    """`phrases` are those of the first test documents, or of all."""
    taken = {*registry.registered(), *(cell.label for cell in store.cells() if not cell.imported)}
    if name in taken or not name.strip():
        raise InputError(f"The name {name!r} is blank or belongs to a system that runs here. Choose another.")
    test = loader.test(card)
    lines = [
        {
            "id": e.document.id,
            "keyphrases": found,
            "present": presence(found, KeyedText.of(e.document.text, e.language)),
        }
        for e, found in zip(test.examples, phrases, strict=False)
    ]
    limit = len(lines) if len(lines) < len(test.examples) else None
    series = files.digest(name, test.hash, limit)
    record = CellRecord(
        system=name,
        label=name,
        dataset=card.name,
        profile=None,
        seed=seed,
        limit=limit,
        status="ok",
        imported=True,
        language=card.language,
        key=files.digest(series, seed, phrases),
        series=series,
        data_hash=test.hash,
        partial=[test.shortfall] if test.shortfall else [],
    )
    record_dataset(store, loader, card)
    return store.put(record, lines)
