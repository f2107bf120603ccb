"""What a split holds: its row of TNT-KID's Table 1, and the flaws that would distort scores on it."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from pydantic import BaseModel

from bench import text
from bench.core.documents import Document, Example
from bench.data.cards import Card
from bench.data.copies import find_copies
from bench.data.leakage import count_duplicates
from bench.data.loader import DatasetLoader, shortfall
from bench.text.matching import match_gold, merge_repeats

FEWEST_WORDS = 5
"""A text with fewer words than this, apart from its title, is nearly empty."""
_LONGEST_PLACEHOLDER = 400
_PLACEHOLDER = re.compile(
    r"(?i)\bno abstract(?: (?:is )?(?:available|provided)|\W*$)|\babstract (?:is )?(?:not |un)available"
)


class Statistics(BaseModel):
    dataset: str
    split: str
    documents: int = 0
    words: int = 0
    """The number of runs between white space, as the paper counts words. In Chinese, characters count."""
    gold: int = 0
    present: int = 0
    distinct_present: int = 0
    documents_with_present: int = 0
    partial: str | None = None


def measure(card: Card, split: str, examples: Iterable[Example], expected: int | None) -> Statistics:
    totals = Statistics(dataset=card.name, split=split)
    for example in examples:
        gold = match_gold(example, example.document.keyed_text(example.language))
        present = [phrase for phrase in gold if phrase.present]
        totals.documents += 1
        totals.words += text.count_words(example.document.text, example.language)
        totals.gold += len(gold)
        totals.present += len(present)
        totals.distinct_present += len(set(merge_repeats(present).values()))
        totals.documents_with_present += bool(present)
    totals.partial = shortfall(f"{card.name}/{split}", totals.documents, expected)
    return totals


def local_statistics(loader: DatasetLoader, card: Card, *, large: bool = True) -> list[Statistics]:
    """Measure each of the card's splits that is at hand. A `large` one is streamed, and takes minutes."""
    return [
        measure(card, split, loader.examples(card, split), source.documents)
        for split, source in card.splits.items()
        if (large or not card.is_large(split)) and loader.local_path(card, split)
    ]


class Flaws(NamedTuple):
    duplicates: int | None
    """Documents that are copies of an earlier one in their split. They are not sought in a large split."""
    in_test: int | None
    """Documents that are copies of test documents, and so are never learnt from."""
    placeholders: int
    """Documents whose text says that there is none, or stands under several titles."""
    commonest_placeholder: str | None
    near_empty: int


def find_flaws(loader: DatasetLoader, card: Card, owner: Card, split: str) -> Flaws:
    """Examine one of a dataset's splits, or the split of another, `owner`, that it learns from."""
    large, in_test = owner.is_large(split), None
    if (owner, split) != (card, "test"):
        source = loader.large_split(owner) if large else loader.split(owner, split)
        in_test = len(find_copies([source], [loader.test(card)], loader.cache)[0].dropped)
    documents = (example.document for example in loader.examples(owner, split))
    if large:
        return Flaws(None, in_test, *_count_hollow(documents))
    held = list(documents)
    return Flaws(count_duplicates(held), in_test, *_count_hollow(held))


def _count_hollow(documents: Iterable[Document]) -> tuple[int, str | None, int]:
    """Return the number of placeholders, the commonest of them, and the number of nearly empty texts."""
    uses: Counter[str] = Counter()
    first: dict[str, tuple[str, str]] = {}
    placeholders, near_empty = set(), 0
    for document in documents:
        body = document.body
        if len(body) > _LONGEST_PLACEHOLDER:
            continue
        words = [token for token in text.tokens(body) if token[0].isalnum()]
        near_empty += len(words) < FEWEST_WORDS
        if spelling := " ".join(words):
            uses[spelling] += 1
            title, _ = first.setdefault(spelling, (document.title.lower(), body))
            repeated = title != document.title.lower() or (not title and uses[spelling] > 2)
            if repeated or _PLACEHOLDER.search(body):
                placeholders.add(spelling)
    commonest = max(sorted(placeholders), key=uses.__getitem__, default=None)
    return sum(map(uses.__getitem__, placeholders)), commonest and first[commonest][1], near_empty
