"""What each cell did besides scoring: the first place to look when a number is not as expected."""

from bench.reporting.caveats import Caveats
from bench.reporting.table import Table, Value
from bench.results.result_set import ResultSet
from bench.results.rows import Cell

_HEADER = [
    "Dataset",
    "System",
    "Phrases",
    "% not in text",
    "Failed docs",
    "% gold unread",
    "Docs/s",
    "Training s",
    "Given",
    "Removed",
]
_NOTES = [
    "Phrases is the mean number returned for a document, and the next column the share of them "
    "that do not occur in it.",
    "Gold unread is the share of present gold that occurs only beyond what the system read.",
    "Times are wall-clock times of the run that made each cell, with whatever else the machine was doing. "
    "Training is summed over folds, and leaves out the pretraining that a domain's cells share.",
    "Given counts one fold's training and selection documents, of which a profile's budget may read fewer; "
    "Removed, the copies of test documents that were kept from it.",
]


def diagnostics(result_set: ResultSet) -> Table | None:
    table, caveats = Table("Diagnostics", _HEADER, [], facts={"profile": result_set.profile}), Caveats()
    for row in result_set.rows:
        block: list[list[str | Value]] = []
        for label in result_set.labels:
            cells = row.scored(label)
            for cell in cells:
                name = f"{label} (seed {cell.record.seed})" if len(cells) > 1 else label
                marks = tuple(caveats.marks(row, label, cell.record))
                block.append(
                    [row.title, name, Value(cell.matches.returned, ".1f", marks=marks), *_facts(cell)]
                )
        if block:
            table.blocks.append(block)
    table.notes = [*_NOTES, *caveats.notes()]
    return table if table.blocks else None


def _facts(stored: Cell) -> list[Value]:
    cell, matches = stored.record, stored.matches
    gold = int(matches.gold.of_kind("present").listed.sum())
    learnt, domain = cell.learnt, cell.pretrained
    given: tuple[int | None, int | None] = None, None
    if learnt:
        given = learnt.train[0] + learnt.selection[0], learnt.removed[0]
    elif domain:
        given = sum(domain.sources.values()), domain.removed
    return [
        Value(100 * matches.returned_absent / matches.returned if matches.returned else None, ".1f"),
        Value(len(cell.failures), ","),
        Value(100 * cell.gold_unread / gold if gold else None, ".1f"),
        Value(cell.timings.documents_per_second, ",.0f"),
        Value(cell.timings.fit_seconds if learnt or domain else None, ",.1f"),
        *(Value(count, ",") for count in given),
    ]
