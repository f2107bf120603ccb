"""The papers: their tables and published scores in `tables/`, and their figures in `figures/`."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from bench import reporting
from bench.reporting.specification import Catalogue


@cache
def catalogue() -> Catalogue:
    """Collect all that reports consist of: the general tables and figures, and the papers'."""
    general = Catalogue.of_folder(Path(reporting.__file__).parent, reporting.__name__)
    found = general | Catalogue.of_folder(Path(__file__).parent, __name__)
    return replace(found, tables={"summary": found.tables["summary"]} | found.tables)
