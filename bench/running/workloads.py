"""How much text each cell gives its system. A split that is not downloaded yet is sized from its card."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bench.core.cost import Size, Workload
from bench.core.errors import BenchError
from bench.core.training import LearnsFrom
from bench.data.cards import Card
from bench.data.domain import domain_name, domain_parts
from bench.data.folds import large_split_owner
from bench.data.loader import DatasetLoader
from bench.data.splits import SELECTION
from bench.running.plan import Cell
from bench.text import count_words

_BYTES_PER_WORD = 7
"""In a file of documents, with its keywords and its syntax."""
_COMPRESSION = 3
_TYPICAL = Size(1_000, 200_000)
"""The size taken for a split whose card gives none."""
_SAMPLED_DOCUMENTS = 200


class CellWorkload(NamedTuple):
    workload: Workload
    fits: int
    """The number of times that the system is fitted for the cell."""
    source: str
    """What it learns from. Cells of one system and seed that have the same source share their models."""


@dataclass(frozen=True)
class Sizer:
    loader: DatasetLoader
    corpora: Mapping[str, Sequence[Path]]

    def cell(self, cell: Cell) -> CellWorkload:
        card, wanted, seed = cell.card, cell.learns_from, cell.record.seed
        whole = self.split(card, "test")
        test = whole.at_most(cell.record.limit)
        if wanted is None:
            return CellWorkload(Workload(test, seed=seed), 0, "")
        domain, learning = self._domain(card, wanted), card.learning_split()
        if not wanted.dataset:
            afterwards = self.split(*learning) if learning and card.name in wanted.afterwards else Size()
            return CellWorkload(
                Workload(test, domain=domain, afterwards=afterwards, seed=seed), 1, domain_name(card)
            )
        fits, source = 1, card.key
        if learning is None:
            fits, others = min(card.folds, test.documents), whole * (1 - 1 / card.folds)
            train, selection = others * 0.9, others * 0.1
        elif owner := large_split_owner(card, wanted.large_splits):
            train, selection, source = self.split(owner, "train"), self.split(*learning), owner.key
        elif selecting := card.selection_split():
            train, selection = self.split(*learning), self.split(*selecting)
        else:
            train, selection = self.split(*learning) * (1 - SELECTION), self.split(*learning) * SELECTION
        return CellWorkload(Workload(test, train, selection, domain, seed=seed), fits, source)

    def split(self, card: Card, split: str) -> Size:
        return self.loader.once(("size", card.key, split), lambda: self._measure(card, split))

    def _domain(self, card: Card, wanted: LearnsFrom) -> Size:
        if not wanted.domain:
            return Size()
        parts = domain_parts(card, large=wanted.large_domain)
        splits = [*parts.learning, *((owner, "train") for owner in parts.large)]
        distinct = {(owner.key, split): (owner, split) for owner, split in splits}.values()
        corpora = self.corpora.get(domain_name(card), ()) if wanted.domain == "text" else ()
        return _total([*(self.split(*pair) for pair in distinct), *map(_of_file, corpora)])

    def _measure(self, card: Card, split: str) -> Size:
        path = self.loader.local_path(card, split)
        if path is None:
            return self._not_at_hand(card, split)
        if card.is_large(split):
            return _of_file(path, _from_card(card, split))
        try:
            examples = self.loader.split(card, split).examples
        except BenchError:  # The cells that need this split report the error.
            return Size()
        sample = examples[:: max(1, len(examples) // _SAMPLED_DOCUMENTS)]
        words = sum(
            count_words(part, card.language) for example in sample for part in example.document.original
        )
        return Size(len(examples), words * len(examples) // len(sample))

    def _not_at_hand(self, card: Card, split: str) -> Size:
        if card.validates:
            return self.split(*card.validates.validation_split()) * (1 if card.selects_on else SELECTION)
        if f"{card.name}/{split}" not in self.loader.pending():
            return Size()
        size = _from_card(card, split)
        if learning := card.learning_split():
            # Some hosts' test files also hold full texts or tags, which no system reads.
            similar = _from_card(*learning)
            return size.at_most(words_each=similar.words / similar.documents)
        return size


def _from_card(card: Card, split: str) -> Size:
    source = card.source(split)
    if source.documents and card.words:
        return Size(source.documents, source.documents * card.words)
    if source.documents and source.bytes:
        return Size(source.documents, source.bytes // _BYTES_PER_WORD)
    if source.bytes:
        return _with_words(source.bytes // _BYTES_PER_WORD, _TYPICAL)
    return _TYPICAL * ((source.documents or _TYPICAL.documents) / _TYPICAL.documents)


def _of_file(path: Path, like: Size = _TYPICAL) -> Size:
    """Size a file that is too large to read now, taking its documents to be as long as those of `like`."""
    stored = sum(file.stat().st_size for file in (path.rglob("*") if path.is_dir() else [path]))
    packed = path.suffix in (".gz", ".bz2", ".xz", ".zip", ".parquet")
    return _with_words(stored * (_COMPRESSION if packed else 1) // _BYTES_PER_WORD, like)


def _with_words(words: int, like: Size) -> Size:
    return Size(max(1, words * like.documents // max(1, like.words)), words)


def _total(sizes: Iterable[Size]) -> Size:
    return sum(sizes, Size())
