"""A paired test of two systems, on each dataset that both were run on."""

from collections.abc import Collection
from dataclasses import dataclass

from bench.core.errors import InputError, unknown
from bench.data.cards import groups
from bench.reporting.result_set import ResultSet
from bench.scoring.legacy_significance import ALPHA, bootstrap, holm, parse_metric
from bench.scoring.protocols import Protocol


@dataclass(frozen=True)
class Comparison:
    dataset: str
    limit: int | None
    metric: str
    first: float
    second: float
    difference: float
    interval: tuple[float, float]
    """The 95% interval of the difference."""
    p_value: float
    adjusted_p_value: float
    """After Holm's correction over the datasets."""
    significant: bool
    partial: list[str]
    failed_documents: int
    profile: str
    signature: str


def compare(
    result_set: ResultSet,
    pair: tuple[str, str],
    protocol: Protocol,
    metric: str,
    datasets: Collection[str],
    seed: int,
) -> list[Comparison]:
    metric = "@".join(parse_metric(metric))
    for label in pair:
        if label not in result_set.labels:
            raise unknown(f"system in the {result_set.profile} results", label, result_set.labels)
    rows = [
        row
        for row in result_set.rows
        if all(row.has(label) and row.entries[label].tallies(protocol) for label in pair)
    ]
    members = {name: {card.name for card in cards} for name, cards in groups().items()}
    members["all"] = {row.dataset for row in rows}
    for name in datasets:
        if name not in members and name not in members["all"]:
            raise unknown("dataset that both were run on", name, dict.fromkeys(row.dataset for row in rows))
    rows = [
        row for row in rows if any(row.dataset in members.get(name, [name]) for name in datasets or ["all"])
    ]
    if not rows:
        raise InputError(
            f"{pair[0]} and {pair[1]} have not been run on the same documents. Run both on one dataset."
        )
    estimates = [
        bootstrap([(row.entries[label].tallies(protocol), metric) for label in pair], seed) for row in rows
    ]
    differences = [first.minus(second) for first, second in estimates]
    adjusted = holm([difference.p_value for difference in differences])
    comparisons = []
    for row, (first, second), difference, p_value in zip(rows, estimates, differences, adjusted, strict=True):
        cells = [cell for label in pair for cell in row.entries[label].scored]
        comparisons.append(
            Comparison(
                dataset=row.dataset,
                limit=row.limit,
                metric=metric,
                first=first.value,
                second=second.value,
                difference=difference.value,
                interval=difference.interval,
                p_value=difference.p_value,
                adjusted_p_value=p_value,
                significant=p_value < ALPHA,
                partial=sorted({shortfall for cell in cells for shortfall in cell.partial}),
                failed_documents=sum(len(cell.failures) for cell in cells),
                profile=result_set.profile,
                signature=protocol.signature(row.language),
            )
        )
    return comparisons
