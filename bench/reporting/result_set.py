"""Which stored cells a report shows: one profile, and the newest cell for each place."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from bench.core.errors import InputError
from bench.data.cards import bundled_cards
from bench.reporting.papers import paper_tables
from bench.results.dataset_records import DatasetRecord
from bench.results.legacy_scored import Scorer
from bench.results.records import CellRecord
from bench.scoring.metrics import Tally
from bench.scoring.protocols import Protocol


@dataclass(frozen=True)
class Entry:
    """One system on one row's documents, with a cell for each seed."""

    cells: Sequence[CellRecord]
    scorer: Scorer

    @property
    def scored(self) -> list[CellRecord]:
        return [cell for cell in self.cells if cell.predictions]

    def tallies(self, protocol: Protocol) -> list[Tally]:
        """Empty if there are no predictions, or no gold to score them against."""
        return [tally for cell in self.scored if (tally := self.scorer.tally(cell, protocol)).has_gold]

    def values(self, protocol: Protocol, metric: str) -> list[float]:
        return [tally.scores([metric.partition("@")[2]])[metric] for tally in self.tallies(protocol)]

    @property
    def returned(self) -> float:
        return fmean(len(predicted) for cell in self.scored for predicted in self.scorer.predicted(cell))

    @property
    def returned_absent(self) -> float:
        every = (predicted for cell in self.scored for predicted in self.scorer.predicted(cell))
        return fmean(len(predicted) - sum(predicted.values()) for predicted in every)


@dataclass(frozen=True)
class Row:
    """One set of test documents. Scores are comparable only within a row."""

    dataset: str
    title: str
    limit: int | None
    record: DatasetRecord | None
    entries: dict[str, Entry]

    @property
    def language(self) -> str:
        return next(iter(self.entries.values())).cells[0].language

    def has(self, label: str) -> bool:
        return label in self.entries and bool(self.entries[label].scored)

    @property
    def counts_in_averages(self) -> bool:
        return self.limit is None and self.record is not None and self.record.benchmark


class ResultSet:
    def __init__(self, scorer: Scorer, records: Sequence[CellRecord], profile: str) -> None:
        self.scorer = scorer
        self.profile = profile
        newest: dict[object, CellRecord] = {}
        # A cell that could not be had never hides one that was computed.
        for record in sorted(records, key=lambda record: (record.key is not None, record.requested)):
            if record.profile in (None, profile):
                newest[record.label, record.dataset, record.limit, record.seed] = record
        seeds = defaultdict(list)
        for record in sorted(newest.values(), key=lambda record: (record.key is not None, record.requested)):
            seeds[record.label, record.dataset, record.limit].append(record)
        self._places = {
            place: sorted(
                (cell for cell in cells if cell.series == cells[-1].series), key=lambda cell: cell.seed
            )
            for place, cells in seeds.items()
        }
        if not self._places:
            raise InputError(
                f"{scorer.store.folder} has no results for the {profile} profile. `bench run` makes them."
            )

    @property
    def cells(self) -> list[CellRecord]:
        order = {label: index for index, label in enumerate(self.labels)}
        every = [cell for cells in self._places.values() for cell in cells]
        return sorted(every, key=lambda c: (_dataset_order(c.dataset), c.limit or 0, order[c.label], c.seed))

    @cached_property
    def systems(self) -> dict[str, CellRecord]:
        """A cell of each column: first the papers' systems in their order, then the others by name."""
        known = list(dict.fromkeys(name for table in paper_tables().values() for name in table.columns))
        samples = [cells[0] for cells in self._places.values()]
        samples.sort(
            key=lambda cell: (known.index(cell.system) if cell.system in known else len(known), cell.label)
        )
        return {cell.label: cell for cell in samples}

    @property
    def labels(self) -> list[str]:
        return list(self.systems)

    @cached_property
    def rows(self) -> list[Row]:
        """A `--limit` run gets a row of its own, until a full run of its systems replaces it."""
        groups: dict[tuple[str, int | None], dict[str, list[CellRecord]]] = defaultdict(dict)
        for (label, dataset, limit), cells in self._places.items():
            groups[dataset, limit][label] = cells
        rows = []
        for (dataset, limit), columns in sorted(
            groups.items(), key=lambda g: (_dataset_order(g[0][0]), g[0][1] or 0)
        ):
            whole = groups.get((dataset, None), {})
            if limit is None or not all(label in whole and whole[label][0].predictions for label in columns):
                rows += self._rows(dataset, limit, columns)
        return rows

    @property
    def main_labels(self) -> list[str]:
        return [label for label, cell in self.systems.items() if "ablation" not in cell.groups]

    def titles(self, labels: Sequence[str], preferred: Mapping[str, str] = {}) -> dict[str, str]:
        """The papers' names for their systems, followed by any changed settings."""
        tables = paper_tables()
        names = {**tables["transkp"].columns, **tables["table2"].columns, **preferred}
        systems = {label: self.systems[label].system for label in labels}
        return {
            label: names.get(system, system) + label.removeprefix(system) for label, system in systems.items()
        }

    def common(self, labels: Sequence[str], rows: Sequence[Row]) -> tuple[list[str], list[Row]]:
        """The rows that all the systems have, and those systems: what can fairly be averaged.

        A system with no scores, or with changed settings and only some of the rows, is left out.
        """
        scored = [label for label in labels if any(row.has(label) for row in rows)]
        deciding = [label for label in scored if label == self.systems[label].system] or scored
        shared = [row for row in rows if deciding and all(map(row.has, deciding))]
        return [label for label in scored if shared and all(row.has(label) for row in shared)], shared

    def whole_row(self, dataset: str, label: str) -> Row | None:
        """The row in which a system has predictions for all of a dataset."""
        candidates = (row for row in self.rows if row.dataset == dataset and row.limit is None)
        return next((row for row in candidates if row.has(label)), None)

    def _rows(self, dataset: str, limit: int | None, columns: dict[str, list[CellRecord]]) -> list[Row]:
        """One row, or one for each version of the test set that the columns were run on."""
        hashes = sorted(
            {cell.data_hash or "" for cells in columns.values() for cell in cells if cell.predictions}
        )
        rows = []
        for data_hash in hashes or [""]:
            record = self.scorer.dataset(dataset, data_hash) if data_hash else None
            card = bundled_cards().get(dataset)
            title = record.title if record else card.title if card else dataset
            title += f" (data {data_hash[:6]})" * (len(hashes) > 1) + f" (first {limit})" * bool(limit)
            entries = {
                label: Entry(cells, self.scorer)
                for label, cells in columns.items()
                if cells[0].data_hash == data_hash or not any(cell.predictions for cell in cells)
            }
            rows.append(Row(dataset, title, limit, record, entries))
        return rows


def signature(protocol: Protocol, rows: Sequence[Row]) -> str:
    return protocol.signature(*(row.language for row in rows))


def latest_profile(records: Sequence[CellRecord]) -> str | None:
    sized = [record for record in records if record.profile]
    return (
        max(sized, key=lambda record: (bool(record.predictions), record.requested)).profile if sized else None
    )


def _dataset_order(name: str) -> tuple[int, str]:
    cards = bundled_cards()
    return cards[name].order if name in cards else max(card.order for card in cards.values()) + 1, name
