"""Tables of scores: TNT-KID's Tables 2 and 3, TransKP's Table II, absent phrases, and a summary."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from statistics import fmean

from bench.reporting.caveats import Caveats
from bench.reporting.papers import paper_tables
from bench.reporting.result_set import ResultSet, Row, signature
from bench.reporting.table import Mark, Table, Value
from bench.scoring.legacy_significance import ALPHA, RESAMPLES, bootstrap, holm
from bench.scoring.protocols import Protocol, find_protocol

METRICS = ("F1@5", "F1@10")
_TIED = Mark("°", "not significantly below the best")
_LEGEND = (
    "Bold is the best on a dataset; ° is not significantly below it (paired bootstrap over documents, "
    f"{RESAMPLES:,} resamples, Holm's correction, level {ALPHA})."
)


def table2(result_set: ResultSet, protocol: Protocol) -> Table | None:
    return _by_dataset(
        "Table 2: keyphrase extraction",
        _Sheet(result_set, protocol, result_set.titles(result_set.main_labels)),
    )


def table3(result_set: ResultSet, protocol: Protocol) -> Table | None:
    columns = paper_tables()["table3"].columns
    labels = [label for name in columns for label, cell in result_set.systems.items() if cell.system == name]
    labels += [label for label in result_set.labels if label not in (*labels, *result_set.main_labels)]
    return _by_dataset(
        "Table 3: TNT-KID's ablations", _Sheet(result_set, protocol, result_set.titles(labels, columns))
    )


def absent(result_set: ResultSet, protocol: Protocol) -> Table | None:
    """For the systems that can find phrases that are not in the text."""
    labels = [label for label, cell in result_set.systems.items() if cell.generates or cell.imported]
    sheet = _Sheet(result_set, replace(protocol, gold="absent"), result_set.titles(labels))
    return _by_dataset("Absent keyphrases", sheet, ("F1@5", "F1@M", "R@10"))


def summary(result_set: ResultSet, protocol: Protocol) -> Table | None:
    """Table 2's F1@10 turned on its side, which suits many systems and sorting."""
    sheet = _Sheet(result_set, protocol, result_set.titles(result_set.main_labels))
    rows = [row for row in sheet.rows if any(map(row.has, sheet.titles))]
    if not rows:
        return None
    columns = {row.title: sheet.ranked(row, "F1@10") for row in rows}
    if sheet.averaged:
        columns["Average"] = sheet.average([columns[row.title] for row in sheet.averaged])
    columns["Phrases"] = [_mean(values, ".1f") for values in zip(*map(sheet.lengths, rows), strict=True)]
    return sheet.sideways("F1@10 of each system", columns, [sheet.lengths_note, *sheet.average_note])


def transkp(result_set: ResultSet) -> Table | None:
    """Systems as rows, with P, R and F1 on each of that paper's datasets."""
    paper = paper_tables()["transkp"]
    names = dict.fromkeys(figure.dataset for figure in paper.figures)
    rows = [row for name in names for row in result_set.rows if row.dataset == name]
    labels = [label for label in result_set.main_labels if any(label in row.entries for row in rows)]
    if not labels:
        return None
    published = {figure.system: figure.metric.partition("@")[2] for figure in paper.figures}
    cells = {label: result_set.systems[label] for label in labels}
    cutoffs = {label: published.get(cell.system, "5" if cell.k else "M") for label, cell in cells.items()}
    titles = {
        label: title + " @5" * (cutoffs[label] == "5") for label, title in result_set.titles(labels).items()
    }
    sheet = _Sheet(result_set, find_protocol("transkp"), titles)
    columns = {
        f"{row.title} {measure}": sheet.ranked(
            row, [f"{measure}@{cutoffs[label]}" for label in labels], test=measure == "F1"
        )
        for row in rows
        for measure in ("P", "R", "F1")
    }
    notes = ["Rankers are cut at five phrases, and the others are not cut. Only F1 is tested."]
    return sheet.sideways("TransKP's Table II: precision, recall and F1", columns, notes)


