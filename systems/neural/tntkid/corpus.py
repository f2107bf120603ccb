"""A domain's text as a stream of piece ids on disk, so that its size costs no memory."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench import Document, InputError
from bench.core import progress
from bench.core.training import DomainText
from bench.io import files

from ...common.words import split_words
from ..sampling import Budget
from ..vocabulary import Vocabulary
from .inputs import END_OF_SENTENCE, marked_words, word_pieces

_ROWS = "rows.int32"
_WORDS = "words.json.gz"
_BLOCK_ROWS = 1 << 20


def write_words(domain: DomainText, budget: Budget, folder: Path, *, tagged: bool) -> None:
    """Write the text that pretraining will read as rows of a word's number and its part of speech."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    most = budget.document_words
    with (folder / _ROWS).open("wb") as file, progress.activity("reading the pretraining text") as advance:
        documents: Iterable[Document] = domain.documents()
        if budget.fits_in_memory:
            documents = budget.sample(documents, lambda document: document.text, seed=0)
        for document in documents:
            words, parts, _ = marked_words(split_words(_opening(document.text, most))[:most], tagged=tagged)
            file.write(
                np.column_stack([list(map(numbers.__getitem__, words)), parts]).astype("<i4").tobytes()
            )
            advance(1)
    if not numbers:
        raise InputError("There is no text to pretrain on, once test documents are removed. Pass a --corpus.")
    files.write_json(folder / _WORDS, list(numbers))


def word_counts(folder: Path) -> Counter[str]:
    words = files.read_json(folder / _WORDS)
    totals = np.zeros(len(words), dtype=np.int64)
    for block in _blocks(folder / _ROWS):
        totals += np.bincount(block[:, 0], minlength=len(words))
    counts = Counter(dict(zip(words, totals.tolist(), strict=True)))
    del counts[END_OF_SENTENCE]
    return counts


def write_pieces(folder: Path, vocabulary: Vocabulary, target: Path) -> NDArray[np.int32]:
    """Expand the rows of `write_words` into rows of a piece's id and its part of speech, and map them."""
    ids, sizes = word_pieces(files.read_json(folder / _WORDS), vocabulary)
    ends = np.cumsum(sizes)
    with target.open("wb") as file:
        for block in _blocks(folder / _ROWS):
            repeats = sizes[block[:, 0]]
            index = np.repeat(ends[block[:, 0]] - np.cumsum(repeats), repeats) + np.arange(repeats.sum())
            file.write(np.column_stack([ids[index], np.repeat(block[:, 1], repeats)]).astype("<i4").tobytes())
    return np.memmap(target, dtype="<i4", mode="r").reshape(-1, 2)


def _opening(passage: str, words: int | None) -> str:
    return " ".join(passage.split(maxsplit=words)[:words]) if words else passage


def _blocks(path: Path) -> Iterator[NDArray[np.int32]]:
    with path.open("rb") as file:
        while (block := np.fromfile(file, dtype="<i4", count=2 * _BLOCK_ROWS)).size:
            yield block.reshape(-1, 2)
