"""Writing everything that a results folder has the inputs for."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from bench.core import progress
from bench.core.documents import Example
from bench.reporting import pages, score_tables
from bench.reporting.dataset_table import table1
from bench.reporting.diagnostics_table import diagnostics
from bench.reporting.explorer import explorer_data
from bench.reporting.figures import write_figures
from bench.reporting.formats import FORMATS, write_table
from bench.reporting.published_table import published
from bench.reporting.result_set import ResultSet, signature
from bench.reporting.table import Table
from bench.scoring.protocols import PROTOCOLS, Protocol

log = logging.getLogger("bench")
Texts = Callable[[str, str], Sequence[Example] | None]
"""A dataset's test documents, by its name and hash, if they are at hand."""


def write_report(
    result_set: ResultSet, protocol: Protocol, folder: Path, pair: tuple[str, str] | None, texts: Texts
) -> None:
    """Whatever an earlier report left under one of these names is removed: it would pass for this one's."""
    with progress.activity("writing the reports", 3) as advance:
        by_protocol = {
            name: _scores(result_set, replace(rules, gold=protocol.gold)) for name, rules in PROTOCOLS.items()
        }
        fixed = {
            "transkp": score_tables.transkp(result_set),
            "published": published(result_set),
            "diagnostics": diagnostics(result_set),
            "table1": table1(result_set),
        }
        for name, table in (by_protocol[protocol.name] | fixed).items():
            for suffix in FORMATS if table is None else ():
                (folder / name).with_suffix(suffix).unlink(missing_ok=True)
            if table:
                write_table(table, folder, name)
        advance(1)

        figures = write_figures(result_set, protocol, pair, folder / "figures")
        if missing := [figure.name for figure in figures if figure.png is None]:
            log.info(
                "Figures left out: %s. %s says what to run.", ", ".join(missing), folder / "figures/README.md"
            )
        shown = {name: _present(tables) for name, tables in by_protocol.items()}
        pages.write_index(
            folder / "index.html", result_set.profile, protocol.name, shown, _present(fixed), figures
        )
        advance(1)

        at_hand = [(row, texts(row.dataset, row.record.data_hash)) for row in result_set.rows if row.record]
        if datasets := [
            explorer_data(result_set, row, examples, protocol) for row, examples in at_hand if examples
        ]:
            pages.write_explorer(
                folder / "explorer.html",
                f"profile:{result_set.profile}|{signature(protocol, result_set.rows)}",
                datasets,
            )
        else:
            (folder / "explorer.html").unlink(missing_ok=True)


def _scores(result_set: ResultSet, protocol: Protocol) -> dict[str, Table | None]:
    makers = score_tables.summary, score_tables.table2, score_tables.table3, score_tables.absent
    return {make.__name__: make(result_set, protocol) for make in makers}


def _present(tables: dict[str, Table | None]) -> dict[str, Table]:
    return {name: table for name, table in tables.items() if table}
