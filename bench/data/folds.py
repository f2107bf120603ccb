"""Dividing a dataset into what a system trains on, selects on and is tested on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from bench.core.documents import Example
from bench.core.errors import InputError
from bench.data import leakage
from bench.data.cards import Card, bundled_cards
from bench.data.copies import find_copies
from bench.data.loader import DatasetLoader
from bench.data.splits import Split, divide, examples_digest, shuffled
from bench.data.streams import LargeSplit, StreamedExamples
from bench.io import files
from bench.io.cache import Cache

VERSION = 1
"""Raised when a seed divides the documents differently."""
_FOLD_SELECTION = 0.1


@dataclass(frozen=True)
class Fold:
    train: Sequence[Example]
    """A large split is streamed from its file, so it should be iterated and not indexed or copied."""
    selection: tuple[Example, ...]
    test: tuple[int, ...]
    """Indices into the test split."""
    removed: int
    """How many learning documents were dropped as copies of test documents."""

    @cached_property
    def fingerprint(self) -> str:
        """A hash of what a system learns from. Folds that have the same one can share a model."""
        train = self.train
        if isinstance(train, StreamedExamples):
            return files.digest(train.split.hash, sorted(train.dropped), examples_digest(self.selection))
        return files.digest(examples_digest(train), examples_digest(self.selection))


NO_FOLD = Fold((), (), (), 0)


@dataclass(frozen=True)
class Learning:
    """How supervised systems learn on one dataset. With no `split`, they are cross-validated."""

    card: Card
    test: Split
    split: Split | LargeSplit | None
    selection: Split | None
    withheld: tuple[Split, ...] = ()
    """Other test splits that training must not see either."""
    lacking: tuple[str, ...] = ()
    """The names of those that it would withhold too, if the data folder had them."""
    cache: Cache | None = None

    @classmethod
    def load(cls, loader: DatasetLoader, card: Card, large_splits: Collection[str] = ()) -> "Learning":
        """Load the splits. A dataset in `large_splits` lends its large one, and its usual one selects."""
        owner = large_split_owner(card, large_splits)

        def make() -> Learning:
            test, learning = loader.test(card), card.learning_split()
            required = [loader.split(other, "test") for other in card.withheld()]
            # Without the test sets of all that share a large split, they can share one model too.
            shared, lacking = loader.available((other, "test") for other in sharing(owner))
            others = {split.hash: split for split in (*required, *shared) if split.hash != test.hash}
            selecting = learning if owner else card.selection_split()
            selection = selecting and loader.split(*selecting)
            split = loader.large_split(owner) if owner else learning and loader.split(*learning)
            return cls(card, test, split, selection, tuple(others.values()), tuple(lacking), loader.cache)

        return loader.once(("learning", card.key, owner is not None), make)

    @staticmethod
    def at_hand(loader: DatasetLoader, card: Card) -> bool:
        """Tell whether `load` would succeed without any download."""
        return all(loader.local_path(*split) for split in learning_splits(card))

    @property
    def sources(self) -> list[Split | LargeSplit]:
        return [split for split in (self.split or self.test, self.selection) if split]

    @property
    def description(self) -> str:
        return self.split.name if self.split else f"{self.card.folds}-fold cross-validation"

    @property
    def skipped(self) -> list[str]:
        """Describe the bad records that were left out of a large split."""
        return [self.split.skipped] if isinstance(self.split, LargeSplit) and self.split.skipped else []

    @property
    def fingerprint(self) -> str:
        hashes = [split.hash for split in (self.test, *self.sources)]
        withheld = sorted(split.hash for split in self.withheld)
        return files.digest(hashes, withheld, self.card.folds, VERSION, leakage.VERSION)

    def folds(self, seed: int) -> list[Fold]:
        """Return folds whose test parts cover the test split once."""
        if seed not in self._folds:
            self._folds[seed] = [self._single(seed)] if self.split else self._cross_validated(seed)
        return self._folds[seed]

    def whole(self, seed: int) -> Fold:
        """Return the fold for a model that is to be used on new texts."""
        return self.folds(seed)[0] if self.split else self._within_test([], self._dropped[0], seed)

    def unseen(self) -> Sequence[Example]:
        """Return the learning split without its copies of test documents."""
        return self.sources[0].without(self._dropped[0])

    @cached_property
    def _folds(self) -> dict[int, list[Fold]]:
        return {}

    @cached_property
    def _dropped(self) -> list[frozenset[int]]:
        """The indices in each source that no fold may learn from."""
        held_out = (self.test, *self.withheld) if self.split else self.withheld
        if not held_out:
            return [frozenset()]
        return [copies.dropped for copies in find_copies(self.sources, held_out, self.cache)]

    def _single(self, seed: int) -> Fold:
        test, source = range(len(self.test.examples)), self.sources[0]
        if self.selection:
            removed = sum(map(len, self._dropped))
            return self._checked(self.unseen(), self.selection.without(self._dropped[1]), test, removed)
        # Dividing before removing copies lets datasets with one learning split share a model.
        return self._divided(divide(range(len(source.examples)), seed), self._dropped[0], test)

    def _cross_validated(self, seed: int) -> list[Fold]:
        examples, count = self.test.examples, self.card.folds
        order = shuffled(range(len(examples)), seed, "folds")
        parts = [order[number::count] for number in range(min(count, len(order)))]
        held_out = [leakage.HeldOut(examples[index].document for index in part) for part in parts]
        copies = leakage.screen(self.test.documents(), held_out).copies
        return [
            self._within_test(part, self._dropped[0].union(found), seed)
            for part, found in zip(parts, copies, strict=True)
        ]

    def _within_test(self, test: Sequence[int], dropped: frozenset[int], seed: int) -> Fold:
        others = sorted(set(range(len(self.test.examples))).difference(test))
        return self._divided(divide(others, seed, _FOLD_SELECTION), dropped, test)

    def _divided(self, parts: Sequence[Sequence[int]], dropped: frozenset[int], test: Sequence[int]) -> Fold:
        examples = self.sources[0].examples
        train, selection = (tuple(examples[at] for at in part if at not in dropped) for part in parts)
        return self._checked(train, selection, test, sum(map(len, parts)) - len(train) - len(selection))

    def _checked(
        self, train: Sequence[Example], selection: tuple[Example, ...], test: Sequence[int], removed: int
    ) -> Fold:
        if not train:
            raise InputError(
                f"{self.card.name} leaves nothing to learn from ({removed} documents were dropped for having "
                "the title or the text of a test document). Add other labelled documents."
            )
        return Fold(train, selection, tuple(sorted(test)), removed)


def large_split_owner(card: Card, large_splits: Collection[str]) -> Card | None:
    """Return the dataset whose large split is learnt from on this card, if any is."""
    learning = card.learning_split()
    if not learning:
        return None
    if learning[0].name not in large_splits:
        named = (bundled_cards()[name] for name in large_splits if name in bundled_cards())
        return next((other for other in named if other.stands_in_for == learning[0].name), None)
    learning[0].source("train")
    return learning[0] if learning[0].is_large("train") and learning[1] != "train" else None


def sharing(owner: Card | None) -> list[Card]:
    """Return the benchmarks that can learn from this dataset's large split, itself among them."""
    if owner is None:
        return []
    benchmarks = (card for card in bundled_cards().values() if card.benchmark)
    lenders = (owner, bundled_cards().get(owner.stands_in_for or ""))
    return [owner, *(card for card in benchmarks if (used := card.learning_split()) and used[0] in lenders)]


def learning_splits(card: Card, large_splits: Collection[str] = ()) -> list[tuple[Card, str]]:
    """Return every split that `Learning.load` asks for."""
    owner = large_split_owner(card, large_splits)
    tests = [(other, "test") for other in (*card.withheld(), *sharing(owner))]
    sources = [card.learning_split(), (owner, "train") if owner else card.selection_split()]
    return [*tests, *filter(None, sources)]
