"""Predictions matched with gold. This is the slow part of scoring, and it holds under every protocol."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bench import text
from bench.io import files
from bench.scoring.protocols import GoldKind
from bench.text.matching import Gold, merge_repeats

Floats = NDArray[np.float64]
Integers = NDArray[np.signedinteger[Any]]
PRESENCE: dict[GoldKind, tuple[bool, ...]] = {"present": (True,), "absent": (False,), "all": (True, False)}
"""The values of `present` that each kind of gold covers."""

_SHORTEST_CUT = 5
_FEWEST_CUT = 10


class GoldDocument(NamedTuple):
    id: str
    phrases: Sequence[Gold]
    spellings: Callable[[], list[tuple[str, ...]]] | None = None
    """Gives each phrase's forms as written, which few metrics need. Release 0.1.0 did not store them."""


class GoldOfKind(NamedTuple):
    """The present gold, the absent gold, or all of it."""

    listed: Integers
    merged: Integers
    """How many phrases each document has, with and without repeats."""
    phrase_of_key: Integers
    """For each number in `GoldSet.keys`, a number for its phrase, or -1 if that is of another kind."""


class GoldSet:
    """The gold of a set of documents, as keys that one version of the matching rule made."""

    def __init__(self, documents: Iterable[GoldDocument], language: str, matching: int) -> None:
        self.documents, self.language, self.matching = list(documents), language, matching
        numbers = count()
        self.keys = [
            {key: next(numbers) for key in dict.fromkeys(k for gold in document.phrases for k in gold.forms)}
            for document in self.documents
        ]
        """Each document's gold keys, numbered through the whole set."""
        self._kinds: dict[GoldKind, GoldOfKind] = {}

    @cached_property
    def digest(self) -> str:
        """A hash of all that matching depends on."""
        return files.digest(self.language, self.matching, [list(keys) for keys in self.keys])

    def of_kind(self, kind: GoldKind) -> GoldOfKind:
        if kind not in self._kinds:
            listed, merged, phrase_of_key, first = [], [], [], 0
            for document, keys in zip(self.documents, self.keys, strict=True):
                gold = [phrase for phrase in document.phrases if phrase.present in PRESENCE[kind]]
                numbers = merge_repeats(gold)
                listed.append(len(gold))
                merged.append(len(set(numbers.values())))
                phrase_of_key += [first + numbers[key] if key in numbers else -1 for key in keys]
                first += len(gold)
            self._kinds[kind] = GoldOfKind(*map(_integers, (listed, merged, phrase_of_key)))
        return self._kinds[kind]


class Answer(NamedTuple):
    """A system's ranking for one document, of which the first `chosen` phrases are its own list."""

    phrases: Sequence[str]
    present: Sequence[bool]
    chosen: int


class Matched(NamedTuple):
    """A system's rankings without blanks and repeats, as numbers."""

    ranked: Integers
    chosen: Integers
    """The length of each document's ranking, and of its own list."""
    present: NDArray[np.bool_]
    gold_key: Integers
    """For each phrase of all the rankings in turn: is it in its text, and its `GoldSet.keys` number or -1."""


@dataclass(frozen=True, eq=False)
class Matches:
    """One system's answers on one set of documents."""

    gold: GoldSet
    matched: Matched
    answers: Callable[[], Iterable[Answer]]
    """Reads the answers again, for the few metrics and figures that need the phrases themselves."""
    k: int | None = None
    """The length of a ranker's own list. It is None for a system that chooses its number of phrases."""
    depth: int | None = None
    """The length at which a ranker's rankings were cut, beyond which nothing is known."""

    @classmethod
    def of(
        cls, gold: GoldSet, answers: Sequence[Answer], k: int | None = None, depth: int | None = None
    ) -> "Matches":
        """Match answers that are at hand."""
        return cls(gold, match(gold, answers), lambda: answers, k, depth)

    @cached_property
    def own_lists(self) -> list[dict[str, str]]:
        """For each document, the keys of the system's own list in order, each with its first spelling."""
        return [self._by_key(answer.phrases[: answer.chosen]) for answer in self.answers()]

    @cached_property
    def rankings(self) -> list[dict[str, str]]:
        """The same for the whole rankings."""
        return [self._by_key(answer.phrases) for answer in self.answers()]

    def _by_key(self, phrases: Iterable[str]) -> dict[str, str]:
        key, spellings = text.key_function(self.gold.matching), dict[str, str]()
        for phrase in phrases:
            spellings.setdefault(key(phrase, self.gold.language), phrase)
        spellings.pop("", None)
        return spellings

    @cached_property
    def starts(self) -> Integers:
        """Where each document's ranking starts among all the phrases."""
        return np.cumsum(self.matched.ranked) - self.matched.ranked

    @property
    def returned(self) -> float:
        """The mean length of the system's own lists, before any phrase is dropped or cut."""
        return float(self.matched.chosen.mean()) if len(self.matched.chosen) else 0.0

    @property
    def returned_absent(self) -> float:
        """The mean number of phrases in an own list that are not in the text."""
        absent = running_count(~self.matched.present)
        return float(np.mean(absent[self.starts + self.matched.chosen] - absent[self.starts]))

    @property
    def ranks_further(self) -> bool:
        """Whether any ranking is longer than the system's own list."""
        return bool((self.matched.ranked > self.matched.chosen).any())


def match(gold: GoldSet, answers: Iterable[Answer]) -> Matched:
    """Drop blank and repeated phrases, and look up the rest in their document's gold."""
    key, language = text.key_function(gold.matching), repeat(gold.language)
    ranked, chosen = [], []
    present: list[bool] = []
    gold_key: list[int] = []
    for answer, numbers in zip(answers, gold.keys, strict=True):
        keys = list(map(key, answer.phrases, language))
        distinct = dict(zip(keys, answer.present, strict=True))
        distinct.pop("", None)
        ranked.append(len(distinct))
        chosen.append(len(set(keys[: answer.chosen]) - {""}))
        present += distinct.values()
        gold_key += map(numbers.get, distinct, repeat(-1))
    return Matched(_integers(ranked), _integers(chosen), np.array(present, dtype=bool), _integers(gold_key))


def apparent_cut(lengths: Sequence[int]) -> int | None:
    """Find the length at which imported lists were plainly cut: the longest, if most lists have it.

    Lists of fewer than five phrases are taken as a system's choice, and fewer than ten lists show nothing.
    """
    longest = max(lengths, default=0)
    full = lengths.count(longest)
    return longest if longest >= _SHORTEST_CUT and full >= _FEWEST_CUT and 2 * full > len(lengths) else None


def running_count(flags: NDArray[np.bool_]) -> Integers:
    """Count the true flags before each position, including the position after the last."""
    counts = np.zeros(len(flags) + 1, dtype=np.int32)
    np.cumsum(flags, out=counts[1:])
    return counts


def _integers(values: Sequence[int]) -> Integers:
    return np.array(values, dtype=np.int64)
