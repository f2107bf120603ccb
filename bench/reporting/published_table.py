"""Our figures beside the papers', each under its paper's protocol."""

from itertools import groupby

from bench.reporting.caveats import Caveats
from bench.reporting.papers import Published, paper_tables
from bench.reporting.result_set import ResultSet, Row
from bench.reporting.table import Table, Value
from bench.scoring.legacy_significance import bootstrap
from bench.scoring.protocols import find_protocol

_HEADER = [
    "Paper",
    "Dataset",
    "System",
    "Metric",
    "Protocol",
    "Published",
    "Ours",
    "Difference",
    "95% from",
    "to",
]


def published(result_set: ResultSet) -> Table | None:
    table = Table("Our figures beside the published ones", _HEADER, [], facts={"profile": result_set.profile})
    caveats, protocols = Caveats(), set()
    for paper in paper_tables().values():
        placed = [(row, f) for f in paper.figures if (row := result_set.whole_row(f.dataset, f.system))]
        for row, pairs in groupby(placed, key=lambda pair: pair[0]):
            figures = [f for _, f in pairs if row.entries[f.system].tallies(find_protocol(f.protocol))]
            protocols |= {figure.protocol for figure in figures}
            if figures:
                lines = zip(figures, _values(row, figures, caveats), strict=True)
                table.blocks.append(
                    [
                        [paper.title, row.title, paper.columns[f.system], f.metric, f.protocol, *values]
                        for f, values in lines
                    ]
                )
        if placed:
            table.notes += [f"{paper.title} is from {paper.source}.", *paper.notes]
    table.notes += [
        "The difference is ours less the published figure. Its 95% interval resamples our test documents; "
        "the published figure's own uncertainty is unknown.",
        *caveats.notes(),
    ]
    table.facts |= {f"signature of {name}": find_protocol(name).signature() for name in sorted(protocols)}
    return table if table.blocks else None


def _values(row: Row, figures: list[Published], caveats: Caveats) -> list[list[Value]]:
    subjects = [(row.entries[f.system].tallies(find_protocol(f.protocol)), f.metric) for f in figures]
    return [
        [
            Value(figure.value),
            caveats.value(
                row,
                figure.system,
                row.entries[figure.system].values(find_protocol(figure.protocol), figure.metric),
            ),
            *(Value(ours - figure.value, "+z.3f") for ours in (estimate.value, *estimate.interval)),
        ]
        for figure, estimate in zip(figures, bootstrap(subjects), strict=True)
    ]
