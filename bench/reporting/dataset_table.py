"""The table of what the datasets hold."""

from collections.abc import Iterable

from bench.data.statistics import Statistics
from bench.reporting.caveats import PARTIAL
from bench.reporting.table import Mark, Table, Value
from bench.results.result_set import ResultSet

_AVERAGES = ["Avg. doc. length", "Avg. kw.", "% present kw.", "Avg. present kw."]
_COUNTS = ["Gold", "Present", "Distinct present", "Docs with present"]


def table1(result_set: ResultSet) -> Table:
    rows = [row for row in result_set.rows if row.split == "test" and not row.stands_apart]
    # A dataset that has a full run and a `--limit` run is still one dataset.
    records = {row.title.removesuffix(f" (first {row.limit})"): row.record for row in rows if row.record}
    table = statistics_table([(title, record.statistics) for title, record in records.items()])
    table.notes += dict.fromkeys(record.caveat for record in records.values() if record.caveat)
    for row in rows:
        if all(record.name != row.dataset for record in records.values()):
            cell = next(iter(row.cells.values()))[0].record
            table.notes.append(f"{row.title} {cell.status}: {(cell.reason or '').rstrip('.')}.")
    return table


def statistics_table(datasets: Iterable[tuple[str, list[Statistics]]]) -> Table:
    table = Table("Table 1: the datasets", ["Dataset", "No. docs", *_AVERAGES, *_COUNTS], [])
    table.notes.append(
        "Length counts words between white space. Keywords are counted as listed, except under Distinct."
    )
    for title, splits in datasets:
        table.blocks.append([_row(title, split) for split in splits])
        table.notes += [f"{PARTIAL} Partial: {split.partial}." for split in splits if split.partial]
    return table


def _row(title: str, split: Statistics) -> list[str | Value]:
    marks = (Mark(PARTIAL, f"partial: {split.partial}"),) if split.partial else ()
    ratios = [
        (split.words, split.documents),
        (split.gold, split.documents),
        (100 * split.present, split.gold),
        (split.present, split.documents),
    ]
    counts = [split.gold, split.present, split.distinct_present, split.documents_with_present]
    return [
        f"{title}-{split.split}",
        Value(split.documents, ",", marks=marks),
        *(Value(top / bottom if bottom else None, ".2f") for top, bottom in ratios),
        *(Value(count, ",") for count in counts),
    ]
