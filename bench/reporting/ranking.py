"""Marking the best figure among some systems, and those that cannot be told from it."""

from collections.abc import Sequence
from dataclasses import replace

from bench.reporting.table import Mark, Value
from bench.scoring.metric import Measurement
from bench.scoring.significance import ALPHA, RESAMPLES, bootstrap, holm

TIED = Mark("°", "not significantly below the best")
LEGEND = (
    "Bold is the best on a dataset; ° is not significantly below it (paired bootstrap over documents, "
    f"{RESAMPLES:,} resamples, Holm's correction, level {ALPHA})."
)


def bold_best(values: Sequence[Value], higher_is_better: bool) -> list[Value]:
    numbers = [value.number for value in values if value.number is not None]
    if len(numbers) < 2 or not any(numbers):
        return list(values)
    best = max(numbers) if higher_is_better else min(numbers)
    return [replace(value, bold=value.number == best) for value in values]


def mark_ties(values: Sequence[Value], subjects: Sequence[Sequence[Measurement]]) -> list[Value]:
    """Test each system's measurements, if it has any, against those of the first bold value."""
    marked, best = list(values), next((at for at, value in enumerate(values) if value.bold), None)
    if best is None:
        return marked
    others = [at for at, subject in enumerate(subjects) if subject and at != best]
    leader, *estimates = bootstrap([subjects[at] for at in (best, *others)])
    p_values = holm([leader.minus(estimate).p_value for estimate in estimates])
    for at, p_value in zip(others, p_values, strict=True):
        if p_value >= ALPHA and not values[at].bold:
            marked[at] = replace(values[at], marks=(TIED, *values[at].marks))
    return marked
