"""TNT-KID's Figure 4: the gap between two systems, against the share of test gold seen in training."""

from collections import defaultdict

from bench.papers.figures._gaps import Gaps
from bench.reporting.canvas import Drawing
from bench.reporting.context import Context


def draw(context: Context) -> Drawing:
    gaps, sources = Gaps.between(context), defaultdict(list)
    for row, _ in gaps.points:
        if row.record and row.record.overlap:
            sources[row.record.overlap.training].append(row.title)
    named = "; ".join(f"{training} for {', '.join(titles)}" for training, titles in sources.items())
    remark = " The published system learnt from other, larger sets." if gaps.published else ""
    return gaps.draw(
        lambda record: 100 * record.overlap.share if record.overlap else None,
        "Test keywords that are gold in training (%)",
        "TNT-KID's Figure 4",
        f"Training gold: {named}.{remark}",
    )
