"""What a system is given to learn from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from bench.core.documents import Document, Example
from bench.io.cache import Cache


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
    """Given to systems that declare a `domain_use`, unless they ask for labels and the domain has no more."""

    @property
    def labelled(self) -> list[Example]:
        """Both parts, for a system that has nothing to choose."""
        return [*self.train, *self.selection]
