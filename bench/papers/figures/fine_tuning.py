"""TNT-KID's Figure 5: a generator's score against steps of further training on each dataset."""

from bench.reporting import canvas
from bench.reporting.canvas import Drawing, MissingInputError
from bench.reporting.context import Context
from bench.results.result_set import sign
from bench.results.rows import Cell
from bench.results.scored import read_answer
from bench.scoring.matches import Matches
from bench.scoring.protocols import Protocol
from bench.scoring.selection import find_metric
from bench.scoring.tally import Tally

_ATTACHMENT = "fine-tuning"
"""It holds the lines of predictions after each stage, by the number of steps."""
_METRIC = "F1@10"


def draw(context: Context) -> Drawing:
    protocol = context.protocol
    places = [
        (row, label, cell, curve)
        for row in context.result_set.rows
        for label in context.result_set.labels
        for cell in row.scored(label)[:1]
        if _ATTACHMENT in cell.record.attachments and (curve := _curve(cell, protocol))
    ]
    if not places:
        raise MissingInputError("run: bench run --systems catseqd --datasets inspec,krapivin,semeval")
    rows = [row for row, *_ in places]
    titles = context.titles(list(dict.fromkeys(label for _, label, *_ in places)))
    note = (
        f"{' and '.join(titles.values())}, trained further on each dataset's learning split and scored on "
        f"its test set under the {protocol.name} protocol. Nothing is chosen by these scores."
    )
    if any(cell.record.pretrained and not cell.record.pretrained.large_split for _, _, cell, _ in places):
        note += " With no large train split, its first training had included these splits."
    note = f"{note} {canvas.caveats(rows, list(titles))}".strip()
    figure, axes = canvas.canvas(note)
    for (*_, curve), style in zip(places, canvas.line_styles(), strict=False):
        axes.plot(list(curve), list(curve.values()), marker="o", markersize=2.5, **style)
    axes.set(xlabel="Steps of further training", ylabel=_METRIC, ylim=(0, 1.1 * axes.get_ylim()[1]))
    names = [f"{row.title} ({titles[label]})" if len(titles) > 1 else row.title for row, label, *_ in places]
    canvas.legend(figure, axes, list(map(canvas.short, names)), 3 if len(titles) == 1 else 1)
    return Drawing(figure, f"After TNT-KID's Figure 5: {note} Signature: {sign(protocol, [], rows, titles)}.")


def _curve(cell: Cell, protocol: Protocol) -> dict[int, float]:
    """Score each stage. The curve is empty if there is no gold, or no attachment of the expected form."""
    attached, metric = cell.scorer.store.attachment(cell.record, _ATTACHMENT), find_metric(_METRIC)
    try:
        stages = {
            int(steps): Matches.of(cell.matches.gold, list(map(read_answer, lines)))
            for steps, lines in attached.items()
        }
        tallies = {steps: Tally(matches, protocol) for steps, matches in ({0: cell.matches} | stages).items()}
        return {steps: metric.evaluate(tally).value for steps, tally in tallies.items() if tally.has_gold}
    except (AttributeError, KeyError, TypeError, ValueError):
        return {}
