"""Remembering where a test set was read from, because results hold neither its text nor its path."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from bench.core.documents import Example
from bench.core.errors import BenchError
from bench.data.cards import Card
from bench.data.loader import DatasetLoader
from bench.io import files

_KIND = "whereabouts"


def remember(loader: DatasetLoader, card: Card) -> None:
    """Note in the cache how to read the card's test documents again."""
    entry = loader.cache.path(_KIND, [card.name, loader.test(card).hash]).with_suffix(".json")
    with suppress(OSError):  # Without the note, the user has to name the dataset again.
        files.write_json(entry, {"folder": str(loader.folder), "card": card.model_dump(mode="json")})


def find_documents(
    loader: DatasetLoader, cards: Iterable[Card], name: str, data_hash: str
) -> Sequence[Example] | None:
    """Find the test documents with this name and content, by `cards` or where they were last read."""
    places = [(loader, card) for card in cards if card.name == name]
    with suppress(OSError, ValueError, LookupError, TypeError, BenchError):
        noted = files.read_json(loader.cache.path(_KIND, [name, data_hash]).with_suffix(".json"))
        elsewhere = DatasetLoader(noted["folder"], download=False, cache=loader.cache)
        places.append((elsewhere, Card.model_validate(noted["card"])))
    for own, card in places:
        with suppress(BenchError):
            if own.local_path(card, "test") and (test := own.test(card)).hash == data_hash:
                return test.examples
    return None
