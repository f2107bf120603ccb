"""Making a table of scores from its specification."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from bench.reporting.caveats import Caveats
from bench.reporting.choice import choose, titles
from bench.reporting.published_lines import published_lines, published_notes
from bench.reporting.ranking import LEGEND, TIED, bold_best, mark_ties
from bench.reporting.specification import Catalogue, TableSpec
from bench.reporting.table import Table, Value
from bench.results.frame import Seeds
from bench.results.result_set import ResultSet, sign
from bench.results.rows import Row
from bench.scoring.metric import Metric
from bench.scoring.protocols import Protocol
from bench.scoring.selection import find_metrics, with_cutoff

HEADLINE = "F1@T"


class _Block(NamedTuple):
    """A dataset's figures, or the averages. Each list has a value for each system, published ones last."""

    title: str
    by_metric: list[list[Value]]
    phrases: list[Value] | None = None


def score_table(
    result_set: ResultSet,
    spec: TableSpec,
    catalogue: Catalogue,
    protocol: Protocol,
    metrics: Sequence[Metric] | None = None,
) -> Table | None:
    """Make the table, or return None if it would be empty. `metrics` replace those of the specification."""
    grid = _Grid(result_set, spec, catalogue, protocol, metrics or find_metrics(spec.metrics or HEADLINE))
    if not grid.rows:
        return None
    blocks = grid.blocks()
    title = spec.title or f"{', '.join(grid.headings)} of each system"
    table = Table(title, [], [], grid.notes(), grid.facts())
    lay_out = _systems_as_rows if spec.rows == "systems" else _datasets_as_rows
    return lay_out(table, grid.system_titles(), grid.headings, blocks)


