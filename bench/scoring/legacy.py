"""Precision, recall and F1 under a protocol."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bench.core.errors import InputError
from bench.scoring.protocols import Protocol
from bench.text.matching import Gold, Predicted, merge_repeats

Floats = NDArray[np.float64]
CUTOFFS = ("5", "10", "M", "O")


@dataclass(frozen=True)
class Scores:
    """`scores["F1@10"]` and the like, as fractions. There are none if no document could be scored."""

    values: dict[str, float]
    scored: int
    left_out: int
    returned: float
    """The mean number of distinct phrases for a document, before any is dropped or cut."""

    def __getitem__(self, name: str) -> float:
        return self.values[name]


def parse_cutoffs(cutoffs: Iterable[int | str]) -> list[str]:
    names = [str(cutoff).strip().upper() for cutoff in cutoffs]
    for name in names:
        if name not in ("M", "O") and not (name.isdecimal() and 0 < int(name) < 10**9):
            raise InputError(f"A cut-off is a positive whole number, M or O, not {name!r}.")
    return list(dict.fromkeys(name if name.isalpha() else str(int(name)) for name in names))


class Tally:
    """Each document's hits by rank, from which any cut-off's score follows."""

    def __init__(self, documents: Iterable[tuple[Sequence[Gold], Predicted]], protocol: Protocol) -> None:
        self.protocol = protocol
        wanted = {"present": (True,), "absent": (False,), "all": (True, False)}[protocol.gold]
        sizes, hits = [], []
        for index, (listed, predicted) in enumerate(documents):
            gold = [phrase for phrase in listed if phrase.present in wanted]
            numbers = merge_repeats(gold)
            unfound = set(numbers.values())
            count = len(unfound) if protocol.repeats == "merged" else len(gold)
            rank = 0
            for key, present in predicted.items():
                if present in wanted and numbers.get(key) in unfound:
                    unfound.remove(numbers[key])
                    hits.append((index, rank))
                rank += present in wanted or protocol.unmatched == "wrong"
            sizes.append((count, rank, len(predicted)))
        self._gold, self._ranked, self._returned = np.array(sizes, dtype=np.int64).reshape(-1, 3).T
        self._hit_document, self._hit_rank = np.array(hits, dtype=np.int64).reshape(-1, 2).T
        self.counted = (self._gold > 0) | (protocol.no_gold == "counted")
        self.has_gold = bool(self._gold.any())

    def statistics(self, cutoff: str) -> Floats:
        """[documents, 4] terms whose column sums `aggregate` turns into scores, also after resampling."""
        named = {"M": self._ranked, "O": self._gold}
        k = named[cutoff] if cutoff in named else np.full_like(self._gold, int(cutoff))
        hits = np.bincount(self._hit_document[self._hit_rank < k[self._hit_document]], minlength=len(k))
        divisor = k if self.protocol.precision == "k" else np.minimum(k, self._ranked)
        if self.protocol.average == "micro":
            terms = [hits, divisor, self._gold]
        else:
            precision, recall = _ratio(hits, divisor), _ratio(hits, self._gold)
            terms = [precision, recall, _harmonic(precision, recall)]
        return (np.column_stack([*terms, np.ones(len(k))]) * self.counted[:, None]).astype(np.float64)

    def scores(self, cutoffs: Iterable[int | str] = CUTOFFS) -> Scores:
        values: dict[str, float] = {}
        for cutoff in parse_cutoffs(cutoffs) if self.has_gold else ():
            figures = aggregate(self.statistics(cutoff).sum(axis=0), self.protocol)
            values |= {
                f"{name}@{cutoff}": float(x) for name, x in zip(("P", "R", "F1"), figures, strict=True)
            }
        scored = int(self.counted.sum())
        returned = float(self._returned.mean()) if len(self._returned) else 0.0
        return Scores(values, scored, len(self.counted) - scored, returned)


def aggregate(totals: Floats, protocol: Protocol) -> tuple[Floats, Floats, Floats]:
    """P, R and F1 from [..., 4] sums of `Tally.statistics`."""
    first, second, third, documents = np.moveaxis(totals, -1, 0)
    if protocol.average == "micro":
        precision, recall = _ratio(first, second), _ratio(first, third)
    else:
        precision, recall = _ratio(first, documents), _ratio(second, documents)
    f1 = _ratio(third, documents) if protocol.average == "document-f1" else _harmonic(precision, recall)
    return precision, recall, f1


def _ratio(top: NDArray[np.number], bottom: NDArray[np.number]) -> Floats:
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0)


def _harmonic(precision: Floats, recall: Floats) -> Floats:
    return _ratio(2 * precision * recall, precision + recall)
