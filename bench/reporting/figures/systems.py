"""Figures of all the systems at once: how far they agree, and what their quality costs in time."""

from itertools import combinations, islice
from statistics import fmean, harmonic_mean

import numpy as np
import seaborn

from bench.reporting.figures import canvas
from bench.reporting.figures.canvas import Drawing, MissingInputError
from bench.reporting.result_set import ResultSet, Row, signature
from bench.scoring.protocols import Protocol

_TOP = 10
_RUN_MORE = "it needs two systems on one dataset. Run: bench run --systems classical --datasets all"


def agreement(result_set: ResultSet) -> Drawing:
    labels, rows = _comparable(result_set)
    shares = np.mean([_jaccard(result_set, row, labels) for row in rows], axis=0)
    note = _over(rows, labels)
    figure, axes = canvas.canvas(note, 3.3 if len(labels) > 6 else 2.6)
    names = list(map(canvas.short, result_set.titles(labels).values()))
    seaborn.heatmap(
        100 * shares[1:, :-1],
        mask=~np.tri(len(labels) - 1, dtype=bool),
        xticklabels=names[:-1],
        yticklabels=names[1:],
        cmap="viridis",
        vmin=0,
        annot=len(labels) <= 16,
        fmt=".0f",
        annot_kws={"fontsize": 6},
        linewidths=0.4,
        cbar=len(labels) > 16,
        ax=axes,
    )
    axes.set_xticklabels(names[:-1], rotation=50, ha="right", rotation_mode="anchor")
    axes.set_yticklabels(names[1:], rotation=0)
    axes.tick_params(length=0, labelsize=6.5)
    axes.set_title(f"Top {_TOP} phrases in common (Jaccard, %)", fontsize=7.5, loc="right")
    lead = f"How far two systems return the same phrases: the mean Jaccard index of their top {_TOP}, by key."
    return Drawing(figure, f"{lead} Documents on which neither returns any are left out. {note}")


def quality_speed(result_set: ResultSet, protocol: Protocol) -> Drawing:
    labels, rows = _comparable(result_set)
    points, devices = {}, set()
    for label in labels:
        cells = [cell for row in rows for cell in row.entries[label].scored]
        scores = [row.entries[label].values(protocol, "F1@10") for row in rows]
        speeds = [cell.timings.documents_per_second or 0 for cell in cells]
        if all(scores) and all(speeds):
            points[label] = harmonic_mean(speeds), fmean(map(fmean, scores))
            devices |= {
                f"{c.threads} CPU thread{'s' * (c.threads != 1)}" if c.device == "cpu" else str(c.device)
                for c in cells
            }
    if len(points) < 2:
        raise MissingInputError(_RUN_MORE)
    note = (
        f"{_over(rows, labels)} The {protocol.name} protocol. Speeds are wall-clock times of the runs "
        f"that made the results ({', '.join(sorted(devices))}), whatever else the machine was doing."
    )
    if untimed := result_set.titles([label for label in labels if label not in points]):
        note += f" No speed is known for {', '.join(untimed.values())}."
    figure, axes = canvas.canvas(note, 2.7)
    for learns, name, marker, colour in ((True, "Learns from data", "o", 0), (False, "Does not", "^", 1)):
        if kind := [point for label, point in points.items() if _learns(rows[0], label) == learns]:
            axes.scatter(
                [x for x, _ in kind],
                [y for _, y in kind],
                s=16,
                marker=marker,
                color=canvas.PALETTE[colour],
                label=name,
            )
    axes.set(xlabel="Documents a second", ylabel="F1@10", xscale="log")
    axes.margins(0.12)
    canvas.plain_log_ticks(axes.xaxis)
    figure.legend(loc="outside upper center", ncols=2, handletextpad=0)
    canvas.label_points(
        figure, axes, [(*points[label], name) for label, name in result_set.titles(list(points)).items()]
    )
    return Drawing(
        figure, f"Quality against the speed of extraction. {note} Signature: {signature(protocol, rows)}."
    )


def _comparable(result_set: ResultSet) -> tuple[list[str], list[Row]]:
    """Whole benchmarks if the systems share any, and otherwise whatever rows they share."""
    for rows in ([row for row in result_set.rows if row.counts_in_averages], result_set.rows):
        labels, shared = result_set.common(result_set.main_labels, rows)
        if len(labels) > 1:
            return labels, shared
    raise MissingInputError(_RUN_MORE)


def _over(rows: list[Row], labels: list[str]) -> str:
    lead = "The mean over" if len(rows) > 1 else "On"
    return f"{lead} {', '.join(row.title for row in rows)}. {canvas.caveats(rows, labels)}".strip()


def _learns(row: Row, label: str) -> bool:
    cell = row.entries[label].scored[0]
    return bool(cell.learnt or cell.pretrained)


def _jaccard(result_set: ResultSet, row: Row, labels: list[str]) -> np.ndarray:
    tops = [
        [set(islice(keys, _TOP)) for keys in result_set.scorer.predicted(row.entries[label].scored[0])]
        for label in labels
    ]
    shares = np.eye(len(labels))
    for first, second in combinations(range(len(labels)), 2):
        each = [
            (both := len(a & b)) / (len(a) + len(b) - both)
            for a, b in zip(tops[first], tops[second], strict=True)
            if a or b
        ]
        shares[first, second] = shares[second, first] = fmean(each) if each else 0.0
    return shares
