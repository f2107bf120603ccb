"""TNT-KID's Figure 7: where in their documents the gold phrases occur."""

import numpy as np

from bench.papers.figures._lookup import rows_preferring
from bench.reporting import canvas
from bench.reporting.canvas import Drawing, MissingInputError
from bench.reporting.context import Context

_DATASET = "semeval"
_POSITIONS = 256


def draw(context: Context) -> Drawing:
    row = next((row for row in rows_preferring(context.result_set, _DATASET) if row.record), None)
    if row is None or row.record is None:
        raise MissingInputError(f"run any system, such as: bench run --systems yake --datasets {_DATASET}")
    documents = row.record.documents[: row.limit]
    counts = np.zeros(_POSITIONS, dtype=np.int64)
    for document in documents:
        starts = {at for gold in document.gold for at in gold.positions if at < _POSITIONS}
        counts[list(starts)] += 1
    reach = (np.array([document.tokens for document in documents])[:, None] > np.arange(_POSITIONS)).sum(
        axis=0
    )
    partial = [
        f"Partial data: {s.partial}." for s in row.record.statistics if s.split == "test" and s.partial
    ]
    note = " ".join(
        filter(None, [f"The {len(documents):,} test documents of {row.title}.", *partial, row.record.caveat])
    )
    figure, axes = canvas.canvas(note)
    edges = np.arange(_POSITIONS + 1) + 0.5
    axes.stairs(counts, edges, fill=True, color=canvas.PALETTE[0], linewidth=0)
    even = reach * counts.sum() / max(1, reach.sum())
    axes.plot(edges[1:] - 0.5, even, color="black", linestyle="--", label="If spread evenly over the texts")
    axes.set(
        xlabel="Position (tokens)",
        ylabel="Keywords that start here",
        xlim=(-2, max(1, np.count_nonzero(reach))),
    )
    axes.legend()
    return Drawing(figure, f"After TNT-KID's Figure 7: where occurrences of gold phrases start. {note}")
