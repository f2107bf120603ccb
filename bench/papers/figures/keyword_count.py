"""TNT-KID's Figure 3: the gap between two systems, against the number of keywords in a document."""

from statistics import fmean

from bench.papers.figures._gaps import Gaps
from bench.reporting.canvas import Drawing
from bench.reporting.context import Context
from bench.results.dataset_records import DatasetRecord


def draw(context: Context) -> Drawing:
    return Gaps.between(context).draw(_present, "Present keywords in a document", "TNT-KID's Figure 3", "")


def _present(record: DatasetRecord) -> float:
    return fmean(sum(bool(gold.positions) for gold in document.gold) for document in record.documents)
