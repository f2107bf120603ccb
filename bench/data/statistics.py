"""A split's row of TNT-KID's Table 1."""

from collections.abc import Iterable
from typing import NamedTuple

from pydantic import BaseModel

from bench.core.documents import Example
from bench.data.cards import Card
from bench.data.leakage import HeldOut
from bench.data.loader import DatasetLoader, shortfall
from bench.data.readers import read_documents, read_examples
from bench.text import KeyedText
from bench.text.matching import match_gold, merge_repeats


class Statistics(BaseModel):
    dataset: str
    split: str
    documents: int = 0
    words: int = 0
    """Separated by white space, as the paper counts them."""
    gold: int = 0
    present: int = 0
    distinct_present: int = 0
    documents_with_present: int = 0
    partial: str | None = None


def measure(card: Card, split: str, examples: Iterable[Example], expected: int | None) -> Statistics:
    totals = Statistics(dataset=card.name, split=split)
    for example in examples:
        gold = match_gold(example, KeyedText.of(example.document.text, example.language))
        present = [phrase for phrase in gold if phrase.present]
        totals.documents += 1
        totals.words += len(example.document.text.split())
        totals.gold += len(gold)
        totals.present += len(present)
        totals.distinct_present += len(set(merge_repeats(present).values()))
        totals.documents_with_present += bool(present)
    totals.partial = shortfall(f"{card.name}/{split}", totals.documents, expected)
    return totals


def local_statistics(loader: DatasetLoader, card: Card) -> list[Statistics]:
    """For each of the card's splits that is at hand. Files are streamed, since some are large."""
    return [
        measure(card, split, read_examples(path, card), source.documents)
        for split, source in card.splits.items()
        if (path := loader.local_path(card, split))
    ]


class Copies(NamedTuple):
    duplicates: int
    """Documents that are copies of another in their split, not counting the first of each kind."""
    in_test: int | None
    """Documents that are copies of test documents, and so are never learnt from."""


def count_copies(loader: DatasetLoader, card: Card, owner: Card, split: str) -> Copies:
    """For one of a dataset's splits, or for the split of another, `owner`, that it learns from."""
    documents = list(read_documents(loader.path(owner, split), owner))
    own = HeldOut(documents)
    repeats = {
        max(index, other) for index, doc in enumerate(documents) for other in own.matches(doc) - {index}
    }
    if (owner, split) == (card, "test"):
        return Copies(len(repeats), None)
    tests = HeldOut(example.document for example in loader.test(card).examples)
    return Copies(len(repeats), sum(document in tests for document in documents))
