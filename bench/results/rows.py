"""The rows of a result set: sets of test documents, each with the systems that were run on them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bench.data.cards import bundled_cards
from bench.results.current import Place
from bench.results.dataset_records import DatasetRecord
from bench.results.records import CellRecord
from bench.results.scored import Scorer
from bench.scoring.matches import Matches

_VALIDATION = "/valid"


@dataclass(frozen=True)
class Cell:
    """A stored cell, with the scorer of the folder that it lies in."""

    record: CellRecord
    scorer: Scorer

    @property
    def matches(self) -> Matches:
        return self.scorer.matches(self.record)


@dataclass(frozen=True, eq=False)
class Row:
    """One set of documents. Scores are comparable only within a row."""

    dataset: str
    """The name that its cells record, such as `inspec` or `inspec/valid`."""
    limit: int | None
    record: DatasetRecord | None
    """It is None if no system has predictions here."""
    cells: dict[str, list[Cell]]
    """Each system's cells by its label, one for each seed."""
    title: str = ""
    """For show. No other row of its result set has the same."""
    variant: str = ""
    """What tells it from other datasets of its name, if there are any: its origin or its content's hash."""

    @property
    def split(self) -> str:
        return "valid" if self.dataset.endswith(_VALIDATION) else "test"

    @property
    def name(self) -> str:
        """A name that, together with its split, no other row has."""
        return qualified(self.dataset.removesuffix(_VALIDATION), self.variant, self._part)

    @property
    def name_with_split(self) -> str:
        """A name that no other row has."""
        return self.name + (_VALIDATION if self.split == "valid" else "")

    @property
    def origins(self) -> list[str]:
        return sorted({cell.record.origin for cells in self.cells.values() for cell in cells})

    @property
    def is_whole_test(self) -> bool:
        return self.limit is None and self.split == "test"

    @property
    def stands_apart(self) -> bool:
        """Whether it is of a bundled dataset that only a group of its own selects."""
        card = bundled_cards().get(self.dataset)
        return bool(card and card.group and not card.benchmark)

    @property
    def is_bundled_benchmark(self) -> bool:
        card = bundled_cards().get(self.dataset)
        return bool(card and card.benchmark)

    @property
    def counts_in_averages(self) -> bool:
        """Whether an average covers it unasked. Few systems are run on the benchmarks that no paper used."""
        if self.is_bundled_benchmark and not bundled_cards()[self.dataset].in_papers:
            return False
        return self.is_whole_test and self.record is not None and self.record.benchmark

    @property
    def _part(self) -> str:
        return f"first {self.limit}" if self.limit else ""

    def titled(self, title: str, name: str = "") -> str:
        """Add to a title what tells this row from others of its dataset."""
        return qualified(title, name, self.variant, self._part)

    def scored(self, label: str) -> list[Cell]:
        """Give a system's cells that have predictions."""
        return [cell for cell in self.cells.get(label, ()) if cell.record.predictions]

    def has(self, label: str) -> bool:
        return bool(self.scored(label))


def qualified(name: str, *qualifiers: str) -> str:
    return " ".join([name, *(f"({qualifier})" for qualifier in qualifiers if qualifier)])


def origin_path(origin: str) -> str:
    """Give the readable part of an origin, which is the end of a path, "#", and a hash of the whole path."""
    return origin.rpartition("#")[0]


def make_rows(places: Mapping[Place, list[Cell]]) -> list[Row]:
    """Group places by their documents, in the order of the bundled cards and then of names."""
    groups: dict[tuple[str, str, int | None], dict[str, list[Cell]]] = defaultdict(dict)
    for place, cells in places.items():
        groups[place.dataset, place.data_hash, place.limit][place.label] = cells
    origins: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for place, cells in places.items():
        origins[place.dataset][place.data_hash].update(cell.record.origin for cell in cells)
    rows = []
    for (dataset, data_hash, limit), columns in groups.items():
        scored = next((c for cells in columns.values() for c in cells if c.record.predictions), None)
        record = scored.scorer.dataset(dataset, data_hash) if scored else None
        variant = _variant(data_hash, origins[dataset])
        rows.append(Row(dataset, limit, record, columns, _title(dataset, record), variant))
    return _with_distinct_titles(sorted(rows, key=_order))


def _variant(data_hash: str, origins: Mapping[str, set[str]]) -> str:
    if len(origins) == 1:
        return ""
    paths = {content: origin_path(max(own)) for content, own in origins.items()}
    path = paths[data_hash]
    return path if path and list(paths.values()).count(path) == 1 else f"data {data_hash[:6] or 'not read'}"


def _title(dataset: str, record: DatasetRecord | None) -> str:
    if record is None:
        card = bundled_cards().get(dataset)
        return card.title if card else dataset
    titles = dict.fromkeys(record.titles.values() or [record.title])
    return " / ".join(title for title in titles if title != dataset) or dataset


def _with_distinct_titles(rows: Sequence[Row]) -> list[Row]:
    sharing = Counter(title for title, _ in {(row.title, row.dataset) for row in rows})
    titled = []
    for row in rows:
        name = row.dataset if sharing[row.title] > 1 and row.title != row.dataset else ""
        titled.append(replace(row, title=row.titled(row.title, name)))
    return titled


def _order(row: Row) -> tuple[float, str, str, int]:
    card = bundled_cards().get(row.dataset.removesuffix(_VALIDATION))
    return card.order if card else float("inf"), row.dataset, row.variant, row.limit or 0
