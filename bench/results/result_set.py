"""The cells of one profile from one or more results folders, arranged as systems by datasets."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median_low

from bench.core import devices, registry
from bench.core.errors import InputError, unknown
from bench.data import cards
from bench.results.current import current_cells, latest_profile
from bench.results.records import CellRecord
from bench.results.rows import Cell, Row, make_rows
from bench.results.scored import Scorer
from bench.scoring.evaluation import signature
from bench.scoring.metric import Metric
from bench.scoring.protocols import Protocol


class ResultSet:
    def __init__(self, scorers: Sequence[Scorer], profile: str | None, order: Sequence[str] = ()) -> None:
        """Read the folders. The profile defaults to the newest cell's. Systems in `order` come first."""
        stored = [Cell(record, scorer) for scorer in scorers for record in scorer.store.cells()]
        if empty := [s.store.folder for s in scorers if not any(cell.scorer is s for cell in stored)]:
            raise InputError(f"{empty[0]} has no results. `bench run` makes them.")
        self.profile = devices.resolve_profile(profile or latest_profile(c.record for c in stored), None)
        self._profiles = {cell.record.label: cell.record.profile for cell in stored}
        cells = {id(cell.record): cell for cell in stored if cell.record.profile in (None, self.profile)}
        if not cells:
            folders = ", ".join(str(scorer.store.folder) for scorer in scorers)
            raise InputError(
                f"{folders} has no results for the {self.profile} profile. `bench run` makes them."
            )
        places = current_cells(cell.record for cell in cells.values())
        self.rows = make_rows({place: [cells[id(r)] for r in records] for place, records in places.items()})
        samples = {place.label: records[0] for place, records in places.items() if not records[0].predictions}
        samples |= {place.label: records[0] for place, records in places.items() if records[0].predictions}
        rank = {name: index for index, name in enumerate(order)}
        self.labels = sorted(samples, key=lambda label: (rank.get(samples[label].system, len(rank)), label))
        self.systems = {label: samples[label] for label in self.labels}
        """One cell of each system, by its label."""

    def groups(self, label: str) -> set[str]:
        """Give the groups that a system declared, and those that follow from its cells."""
        cell = self.systems[label]
        kinds = {"rankers": cell.k is not None, "generators": cell.generates, "imported": cell.imported}
        return {"all", *cell.groups, *(kind for kind, applies in kinds.items() if applies)}

    def find_labels(self, name: str, *, variants: bool = False) -> list[str]:
        """Resolve a label or a group. With `variants`, a system also stands for its other labels."""
        if variants and (found := [label for label, cell in self.systems.items() if cell.system == name]):
            return found
        if name not in self.systems and ".py:" in name:
            name = name.rpartition(".py:")[2]
        return [name] if name in self.systems else [s for s in self.labels if name in self.groups(s)]

    def unknown_system(self, name: str) -> InputError:
        if profile := self._profiles.get(name):
            return InputError(f"{name} has results for the {profile} profile, but not for {self.profile}.")
        return unknown(f"system in the {self.profile} results", name, self.labels)

    def find_rows(self, name: str) -> list[Row]:
        """Resolve a dataset's name, a row's name or title, a group, or the path that a run was given."""
        if found := [row for row in self.rows if row.dataset == name]:
            return found
        if name in cards.groups():
            members = {card.name for card in cards.groups()[name]}
            # As for systems, `all` covers whatever was run, which includes a user's own datasets.
            return [r for r in self.rows if r.dataset in members or (name == "all" and not r.stands_apart)]
        if found := [
            row for row in self.rows if (row.name, row.split) == (name, "test") or row.title == name
        ]:
            return found
        if not Path(name.removesuffix("/valid")).expanduser().exists():
            return []
        card = cards.find_card(name)
        named = [row for row in self.rows if row.dataset == card.name]
        return [row for row in named if card.origin in row.origins] or [
            row for row in named if row.record and card.origin in row.record.titles
        ]

    def unknown_dataset(self, name: str) -> InputError:
        return unknown("dataset in the results", name, dict.fromkeys(row.dataset for row in self.rows))

    def shared_rows(self, labels: Sequence[str], rows: Sequence[Row]) -> list[Row]:
        """Choose the rows that systems can fairly be averaged over: those that all the deciding ones have.

        The built-in systems with their default settings decide, so that adding any other changes nobody's
        average. Without such systems, those with default settings decide, or else all. One that was tried
        on fewer of the rows than most of them were does not decide.
        """
        scored = [label for label in labels if any(row.has(label) for row in rows)]
        plain = [label for label in scored if label == self.systems[label].system]
        deciding = [label for label in plain if _is_built_in(self.systems[label])] or plain or scored
        tried = {label: sum(label in row.cells for row in rows) for label in deciding}
        deciding = [label for label in deciding if tried[label] >= median_low(tried.values())]
        return [row for row in rows if deciding and all(map(row.has, deciding))]


def sign(protocol: Protocol, metrics: Iterable[Metric], rows: Iterable[Row], labels: Iterable[str]) -> str:
    """Make the signature of some systems' scores on some rows."""
    shown = set(labels)
    cells = [cell for row in rows for label in shown for cell in row.cells.get(label, ())]
    versions = {version for cell in cells for version in cell.scorer.matching_versions(cell.record)}
    return signature(protocol, metrics, {cell.record.language for cell in cells}, versions)


def _is_built_in(cell: CellRecord) -> bool:
    entry = registry.registered().get(cell.system)
    return bool(entry and entry.value.startswith("bench.") and cell.groups)
