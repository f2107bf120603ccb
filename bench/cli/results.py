"""Printing the scores of cells, for the commands that have some."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bench.cli import console

if TYPE_CHECKING:
    from bench.results.scored import Result


def show_results(cells: "Sequence[Result]", as_json: bool) -> None:
    if as_json:
        console.print_json([cell.as_json() for cell in cells])
        return
    from bench.data.cards import bundled_cards

    rows = []
    for cell in cells:
        figures = [f"{cell.scores[name]:.3f}" if cell.scores else "" for name in ("F1@5", "F1@10", "F1@M")]
        remarks = [f"{cell.status}: {cell.reason}"] if cell.reason else ["partial data"] * bool(cell.partial)
        remarks += [f"{cell.left_out} of {cell.scored + cell.left_out} left out"] * bool(cell.left_out)
        dataset = cell.dataset + f" (first {cell.limit})" * bool(cell.limit)
        rows.append(
            [
                dataset,
                cell.system,
                str(cell.seed),
                *figures,
                f"{cell.returned:.1f}" * bool(cell.scores),
                "; ".join(remarks),
            ]
        )
    console.print_rows(["dataset", "system", "seed", "F1@5", "F1@10", "F1@M", "phrases", "notes"], rows)
    print("", *dict.fromkeys(f"profile:{cell.profile}|{cell.signature}" for cell in cells), sep="\n")
    if any(cell.left_out for cell in cells):
        print("This protocol leaves out documents that have no gold of the kind that is scored.")
    for name, card in bundled_cards().items():
        if card.caveat and any(cell.dataset == name for cell in cells):
            print(card.caveat)
