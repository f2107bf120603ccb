"""Printing the scores of cells, for the commands that have some."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from bench.cli import console
from bench.core import defaults

if TYPE_CHECKING:
    from bench.results.scored import Result

ResultFolders = Annotated[
    list[Path] | None,
    Option(
        "--results",
        metavar="PATH",
        help=f"A results folder. Repeat it to show several side by side. [default: {defaults.RESULTS}]",
    ),
]
_HEADLINE = ["F1@5", "F1@10", "F1@15", "F1@M", "F1@T"]


def show_results(cells: "Sequence[Result]", as_json: bool) -> None:
    """Print a row for each cell, with the metrics that were chosen, or else the main ones."""
    if as_json:
        console.print_json([cell.as_json() for cell in cells])
        return
    from bench.data.cards import bundled_cards
    from bench.results.rows import origin_path, qualified
    from bench.scoring.selection import DEFAULT_METRICS

    fullest_first = sorted(cells, key=lambda cell: -len(cell.scores))
    names = list(dict.fromkeys(name for cell in fullest_first for name in (*cell.scores, *cell.unavailable)))
    if not names or set(names) == set(DEFAULT_METRICS):
        names = _HEADLINE
    places = Counter((cell.dataset, cell.system, cell.seed, cell.limit) for cell in cells)
    ambiguous = {dataset for (dataset, *_), count in places.items() if count > 1}
    rows = (
        [
            qualified(
                cell.dataset,
                origin_path(cell.origin) if cell.dataset in ambiguous else "",
                f"first {cell.limit}" if cell.limit else "",
            ),
            cell.system,
            str(cell.seed),
            *(_figure(cell, name) for name in names),
            f"{cell.returned:.1f}" if cell.scores else "",
            _remarks(cell),
        ]
        for cell in cells
    )
    console.print_rows(["dataset", "system", "seed", *names, "phrases", "notes"], rows)
    print("", *dict.fromkeys(f"profile:{cell.profile}|{cell.signature}" for cell in cells), sep="\n")
    unanswered: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for cell in cells:
        for name in filter(cell.unavailable.__contains__, names):
            unanswered[name, cell.unavailable[name]][cell.system] = None
    for (name, reason), systems in unanswered.items():
        print(f"{name} is unavailable (n/a) for {', '.join(systems)}: {reason}.")
    if any(cell.left_out for cell in cells):
        print("This protocol leaves out documents that have no gold of the kind that is scored.")
    for name, card in bundled_cards().items():
        if card.caveat and any(cell.dataset == name for cell in cells):
            print(card.caveat)


def _figure(cell: "Result", name: str) -> str:
    if name not in cell.scores:
        return "n/a" if name in cell.unavailable else ""
    figure = f"{cell.scores[name]:.3f}"
    return f"{figure} (k={cell.tuned_k})" if name.endswith("@T") else figure


def _remarks(cell: "Result") -> str:
    remarks = []
    if cell.reason:
        remarks.append(f"{cell.status}: {cell.reason}")
    elif cell.partial:
        remarks.append("partial data")
    if cell.left_out:
        remarks.append(f"{cell.left_out} of {cell.scored + cell.left_out} left out")
    return "; ".join(remarks)
