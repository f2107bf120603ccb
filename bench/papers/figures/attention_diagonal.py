"""TNT-KID's Figure 6: the attention that each position pays to itself."""

import numpy as np

from bench.papers.figures._lookup import diagnostic, rows_preferring
from bench.reporting import canvas
from bench.reporting.canvas import Drawing, MissingInputError
from bench.reporting.context import Context

_SYSTEM, _DATASET = "tntkid", "semeval"


def draw(context: Context) -> Drawing:
    labels = sorted(context.result_set.labels, key=lambda label: label != _SYSTEM)
    places = ((row, label) for label in labels for row in rows_preferring(context.result_set, _DATASET))
    found = next(((*place, folds) for place in places if (folds := diagnostic(*place, "attention"))), None)
    if found is None:
        raise MissingInputError(f"run: bench run --systems {_SYSTEM} --datasets {_DATASET}")
    # Each fold has a model of its own, whose heads have nothing to do with another's.
    row, label, (attention, *other_folds) = found
    diagonals, reach = np.array(attention["diagonal"]), np.array(attention["documents"])
    positions = np.arange(1, len(reach) + 1)
    # Without a causal mask, uniform attention is one over the document's length.
    by_length = -np.diff(reach, append=0) / positions
    uniform = 1 / positions if attention["causal"] else by_length[::-1].cumsum()[::-1] / reach
    name = context.titles([label])[label]
    note = f"Last layer of {name}, on {reach[0]:,} documents of {row.title}"
    note += " (first fold)." if other_folds else "."
    note = f"{note} {canvas.caveats([row], [label])}".strip()
    figure, axes = canvas.canvas(note, 2.6)
    for diagonal, style in zip(diagonals, canvas.line_styles(), strict=False):
        axes.plot(positions, np.where(diagonal > 0, diagonal, np.nan), linewidth=0.8, **style)
    axes.plot(positions, uniform, color="black", linewidth=1.3)
    axes.set(xlabel="Position (pieces)", ylabel="Mean attention to itself", xscale="log", yscale="log")
    for axis in (axes.xaxis, axes.yaxis):
        canvas.plain_log_ticks(axis)
    canvas.legend(figure, axes, [*(f"Head {head}" for head in range(1, len(diagonals) + 1)), "Uniform"], 3)
    return Drawing(
        figure,
        f"After TNT-KID's Figure 6: the attention that each position pays to itself. {note} "
        "Under a causal mask even uniform attention peaks at the start, so only a head's distance from "
        "that curve is learnt.",
    )
