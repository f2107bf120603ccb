"""Finding the copies of held-out documents in training material, with as few passes as possible."""

from collections.abc import Iterator, Sequence
from functools import cache as memoised
from typing import NamedTuple

from bench import text
from bench.core import progress
from bench.core.documents import Document
from bench.data import leakage, streams
from bench.data.notes import note
from bench.data.splits import Split
from bench.data.streams import Corpus
from bench.io.cache import Cache


class Copies(NamedTuple):
    documents: int
    """The number of documents in the source."""
    dropped: frozenset[int]
    """The indices of those that are copies."""


def find_copies(
    sources: Sequence[Split | Corpus], held_out: Sequence[Split], cache: Cache | None
) -> list[Copies]:
    """Return each source's copies of the held-out documents.

    The answer for each pair of a source and a held-out split is cached, so a domain's pass over a large
    split also serves each of its datasets, seeds and workers.
    """
    by_hash = {split.hash: split for split in held_out}
    index = memoised(lambda name: leakage.HeldOut(by_hash[name].documents()))
    found = []
    for source in sources:
        with note(cache, "copies", [source.hash, leakage.VERSION, streams.VERSION, text.VERSION]) as known:
            missing = [name for name in by_hash if name not in known]
            if missing or not known:
                screened = leakage.screen(_with_progress(source), list(map(index, missing)))
                known.update(zip(missing, screened.copies, strict=True), documents=screened.documents)
        found.append(Copies(known["documents"], frozenset(at for name in by_hash for at in known[name])))
    return found


def _with_progress(source: Split | Corpus) -> Iterator[Document]:
    if isinstance(source, Split):
        yield from source.documents()
        return
    with progress.activity(f"looking for test documents in {source.name}") as advance:
        for document in source.documents():
            advance(1)
            yield document
