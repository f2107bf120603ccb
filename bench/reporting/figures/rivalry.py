"""TNT-KID's Figures 3 and 4: what the gap between two systems goes with, across datasets."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from statistics import StatisticsError, correlation, fmean, linear_regression

from bench.reporting.figures import canvas
from bench.reporting.figures.canvas import Drawing, MissingInputError
from bench.reporting.papers import paper_tables
from bench.reporting.result_set import ResultSet, Row, signature
from bench.results.dataset_records import DatasetRecord
from bench.scoring.protocols import Protocol, find_protocol

_METRIC = "F1@10"


def keyword_count(result_set: ResultSet, protocol: Protocol, pair: tuple[str, str] | None) -> Drawing:
    def present(record: DatasetRecord) -> float:
        return fmean(sum(bool(gold.positions) for gold in document.gold) for document in record.documents)

    gaps = _Gaps.between(result_set, protocol, pair)
    return gaps.draw(present, "Present keywords in a document", "TNT-KID's Figure 3", "")


def overlap(result_set: ResultSet, protocol: Protocol, pair: tuple[str, str] | None) -> Drawing:
    gaps, sources = _Gaps.between(result_set, protocol, pair), defaultdict(list)
    for row, _ in gaps.points:
        if row.record and row.record.overlap:
            sources[row.record.overlap.training].append(row.title)
    named = "; ".join(f"{training} for {', '.join(titles)}" for training, titles in sources.items())
    return gaps.draw(
        lambda record: 100 * record.overlap.share if record.overlap else None,
        "Test keywords that are gold in training (%)",
        "TNT-KID's Figure 4",
        f"Training gold: {named}." + " The published system learnt from other, larger sets." * gaps.published,
    )


@dataclass(frozen=True)
class _Gaps:
    pair: tuple[str, str]
    names: list[str]
    protocol: Protocol
    published: bool
    points: list[tuple[Row, float]]

    @classmethod
    def between(cls, result_set: ResultSet, protocol: Protocol, pair: tuple[str, str] | None) -> "_Gaps":
        paper = paper_tables()["table2"]
        pair = pair or (paper.rivals[0], paper.rivals[1])
        measured = [label for label in pair if any(row.has(label) for row in result_set.rows)]
        figures = {(f.system, f.dataset): f for f in paper.figures if f.metric == _METRIC}
        if len(measured) == 1:
            # Beside a published figure, ours has to be scored as that paper scored its own.
            protocol = find_protocol(next(f.protocol for f in paper.figures if f.system == paper.rivals[0]))

        def score(row: Row, label: str) -> float | None:
            if label in measured:
                values = row.entries[label].values(protocol, _METRIC) if row.has(label) else []
                return fmean(values) if values else None
            figure = figures.get((label, row.dataset))
            return figure.value if figure else None

        scores = [
            (row, score(row, pair[0]), score(row, pair[1]))
            for row in result_set.rows
            if row.limit is None and measured
        ]
        titles = result_set.titles(measured)
        names = [titles.get(label) or f"{paper.columns.get(label, label)} (published)" for label in pair]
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
        against = ", against published scores" * self.published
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
        return Drawing(figure, f"{lead} {remarks} Signature: {signature(self.protocol, rows)}.")
