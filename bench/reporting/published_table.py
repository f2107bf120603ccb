"""Our figures beside the papers', each under its paper's protocol."""

from collections import defaultdict
from collections.abc import Sequence

from bench.reporting.caveats import Caveats
from bench.reporting.published_lines import source_notes
from bench.reporting.specification import Catalogue, Published
from bench.reporting.table import Table, Value
from bench.results.frame import Seeds
from bench.results.result_set import ResultSet, sign
from bench.results.rows import Row
from bench.scoring.protocols import find_protocol
from bench.scoring.selection import find_metric
from bench.scoring.significance import bootstrap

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


def published(result_set: ResultSet, catalogue: Catalogue) -> Table | None:
    table = Table("Our figures beside the published ones", _HEADER, [], facts={"profile": result_set.profile})
    caveats = Caveats()
    used: dict[str, list[tuple[Row, str]]] = defaultdict(list)
    for spec in catalogue.tables.values():
        if spec.paper is None:
            continue
        names, figures, before = catalogue.names | spec.names, list(spec.paper.figures()), len(table.blocks)
        for row in (row for row in result_set.rows if row.limit is None):
            pairs = [(f, _seeds(row, f)) for f in figures if f.dataset == row.dataset and row.has(f.system)]
            block: list[list[str | Value]] = []
            for f, values in _beside(row, [pair for pair in pairs if pair[1].scores], caveats):
                system = names.get(f.system, f.system)
                block.append([spec.paper.title, row.title, system, f.metric, f.protocol, *values])
                used[f.protocol].append((row, f.system))
            if block:
                table.blocks.append(block)
        if len(table.blocks) > before:
            table.notes += source_notes(spec.paper)
    table.notes += [
        "The difference is ours less the published figure. Its 95% interval resamples our test documents; "
        "the published figure's own uncertainty is unknown.",
        *caveats.notes(),
    ]
    for name in sorted(used):
        rows, labels = zip(*used[name], strict=True)
        table.facts[f"signature of {name}"] = sign(find_protocol(name), [], set(rows), labels)
    return table if table.blocks else None


def _seeds(row: Row, figure: Published) -> Seeds:
    return Seeds.of(row, figure.system, find_metric(figure.metric), find_protocol(figure.protocol))


def _beside(
    row: Row, pairs: Sequence[tuple[Published, Seeds]], caveats: Caveats
) -> list[tuple[Published, list[Value]]]:
    """Give each figure's published value, ours, and their difference with its interval."""
    subjects = [seeds.measurements for _, seeds in pairs if seeds.measurements]
    estimates, lines = iter(bootstrap(subjects) if subjects else ()), []
    for figure, seeds in pairs:
        differences = [Value()] * 3
        if seeds.measurements:
            estimate = next(estimates)
            differences = [Value(x - figure.value, "+z.3f") for x in (estimate.value, *estimate.interval)]
        lines.append((figure, [Value(figure.value), caveats.value(row, figure.system, seeds), *differences]))
    return lines
