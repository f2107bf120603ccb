"""Reading word vectors in GloVe's text format: a word and its numbers on each line, frequent words first."""

import zipfile
from collections.abc import Container
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench import InputError, text


def read_vectors(
    path: Path | zipfile.Path, wanted: Container[str], others: int
) -> dict[str, NDArray[np.float32]]:
    """Read the vectors of the `wanted` words, and of the first `others` words besides."""
    found: dict[str, NDArray[np.float32]] = {}
    size = 0
    try:
        with path.open("r", encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                spelled, _, rest = line.rstrip().replace("\t", " ").partition(" ")
                # word2vec's text format is the same, after a line with two counts.
                if not spelled or (number == 1 and spelled.isdecimal() and rest.isdecimal()):
                    continue
                size = size or len(rest.split())
                word = text.normalise(spelled)
                if word not in found and (word in wanted or others > 0):
                    others -= word not in wanted
                    found[word] = _vector(rest, size, f"{path.name}, line {number}")
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Unpack it, or save it as UTF-8.") from None
    if not found:
        raise InputError(f"{path.name} holds no vectors.")
    return found


def _vector(numbers: str, size: int, where: str) -> NDArray[np.float32]:
    try:
        vector = np.array(numbers.split(), dtype=np.float32)
    except ValueError:
        raise InputError(f"{where}: expected a word and then only numbers.") from None
    if len(vector) != size or not size or not np.isfinite(vector).all():
        raise InputError(
            f"{where}: expected a word and {size or 'some'} finite numbers, as on the first line."
        )
    return vector
