"""Keeping the outcome of matching beside the results, so that a table need not stem every phrase again.

An entry is named after all that it was made from. The folder can be deleted, which only costs time.
"""

import gzip
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from bench.io import files
from bench.scoring.matches import GoldSet, Matched

_FOLDER = "matches"
_FORMAT = 1


def indexed(
    results: Path, predictions: Path, gold: GoldSet, match: Callable[[], Matched], *, keep: bool
) -> Matched:
    """Read how a file of predictions matches the gold, or else call `match`, and with `keep` store that."""
    if not predictions.is_file():
        return match()
    path = results / _FOLDER / f"{files.digest(_FORMAT, files.path_digest(predictions), gold.digest)}.gz"
    with suppress(OSError, EOFError, ValueError, zlib.error):
        return _decode(files.read_bytes(path), len(gold.documents))
    matched = match()
    if keep:
        with suppress(OSError), files.atomic(path) as draft:
            draft.write_bytes(gzip.compress(_encode(matched), compresslevel=6, mtime=0))
    return matched


def _encode(matched: Matched) -> bytes:
    phrases = 2 * (matched.gold_key + 1) + matched.present
    return np.concatenate([matched.ranked, matched.chosen, phrases]).astype("<i4").tobytes()


def _decode(content: bytes, documents: int) -> Matched:
    ranked, chosen, phrases = np.split(np.frombuffer(content, "<i4"), [documents, 2 * documents])
    if len(chosen) != documents or ranked.sum() != len(phrases):
        raise ValueError("it is cut short")
    return Matched(ranked, chosen, (phrases & 1).astype(bool), (phrases >> 1) - 1)
