"""Figures along positions and steps: TNT-KID's Figures 5 to 7, and TransKP's Figure 3."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bench.reporting.figures import canvas
from bench.reporting.figures.canvas import Drawing, MissingInputError
from bench.reporting.papers import paper_tables
from bench.reporting.result_set import ResultSet, Row, signature
from bench.scoring.protocols import Protocol

_POSITIONS = 256


def fine_tuning(result_set: ResultSet, protocol: Protocol) -> Drawing:
    places = [
        (row, label, row.entries[label].scored[0])
        for row in result_set.rows
        for label in result_set.labels
        if row.has(label)
        and "fine-tuning" in row.entries[label].scored[0].attachments
        and row.entries[label].tallies(protocol)
    ]
    if not places:
        system = paper_tables()["table2"].rivals[1]
        raise MissingInputError(f"run: bench run --systems {system} --datasets inspec,krapivin,semeval")
    rows, titles = [row for row, _, _ in places], result_set.titles([label for _, label, _ in places])
    note = (
        f"{' and '.join(titles.values())}, trained further on each dataset's learning split and scored on "
        f"its test set under the {protocol.name} protocol. Nothing is chosen by these scores."
    )
    if any(cell.pretrained and not cell.pretrained.large_split for _, _, cell in places):
        note += " With no large train split, its first training had included these splits."
    note = f"{note} {canvas.caveats(rows, list(titles))}".strip()
    figure, axes = canvas.canvas(note)
    for (_, _, cell), style in zip(places, canvas.line_styles(), strict=False):
        tallies = result_set.scorer.further(cell, protocol)
        scores = [tally.scores([10])["F1@10"] for tally in tallies.values()]
        axes.plot(list(tallies), scores, marker="o", markersize=2.5, **style)
    axes.set(xlabel="Steps of further training", ylabel="F1@10", ylim=(0, 1.1 * axes.get_ylim()[1]))
    names = [row.title + f" ({titles[label]})" * (len(titles) > 1) for row, label, _ in places]
    canvas.legend(figure, axes, list(map(canvas.short, names)), 3 if len(titles) == 1 else 1)
    return Drawing(figure, f"After TNT-KID's Figure 5: {note} Signature: {signature(protocol, rows)}.")


def attention_diagonal(result_set: ResultSet) -> Drawing:
    paper = paper_tables()["table2"]
    labels = sorted(result_set.labels, key=lambda label: label != paper.rivals[0])
    places = ((row, label) for label in labels for row in _preferring(result_set, paper.figure_dataset))
    found = next(
        (
            (row, label, folds)
            for row, label in places
            if (folds := _kept(result_set, row, label, "attention"))
        ),
        None,
    )
    if found is None:
        raise MissingInputError(
            f"run: bench run --systems {paper.rivals[0]} --datasets {paper.figure_dataset}"
        )
    # Each fold has a model of its own, whose heads have nothing to do with another's.
    row, label, (attention, *other_folds) = found
    diagonals, reach = np.array(attention["diagonal"]), np.array(attention["documents"])
    positions = np.arange(1, len(reach) + 1)
    # Without a causal mask, uniform attention is one over the document's length.
    by_length = -np.diff(reach, append=0) / positions
    uniform = 1 / positions if attention["causal"] else by_length[::-1].cumsum()[::-1] / reach
    name = result_set.titles([label])[label]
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


def keyword_positions(result_set: ResultSet) -> Drawing:
    dataset = paper_tables()["table2"].figure_dataset
    row = next((row for row in _preferring(result_set, dataset) if row.record), None)
    if row is None or row.record is None:
        raise MissingInputError(
            f"run any system on {dataset}, such as: bench run --systems classical --datasets {dataset}"
        )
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


def loss(result_set: ResultSet) -> Drawing:
    paper = paper_tables()["transkp"]
    labels = [label for label, cell in result_set.systems.items() if cell.system in paper.rivals]
    options = [
        (row, {label: folds[0] for label in labels if (folds := _kept(result_set, row, label, "loss"))})
        for row in _preferring(result_set, paper.figure_dataset)
    ]
    row, curves = max(options, key=lambda option: len(option[1]))
    if not curves:
        raise MissingInputError(
            f"run: bench run --systems {','.join(paper.rivals)} --datasets {paper.figure_dataset}"
        )
    learnt = row.entries[next(iter(curves))].scored[0].learnt
    note = f"Training for {row.title}" + (f" ({learnt.source})." if learnt else ".")
    note = f"{note} {canvas.caveats([row], list(curves))}".strip()
    figure, axes = canvas.canvas(note)
    for curve, style in zip(curves.values(), canvas.line_styles(), strict=False):
        axes.plot(*zip(*curve, strict=True), **style)
    axes.set(xlabel="Step", ylabel="Training loss", xlim=(0, None), ylim=(0, None))
    canvas.legend(figure, axes, list(result_set.titles(list(curves)).values()), 1)
    return Drawing(figure, f"After TransKP's Figure 3: the weighted cross-entropy in training. {note}")


def _preferring(result_set: ResultSet, dataset: str) -> Sequence[Row]:
    return sorted(result_set.rows, key=lambda row: (row.dataset != dataset, row.limit is not None))


def _kept(result_set: ResultSet, row: Row, label: str, name: str) -> list[Any]:
    """One diagnostic of the first seed's cell, for each fold. Only built-in neural systems' are known."""
    cell = row.entries[label].scored[0] if row.has(label) else None
    folds = result_set.scorer.store.diagnostics(cell) if cell and "neural" in cell.groups else []
    return [fold[name] for fold in folds if fold.get(name)]
