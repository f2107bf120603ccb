"""What a reader has to know about the cells of a table, as marks on them and notes below."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from statistics import fmean, stdev

from bench.reporting.result_set import Entry, Row
from bench.reporting.table import Mark, Value
from bench.results.records import Pretrained
from bench.text.languages import ENGLISH, stemmer_name

PARTIAL, PARTIAL_DOMAIN, FAILURES, REASON = "†", "‡", "!", "§"
_NO_TEST_TEXT = "No test document was pretrained on, whereas TNT-KID's authors' code pretrains on test text."


class Caveats:
    """Collects the notes of one table while its values are made."""

    def __init__(self) -> None:
        self._partial: dict[str, dict[str, None]] = defaultdict(dict)
        self._reasons: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
        self._general: dict[str, None] = {}
        self._domains: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))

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
                self._domains[_domain_note(cell.pretrained)][row.title][cell.label] = None
                if cell.pretrained.partial and not cell.partial:
                    short = cell.pretrained.partial
                    marks.append(Mark(PARTIAL_DOMAIN, f"its domain's data was partial: {', '.join(short)}"))
                    self._partial[PARTIAL_DOMAIN] |= dict.fromkeys(short)
                if cell.pretrained.use == "text":
                    self._general[_NO_TEST_TEXT] = None
        return tuple(dict.fromkeys(marks))

    def notes(self) -> list[str]:
        leads = {
            PARTIAL: "Tested on or learnt from partial data",
            PARTIAL_DOMAIN: "Pretrained, or trained for its whole domain, on partial data",
        }
        notes = [
            f"{symbol} {lead}: {'; '.join(self._partial[symbol])}."
            for symbol, lead in leads.items()
            if symbol in self._partial
        ]
        notes += [f"{reason} ({_places(places.items())})." for reason, places in self._reasons.items()]
        for what, places in self._domains.items():
            labels = dict.fromkeys(label for own in places.values() for label in own)
            notes.append(f"{_systems(labels)} on {', '.join(places)}: {what}.")
        return [*notes, *self._general]


def _domain_note(domain: Pretrained) -> str:
    sources = ", ".join(f"{name} ({count:,})" for name, count in domain.sources.items())
    without = "" if domain.large_split else ", without the domain's large train split"
    what = {
        "text": f"pretrained on {sources}{without}",
        "labels": f"first learnt from the training parts of {sources}, "
        "which is more than the papers' taggers were given",
        "only": f"learnt once for the whole domain from {sources}"
        + (without or ", of which the large train split trains and the others only select"),
    }
    return f"{what[domain.use]}; {domain.removed:,} copies of test documents were removed"


def _systems(labels: Collection[str]) -> str:
    return ", ".join(labels) if len(labels) < 4 else f"{len(labels)} systems"


def _places(places: Iterable[tuple[str, dict[str, None]]]) -> str:
    return "; ".join(f"{_systems(labels)} on {row}" for row, labels in places)
