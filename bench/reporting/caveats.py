"""What a reader has to know about the cells of a table, as marks on them and notes below."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean, stdev

from bench.languages import ENGLISH, stemmer_name
from bench.reporting.board import Entry, Row
from bench.reporting.table import Mark, Value

PARTIAL, PARTIAL_PRETRAINING, FAILURES, REASON = "†", "‡", "!", "§"


class Caveats:
    """Collects the notes of one table while its values are made."""

    def __init__(self) -> None:
        self._partial: dict[str, dict[str, None]] = defaultdict(dict)
        self._reasons: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
        self._general: dict[str, None] = {}
        self._domains: dict[str, dict[str, None]] = defaultdict(dict)

    def value(self, row: Row, label: str, numbers: list[float], form: str = ".3f") -> Value:
        """The mean of `numbers`, one for each seed, with the marks that the system's cells call for."""
        entry = row.entries.get(label)
        if entry is None:
            return Value()
        marks = self.marks(row, entry)
        if not numbers:
            return Value(word="no gold" if entry.scored else entry.cells[0].status, marks=marks)
        if len(numbers) > 1:
            self._general["A figure with ± is the mean over seeds, with their standard deviation."] = None
        return Value(
            fmean(numbers), form, deviation=stdev(numbers) if len(numbers) > 1 else None, marks=marks
        )

    def marks(self, row: Row, entry: Entry) -> tuple[Mark, ...]:
        marks = []
        if row.record and row.record.caveat:
            self._general[row.record.caveat] = None
        for cell in entry.cells:
            if cell.reason:
                symbol = FAILURES if cell.predictions else REASON
                marks.append(Mark(symbol, f"{cell.status}: {cell.reason}"))
                self._reasons[f"{symbol} {cell.status.capitalize()}: {cell.reason.rstrip('.')}"][row.title][
                    cell.label
                ] = None
            if not cell.predictions:
                continue
            if cell.imported:
                self._general[
                    f"{cell.label}: imported predictions. What it was trained on is not known here."
                ] = None
            if cell.language != ENGLISH:
                self._general[f"{row.title} is stemmed with {stemmer_name(cell.language)}."] = None
            if (
                cell.learnt
                and row.record
                and row.record.overlap
                and cell.learnt.source.endswith("/train")
                and cell.learnt.source != row.record.overlap.training
            ):
                self._general[f"On {row.title}, {cell.label} learnt from {cell.learnt.source}."] = None
            if cell.partial:
                marks.append(Mark(PARTIAL, f"partial: {', '.join(cell.partial)}"))
                self._partial[PARTIAL] |= dict.fromkeys(cell.partial)
            if cell.pretrained:
                sources = ", ".join(f"{name} ({count:,})" for name, count in cell.pretrained.sources.items())
                without = "" if cell.pretrained.large_split else ", without the domain's large train split"
                self._domains[
                    f"{sources}{without}; {cell.pretrained.removed:,} copies of test documents were removed"
                ][row.title] = None
                if cell.pretrained.partial and not cell.partial:
                    marks.append(
                        Mark(
                            PARTIAL_PRETRAINING,
                            f"pretrained on partial data: {', '.join(cell.pretrained.partial)}",
                        )
                    )
                    self._partial[PARTIAL_PRETRAINING] |= dict.fromkeys(cell.pretrained.partial)
        return tuple(dict.fromkeys(marks))

    def notes(self) -> list[str]:
        leads = {
            PARTIAL: "Tested on or learnt from partial data",
            PARTIAL_PRETRAINING: "Pretrained on partial data",
        }
        notes = [
            f"{symbol} {lead}: {'; '.join(self._partial[symbol])}."
            for symbol, lead in leads.items()
            if symbol in self._partial
        ]
        notes += [f"{reason} ({_places(places.items())})." for reason, places in self._reasons.items()]
        notes += [
            f"Pretraining documents for {', '.join(rows)}: {what}." for what, rows in self._domains.items()
        ]
        if self._domains:
            notes.append(
                "No test document was pretrained on, whereas TNT-KID's authors' code pretrains on test text."
            )
        return [*notes, *self._general]


def _places(places: Iterable[tuple[str, dict[str, None]]]) -> str:
    return "; ".join(
        f"{', '.join(labels) if len(labels) < 4 else f'{len(labels)} systems'} on {row}"
        for row, labels in places
    )
