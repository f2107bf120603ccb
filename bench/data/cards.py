"""Dataset cards: what a benchmark consists of and where it comes from (docs/cards.md)."""

from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from bench.core.errors import InputError, explain, unknown
from bench.data import discovery
from bench.data.reading import Reading, Year, make_reading
from bench.io import files
from bench.io.tomlfiles import read_toml

_HERE = Path(__file__).parent
BUNDLED = _HERE / "bundled" if (_HERE / "bundled").is_dir() else _HERE.parents[1] / "datasets"
_DERIVED = ("origin", "validates", "lender")

SplitName = Literal["train", "valid", "test"]


class Companion(BaseModel):
    """A second file that is downloaded beside a split's own, as `test_trg.txt` is beside `test_src.txt`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    url: str
    sha256: str | None = None


class Source(BaseModel):
    """Where one split comes from: a `url`, a `path` relative to the card, or else the data folder."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    documents: int | None = None
    url: str | None = None
    path: Path | None = None
    format: str | None = Field(default=None, pattern=r"^\.?\w+(\.\w+)?$")
    """The file's suffix, such as `csv` or `tar.gz`, where the URL does not end in it."""
    members: tuple[str, ...] | str = ()
    """Patterns for the members of an archive or folder that make up this split."""
    years: tuple[Year, Year] | None = None
    """The first and the last year of the records that make up this split."""
    bytes: int | None = None
    """The size of the download, which may be approximate. It is shown and never checked."""
    git_blob: str | None = None
    sha256: str | None = None
    members_sha256: str | None = None
    """The checksum of the chosen members, for an archive that its host may pack anew."""
    commit: str | None = None
    """How the Hub's commit has to begin, where the URL names a branch."""
    keywords: Companion | None = None
    """The file of keywords, where `url` has only the texts."""


