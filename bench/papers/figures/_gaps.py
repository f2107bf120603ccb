"""The gap between two systems on each dataset, which TNT-KID's Figures 3 and 4 plot against two things."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import StatisticsError, correlation, linear_regression

from bench.reporting import canvas
from bench.reporting.canvas import Drawing, MissingInputError
from bench.reporting.context import Context
from bench.results.dataset_records import DatasetRecord
from bench.results.frame import Seeds
from bench.results.result_set import sign
from bench.results.rows import Row
from bench.scoring.protocols import Protocol, find_protocol
from bench.scoring.selection import find_metric

_METRIC = "F1@10"
_PAIR = ("tntkid", "catseqd")


@dataclass(frozen=True)
class Gaps:
    pair: tuple[str, str]
    names: list[str]
    protocol: Protocol
    published: bool
    """Whether published scores stand in for one of the two, which was not run."""
    points: list[tuple[Row, float]]

    @classmethod
    def between(cls, context: Context) -> "Gaps":
        pair, protocol, paper = (
            context.pair or _PAIR,
            context.protocol,
            context.catalogue.tables["table2"].paper,
        )
        assert paper is not None
        rows = [row for row in context.result_set.rows if row.is_whole_test and not row.stands_apart]
        measured = [label for label in pair if any(row.has(label) for row in rows)]
        figures = {(f.system, f.dataset): f for f in paper.figures() if f.metric == _METRIC}
        if len(measured) == 1:
            # Beside a published figure, ours has to be scored as that paper scored its own.
            protocol = find_protocol(next(f.protocol for f in figures.values() if f.system == _PAIR[0]))

        def score(row: Row, label: str) -> float | None:
            if label in measured:
                return Seeds.of(row, label, find_metric(_METRIC), protocol).mean
            figure = figures.get((label, row.dataset))
            return figure.value if figure else None

        scores = [(row, score(row, pair[0]), score(row, pair[1])) for row in rows if measured]
        titles = context.titles(list(dict.fromkeys(pair)))
        names = [titles[label] if label in measured else f"{titles[label]} (published)" for label in pair]
        points = [
            (row, first - second) for row, first, second in scores if first is not None and second is not None
        ]
        return cls(pair, names, protocol, len(measured) == 1, points)

    def draw(
        self, measure: Callable[[DatasetRecord], float | None], axis: str, origin: str, note: str
    ) -> Drawing:
        placed = [
            (x, gap, row) for row, gap in self.points if row.record and (x := measure(row.record)) is not None
        ]
        if len(placed) < 3:
            raise MissingInputError(
                f"it needs {' and '.join(self.pair)} on three datasets (published scores can stand in for "
                "one). "
                f"Run: bench run --systems {self.pair[0]} --datasets all, or name two others with --pair A,B."
            )
        xs, ys, rows = (list(column) for column in zip(*placed, strict=True))
        against = ", against published scores" if self.published else ""
        remarks = f"{_METRIC} under the {self.protocol.name} protocol{against}."
        remarks = " ".join(filter(None, [remarks, note, canvas.caveats(rows, self.pair)]))
        figure, axes = canvas.canvas(remarks)
        axes.axhline(0, color="0.8", linewidth=0.6)
        try:
            relation = f"Pearson's r = {correlation(xs, ys):.2f} over {len(xs)} datasets".replace("-", "−")
            slope, intercept = linear_regression(xs, ys)
            ends = [min(xs), max(xs)]
            axes.plot(ends, [slope * x + intercept for x in ends], color=canvas.PALETTE[1], linestyle="--")
        except StatisticsError:
            relation = "No correlation can be given: one quantity is constant"
        axes.scatter(xs, ys, s=16, color=canvas.PALETTE[0], zorder=3)
        axes.set(
            xlabel=axis, ylabel="{} of {}\nless that of {}".format(_METRIC, *map(canvas.short, self.names))
        )
        axes.set_title(relation, fontsize=7.5, loc="left")
        axes.margins(0.12)
        canvas.label_points(figure, axes, [(x, y, row.title) for x, y, row in placed])
        lead = f"After {origin}: the {_METRIC} of {self.names[0]} less that of {self.names[1]}. {relation}."
        return Drawing(figure, f"{lead} {remarks} Signature: {sign(self.protocol, [], rows, self.pair)}.")
