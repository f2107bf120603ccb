"""Dataset cards: what a benchmark consists of and where it comes from (docs/datasets.md)."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from bench.core.errors import InputError, explain, unknown
from bench.data import discovery
from bench.data.reading import Reading, make_reading

_HERE = Path(__file__).parent
BUNDLED = _HERE / "bundled" if (_HERE / "bundled").is_dir() else _HERE.parents[1] / "datasets"
SUFFIXES = (".jsonl", ".jsonl.gz", ".jsonl.xz", ".jsonl.bz2", ".json")

SplitName = Literal["train", "valid", "test"]


class Source(BaseModel):
    """Where one split comes from: a `url`, or a `path` relative to the card."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    documents: int | None = None
    url: str | None = None
    path: Path | None = None
    git_blob: str | None = None
    sha256: str | None = None
    commit: str | None = None
    """How the Hub's commit has to begin, where the URL names a branch."""


class Card(Reading):
    name: str = Field(pattern=r"^[^/\\]+$")
    title: str = ""
    origin: str = ""
    """Where a user's dataset came from, in a form that holds no absolute path. Bundled ones have none."""
    domain: str = ""
    order: int = 1000
    """Its place in tables."""
    description: str = ""
    credit: str = ""
    caveat: str = ""
    """Printed under every table that shows the dataset."""
    benchmark: bool = True
    """Whether groups such as `all` include it."""
    learns_from: str | None = None
    """`SPLIT` or `DATASET/SPLIT`. Without it, supervised systems are cross-validated."""
    selects_on: SplitName | None = None
    """A split for model selection. Without it, a fifth of the learning split is held out."""
    folds: int = Field(default=10, ge=2)
    splits: dict[SplitName, Source]

    @model_validator(mode="after")
    def _names_its_own_splits(self) -> "Card":
        own = self.learns_from if "/" not in (self.learns_from or "") else None
        if "test" in (own, self.selects_on):
            raise ValueError("the test split cannot be learnt from")
        for split in ("test", own, self.selects_on):
            if split and split not in self.splits:
                raise ValueError(f"there is no [splits.{split}]")
        return self

    def learning_split(self) -> "tuple[Card, str] | None":
        if self.learns_from is None:
            return None
        owner, _, split = self.learns_from.rpartition("/")
        card = find_card(owner) if owner else self
        if split not in card.splits:
            raise unknown(f"split of {card.name}", split, card.splits)
        return card, split

    def used_splits(self) -> "list[tuple[Card, str]]":
        """Its own splits, and the one that it borrows to learn from."""
        own: list[tuple[Card, str]] = [(self, split) for split in self.splits]
        learning = self.learning_split()
        return own if learning is None or learning in own else [*own, learning]


def read_card(path: Path) -> Card:
    try:
        card = Card.model_validate({"name": path.stem, **tomllib.loads(path.read_text("utf-8-sig"))})
    except ValidationError as error:
        raise InputError(f"{path} is not a valid dataset card: {explain(error)}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    splits = {
        name: source.model_copy(update={"path": source.path and path.absolute().parent / source.path})
        for name, source in card.splits.items()
    }
    return card.model_copy(update={"splits": splits})


@cache
def bundled_cards() -> dict[str, Card]:
    cards = sorted(map(read_card, BUNDLED.glob("*.toml")), key=lambda card: card.order)
    return {card.name: card for card in cards}


def groups() -> dict[str, list[Card]]:
    benchmarks = [card for card in bundled_cards().values() if card.benchmark]
    domains = dict.fromkeys(card.domain for card in benchmarks)
    return {"all": benchmarks} | {name: [c for c in benchmarks if c.domain == name] for name in domains}


def find_card(dataset: str | Path | Card, **reading: Any) -> Card:
    """The card of a bundled dataset, or of a path: a card, a file of documents, or a folder.

    `reading` overrides how a path's files are read, with the fields of `Reading`.
    """
    if isinstance(dataset, Card):
        return dataset
    if dataset in bundled_cards():
        if reading:
            raise InputError(f"{', '.join(reading)} can describe a dataset of your own, but not {dataset}.")
        return bundled_cards()[str(dataset)]
    path = Path(dataset).expanduser()
    if not path.exists():
        if path.suffix or len(path.parts) > 1:
            raise InputError(f"There is no file or folder {path}.")
        raise unknown("dataset", str(dataset), [*bundled_cards(), *groups()])
    card = read_card(path) if path.suffix == ".toml" else _implied_card(path.resolve())
    card = card.model_copy(update=make_reading(reading).model_dump(include=set(reading)))
    if card.name in bundled_cards() and card != bundled_cards()[card.name]:
        # A user's folder called "inspec" must not take the benchmark's place in a table.
        return card.model_copy(update={"name": f"{card.name}-local", "title": ""})
    return card


def find_split_file(folder: Path, split: str) -> Path | None:
    found = [path for suffix in SUFFIXES if (path := folder / f"{split}{suffix}").is_file()]
    if len(found) > 1:
        raise InputError(f"{folder} has both {found[0].name} and {found[1].name}. Remove one of them.")
    return found[0] if found else None


def _implied_card(path: Path) -> Card:
    splits = discovery.find_splits(path)
    learning = [name for name in splits if name != "test"]
    return Card.model_validate(
        {
            "name": discovery.dataset_name(path).replace("\\", "-") or "data",
            "splits": {name: {"path": part} for name, part in splits.items()},
            "learns_from": learning[0] if learning else None,
            "selects_on": "valid" if len(learning) == 2 else None,
        }
    )