class Card(Reading):
    """A dataset: its splits, how to read them, and what supervised systems learn from."""

    name: str = Field(pattern=r"^[^/\\]+$")
    title: str = ""
    domain: str = ""
    order: int = 1000
    """Its place in tables."""
    description: str = ""
    words: int | None = None
    """About how many words a document has, for a run's estimate, where the download's size does not say."""
    credit: str = ""
    caveat: str = ""
    """Printed under every table that shows the dataset."""
    training_caveat: str = ""
    """Printed under every table that shows a system which learnt from its large train split."""
    benchmark: bool = True
    """Whether `all` and its domain's group include it."""
    in_papers: bool = False
    """Whether it is one of the two papers' datasets, which are the group `papers`."""
    group: str = ""
    """A group that selects it. Such a dataset changes nothing for the others of its domain."""
    edition_of: str | None = None
    """A bundled dataset with the same test documents in another form, which are withheld too."""
    stands_in_for: str | None = None
    """A dataset whose large train split this one's replaces, but only for the systems that name this one."""
    learns_from: str | None = None
    """`SPLIT` or `DATASET/SPLIT`. Without it, supervised systems are cross-validated."""
    selects_on: SplitName | None = None
    """A split for model selection. Without it, a fifth of the learning split is held out."""
    folds: int = Field(default=10, ge=2)
    splits: dict[SplitName, Source]

    origin: str = ""
    """Where a user's dataset came from, in a form that holds no absolute path. Bundled ones have none."""
    validates: "Card | None" = None
    """The dataset whose validation data this card tests on, if it came from `validation`."""
    lender: "Card | None" = None
    """The dataset that systems learn from in place of this one, if it came from `trained_on`."""

    @model_validator(mode="after")
    def _names_its_own_splits(self) -> "Card":
        own = self.learns_from if "/" not in (self.learns_from or "") else None
        if "test" in (own, self.selects_on):
            raise ValueError("the test split cannot be learnt from")
        if self.selects_on and self.learns_from in (None, self.selects_on):
            raise ValueError("selects_on needs another split in learns_from")
        for split in ("test", own, self.selects_on):
            if split and split not in self.splits:
                raise ValueError(f"there is no [splits.{split}]")
        return self

    @property
    def key(self) -> str:
        """A dictionary key that only equal cards share. It holds local paths, so it is never stored."""
        return repr(self)

    @property
    def teacher(self) -> "Card":
        """The card whose splits and domain supervised systems learn from."""
        return self.lender or self.validates or self

    def source(self, split: str) -> Source:
        for name, source in self.splits.items():
            if name == split:
                return source
        raise unknown(f"split of {self.name}", split, self.splits)

    def is_converted(self, split: str) -> bool:
        """Tell whether the data folder keeps this split as JSON Lines made from another kind of file."""
        return not self.origin and self.source(split).format is not None

    def reading(self, split: str) -> Reading:
        """Return the options with which one split's file is read."""
        if self.is_converted(split):
            return Reading(language=self.language, stemmed=self.stemmed)
        return self.source_reading(split)

    def source_reading(self, split: str) -> Reading:
        """Return the options with which one split is read as its source has it."""
        source = self.source(split)
        options = {name: getattr(self, name) for name in Reading.model_fields}
        return Reading(
            **options | {name: own for name in ("members", "years") if (own := getattr(source, name))}
        )

    def is_large(self, split: str) -> bool:
        """Tell whether this is a `train` split that only the systems that ask for one learn from."""
        return (
            split == "train" and "train" in self.splits and split not in (self.learns_from, self.selects_on)
        )

    def learning_split(self) -> "tuple[Card, str] | None":
        """Return the split that supervised systems learn from and its owner, or None for cross-validation."""
        teacher = self.teacher
        if teacher.learns_from is None:
            return (teacher, "test") if self.lender else None
        owner, _, split = teacher.learns_from.rpartition("/")
        card = find_card(owner) if owner else teacher
        card.source(split)
        return card, split

    def selection_split(self) -> "tuple[Card, str] | None":
        """Return the split that selects models, or None if a part of the learning split does."""
        teacher = self.teacher
        return (teacher, teacher.selects_on) if teacher.selects_on and teacher != self.validates else None

    def withheld(self) -> "list[Card]":
        """Return this card, and the others whose test documents its training must not see either."""
        cards = [self, *(self.validates.withheld() if self.validates else ())]
        if self.edition_of:
            cards.append(find_card(self.edition_of))
        if self.lender and self.lender.learns_from:
            cards += self.lender.withheld()
        return cards

    def used_splits(self) -> "list[tuple[Card, str]]":
        """Return its own splits, and the one that it borrows to learn from."""
        own: list[tuple[Card, str]] = [(self, split) for split in self.splits]
        learning = self.learning_split()
        return own if learning is None or learning in own else [*own, learning]

    def validation_split(self) -> "tuple[Card, str]":
        """Return the split that validation data is taken from, and its owner."""
        if found := self.selection_split() or self.learning_split():
            return found
        raise InputError(
            f"{self.name} has no validation data: it is cross-validated, so all of its documents are test "
            "documents. Choose settings on a similar dataset that has some, or add a valid split."
        )

    def validation(self) -> "Card":
        """Return the card that tests on this dataset's validation data, which nothing then learns from."""
        if self.validates:
            return self
        own = self.model_copy(update={"lender": None})
        owner, split = own.validation_split()
        name = f"{self.name}/valid"
        part = "" if self.selects_on else "a fixed fifth of "
        changes = {
            "name": name,
            "title": self.title and f"{self.title} (validation)",
            "caveat": f"{self.caveat} {name} is validation data: {part}{owner.name}/{split}.".strip(),
            "benchmark": False,
            "splits": {"test": Source()},
            "validates": own,
        }
        return self.model_copy(update=changes)

    def trained_on(self, other: "Card") -> "Card":
        """Return the card that tests on this dataset, but learns as `other` does."""
        lender, own = other.teacher, self.validates or self
        if lender.language != self.language:
            raise InputError(
                f"{self.name} is in {self.language.capitalize()}, so it cannot be tested after training on "
                f"{lender.name}, which is in {lender.language.capitalize()}."
            )
        itself = (lender.name, lender.origin) == (own.name, own.origin)
        return self.model_copy(update={"lender": None if itself else lender})


