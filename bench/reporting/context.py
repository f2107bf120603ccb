"""What the tables and figures of one report are made from."""

from collections.abc import Sequence
from dataclasses import dataclass

from bench.reporting import choice
from bench.reporting.score_table import HEADLINE
from bench.reporting.specification import Catalogue
from bench.results.result_set import ResultSet
from bench.results.rows import Row
from bench.scoring.metric import Metric
from bench.scoring.protocols import Protocol
from bench.scoring.selection import find_metric


@dataclass(frozen=True)
class Context:
    result_set: ResultSet
    catalogue: Catalogue
    protocol: Protocol
    gold: str | None = None
    """The kind of gold that was asked for, if one was."""
    metrics: Sequence[Metric] | None = None
    """The metrics that were asked for, if any were."""
    pair: tuple[str, str] | None = None
    """The two systems for figures that compare two, if they were named."""

    @property
    def headline(self) -> Metric:
        return self.metrics[0] if self.metrics else find_metric(HEADLINE)

    def titles(self, labels: Sequence[str]) -> dict[str, str]:
        return choice.titles(labels, self.catalogue.names)

    def comparable(self) -> tuple[list[str], list[Row]]:
        """Find the summary's systems that share some rows, and those rows: whole benchmarks if possible."""
        main = choice.choose(self.result_set, self.catalogue.tables["summary"])
        for rows in ([row for row in main.rows if row.counts_in_averages], main.rows):
            shared = self.result_set.shared_rows(main.labels, rows)
            shared = [row for row in shared if row.is_whole_test] or shared[:1]
            labels = [label for label in main.labels if shared and all(row.has(label) for row in shared)]
            if len(labels) > 1:
                return labels, shared
        return [], []
