"""Dividing a dataset into what a system trains on, selects on and is tested on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from bench.core.documents import Example
from bench.core.errors import InputError
from bench.data import leakage
from bench.data.cards import Card
from bench.data.loader import DatasetLoader, Split
from bench.io import files

VERSION = 1
"""Raised when a seed divides the documents differently."""
SELECTION = 0.2


@dataclass(frozen=True)
class Fold:
    train: tuple[Example, ...]
    selection: tuple[Example, ...]
    test: tuple[int, ...]
    """Indices into the test split."""
    removed: int
    """How many learning documents were dropped as copies of test documents."""


NO_FOLD = Fold((), (), (), 0)


@dataclass(frozen=True)
class Learning:
    """How supervised systems learn on one dataset. With no `split`, they are cross-validated."""

    card: Card
    test: Split
    split: Split | None
    selection: Split | None

    @classmethod
    def load(cls, loader: DatasetLoader, card: Card, large_splits: Collection[str] = ()) -> "Learning":
        """A dataset in `large_splits` lends its train split, and its usual learning split then selects."""
        learning = card.learning_split()
        if learning and learning[0].name in large_splits:
            return cls(card, loader.test(card), loader.split(learning[0], "train"), loader.split(*learning))
        return cls(
            card,
            loader.test(card),
            loader.split(*learning) if learning else None,
            loader.split(card, card.selects_on) if card.selects_on else None,
        )

    @property
    def sources(self) -> list[Split]:
        return [split for split in (self.split or self.test, self.selection) if split]

    @property
    def description(self) -> str:
        return self.split.name if self.split else f"{self.card.folds}-fold cross-validation"

    @property
    def fingerprint(self) -> str:
        hashes = [split.hash for split in (self.test, *self.sources)]
        return files.digest(hashes, self.card.folds, VERSION, leakage.VERSION)

    def folds(self, seed: int) -> list[Fold]:
        """Folds whose test parts cover the test split once."""
        everything = range(len(self.test.examples))
        if self.split:
            return [self._fold(everything, seed)]
        order = _shuffled(everything, seed, "folds")
        return [
            self._fold(part, seed) for n in range(self.card.folds) if (part := order[n :: self.card.folds])
        ]

    def whole(self, seed: int) -> Fold:
        """The fold for a model that is to be used on new texts."""
        return self.folds(seed)[0] if self.split else self._fold([], seed)

    def unseen(self) -> list[Example]:
        """The learning split without its copies of test documents."""
        return [e for e, copies in zip(self.sources[0].examples, self._copies[0], strict=True) if not copies]

    @cached_property
    def _copies(self) -> list[list[set[int]]]:
        """For each document of each source, the test documents that it is a copy of."""
        held_out = leakage.HeldOut(example.document for example in self.test.examples)
        return [[held_out.matches(e.document) for e in split.examples] for split in self.sources]

    def _fold(self, test: Sequence[int], seed: int) -> Fold:
        tested = set(test)
        candidates = [i for i in range(len(self.sources[0].examples)) if self.split or i not in tested]
        if self.selection:
            parts = [(0, candidates), (1, list(range(len(self.selection.examples))))]
        else:
            # Dividing before removing copies lets datasets with one learning split share a model.
            parts = [(0, part) for part in divide(candidates, seed, SELECTION if self.split else 0.1)]
        train, selection = (
            tuple(
                self.sources[source].examples[i] for i in part if tested.isdisjoint(self._copies[source][i])
            )
            for source, part in parts
        )
        removed = sum(len(part) for _, part in parts) - len(train) - len(selection)
        if not train:
            raise InputError(
                f"{self.card.name} leaves nothing to learn from ({removed} documents were dropped for having "
                "the title or the text of a test document). Add other labelled documents."
            )
        return Fold(train, selection, tuple(sorted(test)), removed)


def divide(indices: Sequence[int], seed: int, share: float = SELECTION) -> tuple[list[int], list[int]]:
    """Those to train on, and the `share` that selects."""
    order = _shuffled(indices, seed, "selection")
    held = max(1, round(len(order) * share)) if len(order) > 1 else 0
    return sorted(order[held:]), sorted(order[:held])


def _shuffled(indices: Sequence[int], seed: int, purpose: str) -> list[int]:
    # Ordering by a hash, unlike a random generator, is the same in every version of every library.
    return sorted(indices, key=lambda index: files.digest(purpose, seed, index))
