"""What each system's quality costs in time."""

from statistics import fmean, harmonic_mean

from bench.reporting import canvas
from bench.reporting.canvas import Drawing, MissingInputError
from bench.reporting.context import Context
from bench.results.frame import Seeds
from bench.results.records import CellRecord
from bench.results.result_set import sign
from bench.results.rows import Row


def draw(context: Context) -> Drawing:
    (labels, rows), protocol, metric = context.comparable(), context.protocol, context.headline
    points, devices = {}, set[str]()
    for label in labels:
        records = [cell.record for row in rows for cell in row.scored(label)]
        scores = [mean for row in rows if (mean := Seeds.of(row, label, metric, protocol).mean) is not None]
        speeds = [record.timings.documents_per_second or 0 for record in records]
        if len(scores) == len(rows) and all(speeds):
            points[label] = harmonic_mean(speeds), fmean(scores)
            devices.update(map(_device, records))
    if len(points) < 2:
        raise MissingInputError(canvas.NEEDS_TWO)
    note = (
        f"{canvas.over(rows, labels)} The {protocol.name} protocol. Speeds are wall-clock times of the runs "
        f"that made the results ({', '.join(sorted(devices))}), whatever else the machine was doing."
    )
    if unplaced := context.titles([label for label in labels if label not in points]):
        note += f" The speed or the {metric.name} of {', '.join(unplaced.values())} is not known."
    signature = sign(protocol, [metric], rows, points)
    figure, axes = canvas.canvas(note, 4.4 if len(points) > 16 else 2.7)
    for learns, name, marker, colour in ((True, "Learns from data", "o", 0), (False, "Does not", "^", 1)):
        if kind := [point for label, point in points.items() if _learns(rows[0], label) == learns]:
            axes.scatter(
                [x for x, _ in kind],
                [y for _, y in kind],
                s=16,
                marker=marker,
                color=canvas.PALETTE[colour],
                label=name,
            )
    axes.set(xlabel="Documents a second", ylabel=metric.name, xscale="log")
    axes.margins(0.2, 0.06)
    canvas.plain_log_ticks(axes.xaxis)
    figure.legend(loc="outside upper center", ncols=2, handletextpad=0)
    canvas.label_points(
        figure, axes, [(*points[label], name) for label, name in context.titles(list(points)).items()]
    )
    return Drawing(figure, f"Quality against the speed of extraction. {note} Signature: {signature}.")


def _device(record: CellRecord) -> str:
    if record.device != "cpu":
        return str(record.device)
    return "1 CPU thread" if record.threads == 1 else f"{record.threads} CPU threads"


def _learns(row: Row, label: str) -> bool:
    record = row.scored(label)[0].record
    return bool(record.learnt or record.pretrained or record.saved_model)
