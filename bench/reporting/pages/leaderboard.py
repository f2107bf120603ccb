"""The data of the leaderboard that index.html opens on: every score that its filters can ask for."""

from typing import Any

from bench.core.registry import DEFAULT_GROUP
from bench.reporting import choice
from bench.reporting.caveats import Caveats
from bench.reporting.context import Context
from bench.reporting.table import Value
from bench.results.frame import Seeds
from bench.results.result_set import ResultSet
from bench.scoring.protocols import PROTOCOLS, find_protocol
from bench.scoring.selection import find_metrics

_METRICS = ("F1@T", "F1@5", "F1@10", "F1@M", "MAP")


def leaderboard(context: Context) -> dict[str, Any]:
    """Score each system on each dataset, under every protocol and the usual metrics."""
    result_set = context.result_set
    summary = choice.choose(result_set, context.catalogue.tables["summary"])
    rows = [row for row in result_set.rows if any(map(row.has, result_set.labels))]
    labels = [label for label in result_set.labels if any(row.has(label) for row in rows)]
    metrics = {metric.name: metric for metric in (*(context.metrics or ()), *find_metrics(_METRICS))}
    caveats = Caveats()
    scores = {
        name: {
            metric.name: [
                [_entry(caveats.value(row, label, Seeds.of(row, label, metric, protocol))) for row in rows]
                for label in labels
            ]
            for metric in metrics.values()
        }
        for name, protocol in ((name, find_protocol(name, context.gold)) for name in PROTOCOLS)
    }
    return {
        "systems": [
            {"title": title, "kind": _kind(result_set, label), "shown": label in summary.labels}
            for label, title in context.titles(labels).items()
        ],
        "datasets": [
            {
                "name": row.name_with_split,
                "title": row.title,
                "shown": row in (summary.averaged or summary.rows or rows),
            }
            for row in rows
        ],
        "metrics": [{"name": name, "higher": metric.higher_is_better} for name, metric in metrics.items()],
        "scores": scores,
        "notes": caveats.notes(brief=True),
    }


def _kind(result_set: ResultSet, label: str) -> str:
    """Name the narrowest group that a system declares, which is its last."""
    cell = result_set.systems[label]
    kinds = [group for group in cell.groups if group != DEFAULT_GROUP]
    return "imported" if cell.imported else kinds[-1] if kinds else "your own"


def _entry(value: Value) -> list[object] | None:
    if value == Value():
        return None
    return [None if value.number is None else round(value.number, 6), value.text, value.symbols]
