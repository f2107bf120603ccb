"""Describing and loading datasets."""

from pathlib import Path
from typing import Any

from bench.core.documents import Example
from bench.data.cards import Card, find_card
from bench.data.loader import DatasetLoader
from bench.running import request


def dataset(path: str | Path, **reading: Any) -> Card:
    """A dataset of your own, with how to read it: encoding, columns, separator, sheet, stemmed, language."""
    return find_card(path, **reading)


def load_dataset(
    dataset: request.Dataset, split: str = "test", *, data_dir: str | Path | None = None
) -> list[Example]:
    """A split's documents with their gold, downloaded if need be."""
    return list(DatasetLoader(data_dir).split(find_card(dataset), split).examples)
