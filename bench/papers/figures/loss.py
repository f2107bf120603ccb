"""TransKP's Figure 3: the training loss of its two variants."""

from bench.papers.figures._lookup import diagnostic, rows_preferring
from bench.reporting import canvas
from bench.reporting.canvas import Drawing, MissingInputError
from bench.reporting.context import Context

_SYSTEMS, _DATASET = ("transkp-glove", "transkp"), "kp20k"


def draw(context: Context) -> Drawing:
    labels = [label for label, cell in context.result_set.systems.items() if cell.system in _SYSTEMS]
    options = [
        (row, {label: folds[0] for label in labels if (folds := diagnostic(row, label, "loss"))})
        for row in rows_preferring(context.result_set, _DATASET)
    ]
    row, curves = max(options, key=lambda option: len(option[1]))
    if not curves:
        raise MissingInputError(f"run: bench run --systems {','.join(_SYSTEMS)} --datasets {_DATASET}")
    learnt = row.scored(next(iter(curves)))[0].record.learnt
    note = f"Training for {row.title}" + (f" ({learnt.source})." if learnt else ".")
    note = f"{note} {canvas.caveats([row], list(curves))}".strip()
    figure, axes = canvas.canvas(note)
    for curve, style in zip(curves.values(), canvas.line_styles(), strict=False):
        axes.plot(*zip(*curve, strict=True), **style)
    axes.set(xlabel="Step", ylabel="Training loss", xlim=(0, None), ylim=(0, None))
    canvas.legend(figure, axes, list(context.titles(list(curves)).values()), 1)
    return Drawing(figure, f"After TransKP's Figure 3: the weighted cross-entropy in training. {note}")
