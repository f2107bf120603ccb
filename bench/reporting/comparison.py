"""A paired test of two systems, on each dataset that both were run on."""

from collections.abc import Collection
from dataclasses import dataclass

from bench.core.errors import InputError, unknown
from bench.results.frame import Seeds
from bench.results.result_set import ResultSet, sign
from bench.results.rows import Row, qualified
from bench.scoring.metric import Metric
from bench.scoring.protocols import Protocol
from bench.scoring.significance import ALPHA, bootstrap, holm


@dataclass(frozen=True)
class Comparison:
    """Two systems' scores on one dataset, and how sure their difference is."""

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
    """The p-value after Holm's correction over the datasets."""
    significant: bool
    better: str | None
    """The system that is significantly better, if one is."""
    partial: list[str]
    failed_documents: int
    profile: str
    signature: str


def compare(
    result_set: ResultSet,
    pair: tuple[str, str],
    protocol: Protocol,
    metric: Metric,
    datasets: Collection[str],
    seed: int,
) -> list[Comparison]:
    for label in pair:
        if label not in result_set.labels:
            raise result_set.unknown_system(label)
    subjects = {}
    for row in _shared_rows(result_set, pair, datasets):
        both = [Seeds.of(row, label, metric, protocol) for label in pair]
        for label, seeds in zip(pair, both, strict=True):
            if seeds.unavailable:
                raise InputError(
                    f"{metric.name} is unavailable for {label} on {row.title}: {seeds.unavailable}. "
                    "Choose another metric, or run that system again."
                )
        if all(seeds.measurements for seeds in both):
            subjects[row] = bootstrap([seeds.measurements for seeds in both], seed)
    if not subjects:
        raise InputError(
            f"The documents that both were run on have no {protocol.gold} gold to score against."
        )
    adjusted = holm([first.minus(second).p_value for first, second in subjects.values()])
    comparisons = []
    for (row, (first, second)), p_value in zip(subjects.items(), adjusted, strict=True):
        records, difference = [c.record for label in pair for c in row.scored(label)], first.minus(second)
        ahead = pair[0] if (difference.value > 0) == metric.higher_is_better else pair[1]
        comparisons.append(
            Comparison(
                dataset=qualified(row.dataset, row.variant),
                limit=row.limit,
                metric=metric.name,
                first=first.value,
                second=second.value,
                difference=difference.value,
                interval=difference.interval,
                p_value=difference.p_value,
                adjusted_p_value=p_value,
                significant=p_value < ALPHA,
                better=ahead if p_value < ALPHA else None,
                partial=sorted({shortfall for record in records for shortfall in record.partial}),
                failed_documents=sum(len(record.failures) for record in records),
                profile=result_set.profile,
                signature=sign(protocol, [metric], [row], pair),
            )
        )
    return comparisons


def _shared_rows(result_set: ResultSet, pair: tuple[str, str], datasets: Collection[str]) -> list[Row]:
    shared = [row for row in result_set.rows if all(map(row.has, pair))]
    if not shared:
        raise InputError(
            f"{pair[0]} and {pair[1]} have not been run on the same documents. Run both on one dataset."
        )
    named: set[Row] = set()
    for name in datasets:
        found = set(result_set.find_rows(name)).intersection(shared)
        if not found:
            raise unknown("dataset that both were run on", name, dict.fromkeys(row.dataset for row in shared))
        named |= found
    return [row for row in shared if row in named or not datasets]
