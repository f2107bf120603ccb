"""Writing everything that a result set has the inputs for."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.core import progress
from bench.core.documents import Example
from bench.io import files
from bench.reporting import ownership
from bench.reporting.context import Context
from bench.reporting.dataset_table import table1
from bench.reporting.diagnostics_table import diagnostics
from bench.reporting.drawing import write_figures
from bench.reporting.formats import FORMATS
from bench.reporting.pages import explorer
from bench.reporting.pages.index import write_index
from bench.reporting.published_table import published
from bench.reporting.score_table import score_table
from bench.reporting.specification import TableSpec
from bench.reporting.table import Table
from bench.results.rows import Row
from bench.scoring.protocols import PROTOCOLS, find_protocol
from bench.scoring.selection import find_metric

log = logging.getLogger("bench")
Texts = Callable[[Row], Sequence[Example] | None]
"""Gives a row's documents, if they are at hand."""


def write_report(context: Context, folder: Path, texts: Texts) -> None:
    """Write all to a temporary folder first, so that a failure leaves the earlier report whole."""
    names = context.catalogue.file_names()
    ownership.require_free(folder, names)
    with TemporaryDirectory() as temporary, progress.activity("writing the reports", 3) as advance:
        draft = Path(temporary)
        by_protocol, fixed = _tables(context)
        for name, table in (by_protocol[context.protocol.name] | fixed).items():
            for form, render in FORMATS.items():
                files.write_text(draft / f"{name}.{form}", render(table))
        advance(1)

        figures = write_figures(context, draft / "figures")
        if missing := [figure.name for figure in figures if figure.png is None]:
            readme = folder / "figures/README.md"
            log.info("Figures left out: %s. %s says what to run.", ", ".join(missing), readme)
        advance(1)

        explored = _write_explorer(context, draft, texts, had_one=(folder / explorer.PAGE).exists())
        write_index(draft, context, by_protocol, fixed, figures, explorer=explored)
        for name in (explorer.PAGE, f"{explorer.DATA}/") if explored else ():
            _keep_out_of_git(folder, name)
        ownership.publish(draft, folder, names)


def _tables(context: Context) -> tuple[dict[str, dict[str, Table]], dict[str, Table]]:
    """Make the tables that follow the protocol switch under each protocol, and then all the others."""
    result_set, catalogue = context.result_set, context.catalogue

    def make(spec: TableSpec, protocol: str) -> Table | None:
        rules = find_protocol(protocol, spec.gold or (None if spec.protocol else context.gold))
        return score_table(result_set, spec, catalogue, rules, None if spec.metrics else context.metrics)

    by_protocol = {
        protocol: _present(
            {n: make(spec, protocol) for n, spec in catalogue.tables.items() if not spec.protocol}
        )
        for protocol in PROTOCOLS
    }
    fixed = {name: make(spec, spec.protocol) for name, spec in catalogue.tables.items() if spec.protocol}
    fixed |= {
        "published": published(result_set, catalogue),
        "diagnostics": diagnostics(result_set),
        "table1": table1(result_set),
    }
    return by_protocol, _present(fixed)


def _present(tables: dict[str, Table | None]) -> dict[str, Table]:
    return {name: table for name, table in tables.items() if table}


def _write_explorer(context: Context, folder: Path, texts: Texts, *, had_one: bool) -> bool:
    """Write it if any dataset's texts are at hand, and tell whether it was written."""
    # A tuned length says little about a single document, so the headline metric is not the default here.
    metric = context.metrics[0] if context.metrics else find_metric("F1@10")
    found = {row: texts(row) for row in context.result_set.rows if row.record}
    at_hand = {row: examples for row, examples in found.items() if examples}
    if (lacking := [row.title for row in found if row not in at_hand]) and (at_hand or had_one):
        log.warning(
            "The explorer %s, because the texts of %s were not found or have changed. Name their place with "
            "`bench report --data-dir FOLDER --datasets PATH`.",
            "leaves some datasets out" if at_hand else "is removed",
            ", ".join(lacking),
        )
    if at_hand:
        explorer.write_explorer(folder, context, metric, at_hand, lacking)
    return bool(at_hand)


def _keep_out_of_git(folder: Path, name: str) -> None:
    """Have git ignore a file or a folder, because the texts in it belong to their publishers."""
    ignore = folder / ".gitignore"
    rules = ignore.read_bytes() if ignore.exists() else b""
    if name.encode() not in rules.splitlines():
        folder.mkdir(parents=True, exist_ok=True)
        with ignore.open("a") as file:
            file.write(f"\n{name}\n" if rules and not rules.endswith(b"\n") else f"{name}\n")
