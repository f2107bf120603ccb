"""Finding the cells that a paper's figure of one dataset shows."""

from typing import Any

from bench.results.result_set import ResultSet
from bench.results.rows import Row


def rows_preferring(result_set: ResultSet, dataset: str) -> list[Row]:
    """Order the rows so that the paper's own dataset comes first, and whole test sets before others."""
    return sorted(result_set.rows, key=lambda row: (row.dataset != dataset, not row.is_whole_test))


def diagnostic(row: Row, label: str, name: str) -> list[Any]:
    """Read one diagnostic of the first seed's cell, for each fold. Only the neural systems' form is known."""
    cells = [cell for cell in row.scored(label)[:1] if "neural" in cell.record.groups]
    return [fold[name] for c in cells for fold in c.scorer.store.diagnostics(c.record) if fold.get(name)]
