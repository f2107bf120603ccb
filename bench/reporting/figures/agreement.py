"""How far each two systems return the same phrases."""

from itertools import combinations, islice
from statistics import fmean

import numpy as np
import seaborn

from bench.reporting import canvas
from bench.reporting.canvas import Drawing, MissingInputError
from bench.reporting.context import Context
from bench.results.rows import Row

_TOP = 10


def draw(context: Context) -> Drawing:
    labels, rows = context.comparable()
    if not labels:
        raise MissingInputError(canvas.NEEDS_TWO)
    shares = np.mean([_jaccard(row, labels) for row in rows], axis=0)
    note = canvas.over(rows, labels)
    figure, axes = canvas.canvas(note, 3.3 if len(labels) > 6 else 2.6)
    names = list(map(canvas.short, context.titles(labels).values()))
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


def _jaccard(row: Row, labels: list[str]) -> np.ndarray:
    tops = [[set(islice(keys, _TOP)) for keys in row.scored(label)[0].matches.own_lists] for label in labels]
    shares = np.eye(len(labels))
    for first, second in combinations(range(len(labels)), 2):
        each = [
            (both := len(a & b)) / (len(a) + len(b) - both)
            for a, b in zip(tops[first], tops[second], strict=True)
            if a or b
        ]
        shares[first, second] = shares[second, first] = fmean(each) if each else 0.0
    return shares