class _Sheet:
    """Some systems under one protocol. Each list of values has one for each system."""

    def __init__(self, result_set: ResultSet, protocol: Protocol, titles: Mapping[str, str]) -> None:
        self.protocol, self.titles, self.caveats = protocol, titles, Caveats()
        self.rows = [row for row in result_set.rows if not row.entries.keys().isdisjoint(titles)]
        self.facts = {"profile": result_set.profile, "signature": signature(protocol, self.rows)}
        _, common = result_set.common(list(titles), [row for row in self.rows if row.counts_in_averages])
        self.averaged = common if len(common) > 1 else []
        kind = " and not in its text" * (protocol.gold == "absent")
        self.lengths_note = f"Phrases is the mean number returned for a document{kind}."
        self.average_note = [f"The average is over {', '.join(row.title for row in common)}."] * bool(
            self.averaged
        )

    def ranked(self, row: Row, metric: str | Sequence[str], *, test: bool = True) -> list[Value]:
        """With the best in bold, and those that cannot be told from it marked."""
        metrics = dict(
            zip(self.titles, [metric] * len(self.titles) if isinstance(metric, str) else metric, strict=True)
        )
        numbers = {
            label: row.entries[label].values(self.protocol, name) if row.has(label) else []
            for label, name in metrics.items()
        }
        values = dict(
            zip(
                numbers, _bold_best([self.caveats.value(row, *pair) for pair in numbers.items()]), strict=True
            )
        )
        scored = [label for label in metrics if numbers[label]]
        if test and len(scored) > 1:
            estimates = bootstrap(
                [(row.entries[label].tallies(self.protocol), metrics[label]) for label in scored]
            )
            best = max(estimates, key=lambda estimate: estimate.value)
            others = {
                label: best.minus(e).p_value
                for label, e in zip(scored, estimates, strict=True)
                if e is not best
            }
            for label, p_value in zip(others, holm(list(others.values())), strict=True):
                if p_value >= ALPHA and not values[label].bold:
                    values[label] = replace(values[label], marks=(_TIED, *values[label].marks))
        return list(values.values())

    def lengths(self, row: Row) -> list[Value]:
        count = attrgetter("returned_absent" if self.protocol.gold == "absent" else "returned")
        return [
            Value(count(row.entries[label]), ".1f") if row.has(label) else Value() for label in self.titles
        ]

    def average(self, lines: Sequence[Sequence[Value]]) -> list[Value]:
        """A system that lacks one of the lines gets no average."""
        columns = zip(*lines, strict=True)
        return _bold_best(
            [_mean(values) if all(v.number is not None for v in values) else Value() for values in columns]
        )

    def notes(self, own: Sequence[str]) -> list[str]:
        return [_LEGEND, *own, *self.caveats.notes()]

    def sideways(self, title: str, columns: Mapping[str, Sequence[Value]], notes: Sequence[str]) -> Table:
        lines: list[list[str | Value]] = [
            list(line) for line in zip(self.titles.values(), *columns.values(), strict=True)
        ]
        return Table(title, ["System", *columns], [lines], self.notes(notes), self.facts)


def _by_dataset(title: str, sheet: _Sheet, metrics: Sequence[str] = METRICS) -> Table | None:
    if not sheet.rows:
        return None
    figures = {(row.title, metric): sheet.ranked(row, metric) for row in sheet.rows for metric in metrics}
    blocks: list[list[list[str | Value]]] = []
    for row in sheet.rows:
        blocks.append([[row.title, metric, *figures[row.title, metric]] for metric in metrics])
        if any(map(row.has, sheet.titles)):
            blocks[-1].append([row.title, "Phrases", *sheet.lengths(row)])
    if sheet.averaged:
        blocks.append(
            [
                ["Average", m, *sheet.average([figures[row.title, m] for row in sheet.averaged])]
                for m in metrics
            ]
        )
    header = ["Dataset", "Metric", *sheet.titles.values()]
    return Table(title, header, blocks, sheet.notes([sheet.lengths_note, *sheet.average_note]), sheet.facts)


def _bold_best(values: Sequence[Value]) -> list[Value]:
    numbers = [value.number for value in values if value.number is not None]
    return [replace(value, bold=len(numbers) > 1 and value.number == max(numbers) > 0) for value in values]


def _mean(values: Sequence[Value], form: str = ".3f") -> Value:
    numbers = [value.number for value in values if value.number is not None]
    marks = dict.fromkeys(mark for value in values for mark in value.marks if mark != _TIED)
    return Value(fmean(numbers), form, marks=tuple(marks)) if numbers else Value()
