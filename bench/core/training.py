"""What a system is given to learn from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from bench.core.documents import Document, Example
from bench.io.cache import Cache

DomainUse = Literal["text", "labels", "only"]
"""The short form of `LearnsFrom` that `System.domain_use` takes and that results record."""


@dataclass(frozen=True)
class LearnsFrom:
    """What a system's `fit` is to be given."""

    dataset: bool = True
    """Whether it learns from the dataset's own documents. If not, one model serves the whole domain."""
    domain: Literal["text", "labels"] | None = None
    """What it takes from `training.domain`: all the text, for pretraining, or the labelled splits."""
    large_domain: bool | str = False
    """Whether `training.domain` includes the domain's large train split, which is a long download. A
    dataset's name asks for that one's train split instead, in the domain that it belongs to."""
    large_splits: tuple[str, ...] = ()
    """The datasets whose large train split it learns from, in place of their usual learning split. One
    that stands in for another, as `acm` does for `kp20k`, also serves that other if it is not named."""
    afterwards: tuple[str, ...] = ()
    """The datasets whose learning split is passed to `System.attach`, once the predictions are made."""

    @property
    def domain_use(self) -> DomainUse | None:
        return self.domain if self.dataset else "only"


class Division(NamedTuple):
    train: Callable[[], Iterator[Example]]
    """Each call reads them anew, as they may be too many to hold."""
    selection: Sequence[Example]
    """In an order that mixes the splits."""


class DomainText(Protocol):
    """A domain's training material, read lazily, with every test document of the domain removed."""

    @property
    def fingerprint(self) -> str:
        """Covers the sources and the test sets that were removed. Key shared work on it."""

    def documents(self) -> Iterator[Document]:
        """All the text, labelled or not."""

    def divided(self, seed: int, most: int | None = None) -> Division:
        """The labelled part, with at most `most` of it held out for selection.

        Each learning split is divided as its own dataset divides it, so with no `most`, what trains here
        never selects there. A large train split, if there is one, is all that trains.
        """


@dataclass(frozen=True)
class Training:
    """The one argument of `System.fit`. No test document is anywhere in it."""

    train: Sequence[Example]
    selection: Sequence[Example]
    """Held out for choosing epochs and thresholds."""
    seed: int
    device: str
    cache: Cache
    """For work that several datasets, folds or systems share."""
    scratch: Path
    """A folder that a killed `fit` finds again as it left it."""
    domain: DomainText | None = None
    """Given to systems that learn from a domain, unless they ask for labels and the domain has no more."""

    @property
    def labelled(self) -> list[Example]:
        """Both parts, for a system that has nothing to choose."""
        return [*self.train, *self.selection]
