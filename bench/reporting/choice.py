"""Which systems and datasets of a result set a table's specification stands for, and what to call them."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from bench.reporting.specification import TableSpec
from bench.results.result_set import ResultSet
from bench.results.rows import Row


@dataclass(frozen=True)
class Choice:
    labels: list[str]
    """They include any system that was named and has only published scores."""
    rows: list[Row]
    averaged: list[Row]
    """The rows that the average covers. It is empty if there is to be no average."""


def choose(result_set: ResultSet, spec: TableSpec, published: Collection[str] = ()) -> Choice:
    """Resolve the names in a specification. Systems in `published` need no results."""
    labels = _labels(result_set, spec, published)
    rows = _rows(result_set, spec)
    if not spec.datasets or spec.skip_missing:
        rows = [row for row in rows if not row.cells.keys().isdisjoint(labels)]
    if not spec.datasets and spec.rows == "systems":
        rows = [row for row in rows if any(map(row.has, labels))]
    named = [name for name in spec.systems if name in published or not spec.skip_missing]
    labels = [s for s in labels if s in named or any(s in row.cells for row in rows)]
    averaged = _averaged(result_set, spec, labels, rows) if spec.average else []
    return Choice(labels, rows, averaged if len(averaged) > 1 else [])


def titles(labels: Sequence[str], names: Mapping[str, str]) -> dict[str, str]:
    """Give each label the name to show, with any settings after it. No two labels get the same."""

    def title(label: str) -> str:
        system = re.split(r"\[| \(", label)[0]
        return names.get(label) or names.get(system, system) + label.removeprefix(system)

    uses = Counter(map(title, labels))
    return {label: title(label) if uses[title(label)] == 1 else label for label in labels}


def _labels(result_set: ResultSet, spec: TableSpec, published: Collection[str]) -> list[str]:
    labels = []
    for name in spec.systems or ["all"]:
        found = result_set.find_labels(name, variants=spec.variants)
        if not (found or name in published or spec.skip_missing):
            raise result_set.unknown_system(name)
        labels += found or ([name] if name in published else [])
    unwanted = {label for name in spec.without_systems for label in result_set.find_labels(name)}
    return [label for label in dict.fromkeys(labels) if label not in unwanted]


def _rows(result_set: ResultSet, spec: TableSpec) -> list[Row]:
    rows = [] if spec.datasets else list(result_set.rows)
    for name in spec.datasets:
        found = result_set.find_rows(name)
        if not (found or spec.skip_missing):
            raise result_set.unknown_dataset(name)
        rows += found
    unwanted = {row for name in spec.without_datasets for row in result_set.find_rows(name)}
    if spec.benchmarks and not spec.datasets:
        within = result_set.find_rows(spec.benchmarks)
        unwanted |= {row for row in rows if row.is_bundled_benchmark and row not in within}
    rows = [row for row in dict.fromkeys(rows) if row not in unwanted]
    required = result_set.find_labels(spec.requires) if spec.requires and not spec.datasets else []
    return [row for row in rows if any(map(row.has, required))] or rows


def _averaged(
    result_set: ResultSet, spec: TableSpec, labels: Sequence[str], rows: Sequence[Row]
) -> list[Row]:
    """Average the datasets that were named if any system has them all, and otherwise the shared ones."""
    whole = [row for row in rows if row.limit is None and any(map(row.has, labels))]
    if not spec.datasets or "all" in spec.datasets:
        return result_set.shared_rows(labels, [row for row in whole if row.counts_in_averages])
    whole = [row for row in whole if row.split == "test"] or whole
    if not spec.skip_missing and any(all(row.has(label) for row in whole) for label in labels):
        return whole
    return result_set.shared_rows(labels, whole)