class _Grid:
    """The values of one table, whichever way it is laid out."""

    def __init__(
        self,
        result_set: ResultSet,
        spec: TableSpec,
        catalogue: Catalogue,
        protocol: Protocol,
        metrics: Sequence[Metric],
    ) -> None:
        self.result_set, self.spec, self.protocol, self.metrics = result_set, spec, protocol, metrics
        self.names, self.caveats, self.catalogue = catalogue.names | spec.names, Caveats(), catalogue
        papers = catalogue.papers(spec) if spec.published else []
        choice = choose(result_set, spec, catalogue.published_systems(spec) if spec.published else ())
        self.rows, self.averaged = choice.rows, choice.averaged
        self.labels = [label for label in choice.labels if label in result_set.systems]
        self.cutoffs = {
            label: cutoff
            for name, cutoff in spec.cutoffs.items()
            for label in result_set.find_labels(name, variants=True)
        }
        self.headings = [m.name.removesuffix("@M") if spec.cutoffs else m.name for m in metrics]
        cuts = {None, *spec.cutoffs.values()}
        wanted = {with_cutoff(metric, cutoff).name for metric in metrics for cutoff in cuts}
        quoted = choice.labels if spec.systems else None
        self.published = published_lines(papers, quoted, self.rows, wanted)
        if quoted:
            self.published.sort(key=lambda line: quoted.index(line.system))

    def system_titles(self) -> list[str]:
        shown = [
            f"{title} @{self.cutoffs[label]}" if label in self.cutoffs else title
            for label, title in titles(self.labels, self.names).items()
        ]
        papers = Counter(line.system for line in self.published)
        for line in self.published:
            source = f"published in {line.paper.title}" if papers[line.system] > 1 else "published"
            cut = f" @{self.cutoffs[line.system]}" if line.system in self.cutoffs else ""
            shown.append(f"{self.names.get(line.system, line.system)}{cut} ({source})")
        return shown

    def blocks(self) -> list[_Block]:
        figures = {row: [self._column(row, metric) for metric in self.metrics] for row in self.rows}
        blocks = [_Block(self._title(row), figures[row], self._phrases(row)) for row in self.rows]
        if self.averaged:
            by_metric = zip(self.metrics, *(figures[row] for row in self.averaged), strict=True)
            blocks.append(_Block("Average", [self._average(metric, rest) for metric, *rest in by_metric]))
        digits = self.spec.digits if self.spec.digits is not None else 1 if self.spec.percent else 3
        factor = 100 if self.spec.percent else 1
        return [
            block._replace(by_metric=[[v.scaled(factor, digits) for v in line] for line in block.by_metric])
            for block in blocks
        ]

    def notes(self) -> list[str]:
        notes = [LEGEND] if len(self.labels) > 1 else []
        if self.spec.percent:
            notes.append("Scores are in percent.")
        if self.spec.phrases:
            kind = " and not in its text" if self.protocol.gold == "absent" else ""
            notes.append(f"Phrases is the mean number returned for a document{kind}.")
        if self.averaged:
            notes.append(f"The average is over {', '.join(map(self._title, self.averaged))}.")
        if self.spec.published:
            notes += published_notes(self.published, self.protocol, brief=self.spec.brief)
        if not self.spec.brief:
            notes += self.catalogue.size_notes(self.result_set.profile, self.labels)
        return [*notes, *self.spec.notes, *self.caveats.notes(brief=self.spec.brief)]

    def facts(self) -> dict[str, str]:
        signature = sign(self.protocol, self.metrics, self.rows, self.labels)
        return {"profile": self.result_set.profile, "signature": signature}

    def _title(self, row: Row) -> str:
        if row.dataset not in self.spec.names:
            return row.title
        return row.titled(self.spec.names[row.dataset])

    def _metric(self, metric: Metric, label: str) -> Metric:
        return with_cutoff(metric, self.cutoffs.get(label))

    def _column(self, row: Row, metric: Metric) -> list[Value]:
        seeds = {
            label: Seeds.of(row, label, self._metric(metric, label), self.protocol) for label in self.labels
        }
        values = bold_best(
            [self.caveats.value(row, *pair) for pair in seeds.items()], metric.higher_is_better
        )
        return [
            *mark_ties(values, [each.measurements for each in seeds.values()]),
            *(p.value(row, self._metric(metric, p.system).name, self.protocol) for p in self.published),
        ]

    def _average(self, metric: Metric, columns: Sequence[Sequence[Value]]) -> list[Value]:
        """Average each system's values. One that lacks any of them gets no average."""
        means = [
            _mean(values) if all(value.number is not None for value in values) else Value()
            for values in zip(*columns, strict=True)
        ]
        measured = len(self.labels)
        return [*bold_best(means[:measured], metric.higher_is_better), *means[measured:]]

    def _phrases(self, row: Row) -> list[Value] | None:
        if not self.spec.phrases or not any(map(row.has, self.labels)):
            return None
        absent = self.protocol.gold == "absent"
        counts = (
            [cell.matches.returned_absent if absent else cell.matches.returned for cell in row.scored(label)]
            for label in self.labels
        )
        return [*(Value(fmean(c) if c else None, ".1f") for c in counts), *(Value() for _ in self.published)]


def _systems_as_rows(table: Table, systems: list[str], metrics: list[str], blocks: list[_Block]) -> Table:
    columns = [values for block in blocks for values in block.by_metric]
    several = len(metrics) > 1
    header = ["System", *(f"{b.title} {m}" if several else b.title for b in blocks for m in metrics)]
    groups = ["", *(block.title if several else "" for block in blocks for _ in metrics)]
    if lengths := [block.phrases for block in blocks if block.phrases]:
        columns.append([_mean(values, ".1f") for values in zip(*lengths, strict=True)])
        header, groups = [*header, "Phrases"], [*groups, ""]
    lines: list[list[str | Value]] = [list(line) for line in zip(systems, *columns, strict=True)]
    return replace(table, header=header, blocks=[lines], groups=groups if several else [])


def _datasets_as_rows(table: Table, systems: list[str], metrics: list[str], blocks: list[_Block]) -> Table:
    lines: list[list[list[str | Value]]] = []
    for block in blocks:
        lines.append([[block.title, m, *values] for m, values in zip(metrics, block.by_metric, strict=True)])
        if block.phrases:
            lines[-1].append([block.title, "Phrases", *block.phrases])
    return replace(table, header=["Dataset", "Metric", *systems], blocks=lines)


def _mean(values: Sequence[Value], form: str = ".3f") -> Value:
    numbers = [value.number for value in values if value.number is not None]
    marks = dict.fromkeys(mark for value in values for mark in value.marks if mark != TIED)
    return Value(fmean(numbers), form, marks=tuple(marks)) if numbers else Value()