def read_card(path: Path) -> Card:
    """Read a card, with the paths in it taken as relative to its folder."""
    content, folder = read_toml(path), path.absolute().parent
    for name in content.keys() & _DERIVED:
        raise InputError(f"{path} is not a valid dataset card: {name} cannot be set in a card.")
    try:
        card = Card.model_validate({"name": path.stem, **content})
    except ValidationError as error:
        raise InputError(f"{path} is not a valid dataset card: {explain(error)}.") from None
    splits = {
        name: source.model_copy(update={"path": source.path and folder / source.path.expanduser()})
        for name, source in card.splits.items()
    }
    learns_from, owner = card.learns_from, (card.learns_from or "").rpartition("/")[0]
    if learns_from and owner and not (BUNDLED / f"{owner}.toml").is_file() and (folder / owner).exists():
        learns_from = (folder / learns_from).as_posix()
    return card.model_copy(update={"splits": splits, "learns_from": learns_from})


@cache
def bundled_cards() -> dict[str, Card]:
    cards = sorted(map(read_card, BUNDLED.glob("*.toml")), key=lambda card: card.order)
    return {card.name: card for card in cards}


def groups() -> dict[str, list[Card]]:
    """Return the cards of each group: `all`, `papers`, the domains, and the groups that cards name."""
    found: dict[str, list[Card]] = {}
    for card in bundled_cards().values():
        general = ("all", "papers" if card.in_papers else "", card.domain) if card.benchmark else ()
        for name in filter(None, (*general, card.group)):
            found.setdefault(name, []).append(card)
    return found


def find_card(dataset: str | Path | Card, **reading: Any) -> Card:
    """Return the card of a bundled dataset, or of a path: a card, a file of documents, or a folder.

    Either can be followed by `/valid`. `reading` overrides how a path's files are read, with the fields of
    `Reading`.
    """
    if isinstance(dataset, Card):
        return dataset
    if isinstance(dataset, str) and (name := dataset.removesuffix("/valid")) in bundled_cards():
        if reading:
            raise InputError(f"{', '.join(reading)} can describe a dataset of your own, but not {dataset}.")
        return bundled_cards()[name] if name == dataset else bundled_cards()[name].validation()
    path = Path(dataset).expanduser()
    if path.exists():
        return _own_card(path, reading)
    if path.name == "valid" and len(path.parts) > 1:
        return find_card(path.parent, **reading).validation()
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"There is no file or folder {path}.")
    raise unknown("dataset", str(dataset), [*bundled_cards(), *groups()])


def _own_card(path: Path, reading: dict[str, Any]) -> Card:
    resolved, given = path.resolve(), make_reading(reading)
    card = read_card(path) if path.suffix.lower() == ".toml" else _implied_card(resolved, given)
    card = card.model_copy(update=given.model_dump(include=set(reading)))
    if card == bundled_cards().get(card.name):
        return card
    chosen = card.model_dump(include={"sheet", "columns", "members", "years"}, exclude_defaults=True)
    origin = f"{'/'.join(resolved.parts[1:][-2:])}#{files.digest(str(resolved), chosen)[:6]}"
    # A user's folder called "inspec" must not take the benchmark's place in a table.
    renamed = {"name": f"{card.name}-local", "title": ""} if card.name in bundled_cards() else {}
    return card.model_copy(update={"origin": origin, **renamed})


def _implied_card(path: Path, reading: Reading) -> Card:
    splits = discovery.find_parts(path, reading.members)
    learning = [name for name in splits if name != "test"]
    return Card.model_validate(
        {
            "name": discovery.dataset_name(path).replace("\\", "-") or "data",
            "splits": {name: {"path": part.path, "members": part.members} for name, part in splits.items()},
            "learns_from": learning[0] if learning else None,
            "selects_on": "valid" if len(learning) == 2 else None,
        }
    )
