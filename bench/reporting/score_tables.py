"""The papers' tables of scores: TNT-KID's Tables 2 and 3, and TransKP's Table II."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from bench.reporting.board import Board, Row
from bench.reporting.caveats import Caveats
from bench.reporting.papers import paper_tables
from bench.reporting.table import Mark, Table, Value
from bench.scoring.protocols import Protocol, find_protocol
from bench.scoring.significance import ALPHA, RESAMPLES, bootstrap, holm

METRICS = ("F1@5", "F1@10")
_TIED = Mark("°", "not significantly below the best")
_LEGEND = (
    f"Bold is the best on a dataset; ° is not significantly below it (paired bootstrap over documents, "
    f"{RESAMPLES:,} resamples, Holm's correction, level {ALPHA})."
)


def table2(board: Board, protocol: Protocol) -> Table | None:
    return _by_dataset(
        "Table 2: keyphrase extraction", board, protocol, column_titles(board, main_labels(board))
    )


def table3(board: Board, protocol: Protocol) -> Table | None:
    columns = paper_tables()["table3"].columns
    labels = [label for name in columns for label, cell in board.systems.items() if cell.system == name]
    labels += [
        label for label, cell in board.systems.items() if "ablation" in cell.groups and label not in labels
    ]
    return _by_dataset("Table 3: TNT-KID's ablations", board, protocol, column_titles(board, labels, columns))


def transkp(board: Board) -> Table | None:
    """Systems as rows, with P, R and F1 on each of that paper's datasets."""
    paper, protocol, caveats = paper_tables()["transkp"], find_protocol("transkp"), Caveats()
    names = dict.fromkeys(figure.dataset for figure in paper.figures)
    rows = [row for name in names for row in board.rows if row.dataset == name]
    labels = [label for label in main_labels(board) if any(label in row.entries for row in rows)]
    if not labels:
        return None
    published = {figure.system: figure.metric.partition("@")[2] for figure in paper.figures}
    cutoffs = {
        label: published.get(board.systems[label].system, "5" if board.systems[label].k else "M")
        for label in labels
    }
    columns = [
        _ranked(
            row,
            {label: f"{measure}@{cutoffs[label]}" for label in labels},
            protocol,
            caveats,
            test=measure == "F1",
        )
        for row in rows
        for measure in ("P", "R", "F1")
    ]
    titles = [
        title + " @5" * (cutoffs[label] == "5") for label, title in column_titles(board, labels).items()
    ]
    return Table(
        "TransKP's Table II: precision, recall and F1",
        ["Method", *(f"{row.title} {measure}" for row in rows for measure in ("P", "R", "F1"))],
        [[list(line) for line in zip(titles, *columns, strict=True)]],
        [
            "Rankers are cut at five phrases, and the others are not cut.",
            f"{_LEGEND} Only F1 is tested.",
            *caveats.notes(),
        ],
        facts(board, protocol),
    )


def main_labels(board: Board) -> list[str]:
    return [label for label, cell in board.systems.items() if "ablation" not in cell.groups]


def column_titles(board: Board, labels: Sequence[str], preferred: Mapping[str, str] = {}) -> dict[str, str]:
    """The papers' names for their systems, followed by any changed settings."""
    tables = paper_tables()
    names = {**tables["transkp"].columns, **tables["table2"].columns, **preferred}
    systems = {label: board.systems[label].system for label in labels}
    return {
        label: names.get(system, system) + label.removeprefix(system) for label, system in systems.items()
    }


def facts(board: Board, protocol: Protocol) -> dict[str, str]:
    return {"profile": board.profile, "signature": protocol.signature}


def _by_dataset(title: str, board: Board, protocol: Protocol, columns: Mapping[str, str]) -> Table | None:
    rows = [row for row in board.rows if not row.entries.keys().isdisjoint(columns)]
    if not rows:
        return None
    table = Table(title, ["Dataset", "Metric", *columns.values()], [], facts=facts(board, protocol))
    caveats, figures = Caveats(), []
    for row in rows:
        figures.append(
            [_ranked(row, dict.fromkeys(columns, metric), protocol, caveats) for metric in METRICS]
        )
        entries = [row.entries.get(label) for label in columns]
        lengths = [Value(entry.returned, ".1f") if entry and entry.scored else Value() for entry in entries]
        table.blocks.append(
            [[row.title, metric, *values] for metric, values in zip(METRICS, figures[-1], strict=True)]
        )
        if any(length.number is not None for length in lengths):
            table.blocks[-1].append([row.title, "Phrases", *lengths])
    table.notes = [_LEGEND, "Phrases is the mean number returned for a document.", *caveats.notes()]
    _add_averages(table, rows, figures)
    return table


def _ranked(
    row: Row, metrics: Mapping[str, str], protocol: Protocol, caveats: Caveats, *, test: bool = True
) -> list[Value]:
    """Each system's value, with the best in bold and those that cannot be told from it marked."""
    numbers = {
        label: row.entries[label].values(protocol, m) if label in row.entries else []
        for label, m in metrics.items()
    }
    values = dict(
        zip(numbers, _bold_best([caveats.value(row, *pair) for pair in numbers.items()]), strict=True)
    )
    scored = [label for label in metrics if numbers[label]]
    if test and len(scored) > 1:
        estimates = bootstrap([(row.entries[label].tallies(protocol), metrics[label]) for label in scored])
        best = max(estimates, key=lambda estimate: estimate.value)
        others = {
            label: best.minus(e).p_value for label, e in zip(scored, estimates, strict=True) if e is not best
        }
        for label, p_value in zip(others, holm(list(others.values())), strict=True):
            if p_value >= ALPHA and not values[label].bold:
                values[label] = replace(values[label], marks=(_TIED, *values[label].marks))
    return list(values.values())


def _bold_best(values: Sequence[Value]) -> list[Value]:
    numbers = [value.number for value in values if value.number is not None]
    return [replace(value, bold=len(numbers) > 1 and value.number == max(numbers)) for value in values]


def _add_averages(table: Table, rows: Sequence[Row], figures: Sequence[Sequence[Sequence[Value]]]) -> None:
    """Over the datasets that every column has. A column that has none is left blank."""
    eligible = [(row, lines) for row, lines in zip(rows, figures, strict=True) if row.counts_in_averages]
    filled = {at for _, lines in eligible for at, value in enumerate(lines[0]) if value.number is not None}
    common = [
        (row, lines)
        for row, lines in eligible
        if filled and all(lines[0][at].number is not None for at in filled)
    ]
    if len(common) < 2:
        return
    block: list[list[str | Value]] = []
    for index, metric in enumerate(METRICS):
        block.append(
            [
                "Average",
                metric,
                *_bold_best(list(map(_mean, zip(*(lines[index] for _, lines in common), strict=True)))),
            ]
        )
    table.blocks.append(block)
    table.notes.insert(2, f"The average is over {', '.join(row.title for row, _ in common)}.")


def _mean(values: Sequence[Value]) -> Value:
    numbers = [value.number for value in values if value.number is not None]
    marks = dict.fromkeys(mark for value in values for mark in value.marks if mark != _TIED)
    return Value(fmean(numbers), marks=tuple(marks)) if numbers else Value()
