"""The look of all figures: one column wide, and readable without colour vision."""

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import Any, NamedTuple

import matplotlib
import seaborn
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Annotation
from matplotlib.ticker import LogLocator, NullFormatter
from matplotlib.transforms import Bbox

from bench.results.rows import Row

COLUMN_INCHES = 3.4
PALETTE = seaborn.color_palette("colorblind")
GREY = "0.35"
NEEDS_TWO = "it needs two systems on one dataset. Run: bench run --systems all --datasets all"
_NOTE_POINTS = 6
_NAME_CHARACTERS = 30
_DIRECTIONS = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]
_POINT_WEIGHT = 5
"""How much worse it is for a name to cover a point than to cover as much of another name."""


class MissingInputError(Exception):
    """The results lack what a figure needs. The message says what to run."""


class Drawing(NamedTuple):
    figure: Figure
    caption: str


@contextmanager
def styled() -> Iterator[None]:
    own = {
        "font.family": "DejaVu Sans",  # It ships with matplotlib, so figures look the same everywhere.
        "font.size": 7,
        "axes.labelsize": 7.5,
        **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 7),
        **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon", "text.parse_math"], False),
        "axes.formatter.use_mathtext": False,
        "lines.linewidth": 1.0,
        "savefig.dpi": 300,
        "pdf.fonttype": 42,
    }
    settings: Any = seaborn.axes_style("ticks") | seaborn.plotting_context("paper") | own
    with matplotlib.rc_context(settings):
        yield


def canvas(note: str = "", height: float = 2.4) -> tuple[Figure, Axes]:
    """Make a figure with one plot. The `note` goes below it, so that every copy of the figure has it."""
    lines = textwrap.wrap(note, 74)
    figure = Figure((COLUMN_INCHES, height + len(lines) * 1.25 * _NOTE_POINTS / 72), layout="constrained")
    FigureCanvasAgg(figure)
    if lines:
        figure.supxlabel("\n".join(lines), x=0.01, ha="left", fontsize=_NOTE_POINTS, color=GREY)
    return figure, figure.subplots()


def short(name: str) -> str:
    """Shorten a name so that it leaves room for the plot."""
    return name if len(name) <= _NAME_CHARACTERS else f"{name[: _NAME_CHARACTERS - 1]}…"


def line_styles() -> Iterator[dict[str, Any]]:
    """Give styles that differ in both colour and dashes, so that either tells two lines apart."""
    dashes = cycle(["-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1))])
    return ({"color": colour, "linestyle": dash} for colour, dash in zip(cycle(PALETTE), dashes))


def plain_log_ticks(axis: Axis) -> None:
    """Write 0.01 and 1,000 in place of powers of ten, with steps between if the range is short."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high > 50 * low else (1, 2, 5)))
    axis.set_major_formatter(lambda value, _: f"{value:,.0f}" if value >= 1 else f"{value:.10f}".rstrip("0"))
    axis.set_minor_formatter(NullFormatter())


def legend(figure: Figure, axes: Axes, names: Sequence[str], columns: int) -> None:
    # Naming the lines here keeps one whose name starts with "_", which matplotlib would hide.
    figure.legend(axes.lines, names, loc="outside upper center", ncols=columns, columnspacing=1.2)


def label_points(figure: Figure, axes: Axes, points: Sequence[tuple[float, float, str]]) -> None:
    """Put each name beside its point, on whichever side covers the least."""
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    radius, frame = 3 * figure.dpi / 72, axes.get_window_extent()
    centres = axes.transData.transform([(x, y) for x, y, _ in points])
    taken = [Bbox.from_bounds(x - radius, y - radius, 2 * radius, 2 * radius) for x, y in centres]
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.4, "alpha": 0.85}
    labels = [
        axes.annotate(short(name), (x, y), (0, 0), textcoords="offset points", fontsize=6.5, bbox=backing)
        for x, y, name in points
    ]
    options = [[_place(label, *direction) for direction in _DIRECTIONS] for label in labels]
    placed: dict[int, Bbox] = {}
    # In the later rounds, a name that was placed early makes room for those that came after it.
    for at in list(range(len(labels))) * 3:
        others = [box for other, box in placed.items() if other != at]
        costs = [
            round(
                (box.width * box.height - _shared(box, frame))
                + sum(_shared(box, other) for other in others)
                + _POINT_WEIGHT * sum(_shared(box, point) for point in taken)
            )
            for box in options[at]
        ]
        placed[at] = _place(labels[at], *_DIRECTIONS[costs.index(min(costs))]).padded(radius / 3)


def _place(label: Annotation, across: int, up: int) -> Bbox:
    gap = 2.5 if across and up else 4
    label.set(
        position=(gap * across, gap * up),
        ha=("center", "left", "right")[across],
        va=("center", "bottom", "top")[up],
    )
    return label.get_window_extent()


def caveats(rows: Sequence[Row], labels: Sequence[str]) -> str:
    """Write the sentences on partial data and on the datasets themselves that end a note."""
    partial = [r.title for r in rows if any(c.record.partial for label in labels for c in r.scored(label))]
    sentences = [f"Partial data: {', '.join(partial)}."] if partial else []
    sentences += dict.fromkeys(row.record.caveat for row in rows if row.record and row.record.caveat)
    return " ".join(sentences)


def over(rows: Sequence[Row], labels: Sequence[str]) -> str:
    """Say which datasets a figure of several systems covers."""
    lead = "The mean over" if len(rows) > 1 else "On"
    return f"{lead} {', '.join(row.title for row in rows)}. {caveats(rows, labels)}".strip()


def _shared(first: Bbox, second: Bbox) -> float:
    common = Bbox.intersection(first, second)
    return common.width * common.height if common else 0.0
