"""Writing everything that a results folder has the inputs for."""

from pathlib import Path

from bench.reporting import score_tables
from bench.reporting.board import Board
from bench.reporting.dataset_table import table1
from bench.reporting.diagnostics_table import diagnostics
from bench.reporting.formats import write_table
from bench.reporting.published_table import published
from bench.scoring.protocols import Protocol


def write_report(board: Board, protocol: Protocol, folder: Path) -> None:
    tables = {
        "table1": table1(board),
        "table2": score_tables.table2(board, protocol),
        "table3": score_tables.table3(board, protocol),
        "transkp": score_tables.transkp(board),
        "published": published(board),
        "diagnostics": diagnostics(board),
    }
    for name, table in tables.items():
        if table:
            write_table(table, folder, name)
        else:
            # What an earlier report left here would pass for part of this one.
            for suffix in (".md", ".tex", ".csv"):
                (folder / name).with_suffix(suffix).unlink(missing_ok=True)
