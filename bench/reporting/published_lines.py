"""Published scores as extra lines of a table of measured ones."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from bench.reporting.specification import Paper, Published
from bench.reporting.table import Mark, Value
from bench.results.rows import Row
from bench.scoring.protocols import Protocol, find_protocol

_OTHER_PROTOCOL = "*"


@dataclass(frozen=True)
class PublishedLine:
    """One system's figures in one paper, by their dataset and metric."""

    system: str
    paper: Paper
    figures: dict[tuple[str, str], Published]

    def value(self, row: Row, metric: str, protocol: Protocol) -> Value:
        figure = None if row.limit else self.figures.get((row.dataset, metric))
        if figure is None:
            return Value()
        if find_protocol(figure.protocol) == protocol:
            return Value(figure.value)
        return Value(figure.value, marks=(Mark(_OTHER_PROTOCOL, f"published under {figure.protocol}"),))


def published_lines(
    papers: Iterable[Paper], systems: Collection[str] | None, rows: Sequence[Row], metrics: Collection[str]
) -> list[PublishedLine]:
    """Find what the papers published for these systems, or for any, on these datasets and metrics."""
    datasets = {row.dataset for row in rows if row.limit is None}
    lines: list[PublishedLine] = []
    for paper in papers:
        found: dict[str, PublishedLine] = {}
        for f in paper.figures():
            if f.dataset in datasets and f.metric in metrics and (systems is None or f.system in systems):
                found.setdefault(f.system, PublishedLine(f.system, paper, {})).figures[
                    f.dataset, f.metric
                ] = f
        # A system that is in two tables of one paper is quoted from the first.
        quoted = {line.system for line in lines if line.paper.source == paper.source}
        lines += [line for line in found.values() if line.system not in quoted]
    return lines


def published_notes(lines: Sequence[PublishedLine], protocol: Protocol, *, brief: bool) -> list[str]:
    if not lines:
        return ["No published scores are known for these systems, datasets and metrics."]
    notes = ["Published scores are quoted, not measured here, and take no part in the tests."]
    for paper in () if brief else {line.paper.title: line.paper for line in lines}.values():
        notes += source_notes(paper)
    used = {figure.protocol for line in lines for figure in line.figures.values()}
    if others := sorted(name for name in used if find_protocol(name) != protocol):
        notes.append(
            f"{_OTHER_PROTOCOL} Published under another protocol ({', '.join(others)}), so not comparable "
            "with the measured scores. Choose that protocol to compare them."
        )
    return notes


def source_notes(paper: Paper) -> list[str]:
    return [f"The scores of {paper.title} are from {paper.source}.", *paper.notes]
