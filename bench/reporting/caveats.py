"""What a reader has to know about the cells of a table, as marks on them and notes below."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from statistics import median_low, stdev

from bench.data.cards import bundled_cards
from bench.reporting.table import Mark, Value
from bench.results.frame import Seeds
from bench.results.records import CellRecord, Pretrained
from bench.results.rows import Row
from bench.text.languages import stemmer_name, uses_porter

PARTIAL, PARTIAL_DOMAIN, FAILURES, REASON = "†", "‡", "!", "§"
_NO_RANKING = Mark("¶", "ranked no further than its own list")
_Places = dict[str, dict[str, None]]
"""The labels of some systems, by the title of a row."""


class Caveats:
    """Collects the notes of one table while its values are made."""

    def __init__(self) -> None:
        self._partial: dict[str, dict[str, None]] = defaultdict(dict)
        self._reasons: dict[str, _Places] = defaultdict(lambda: defaultdict(dict))
        self._training: dict[str, _Places] = defaultdict(lambda: defaultdict(dict))
        self._legend: dict[str, None] = {}
        self._general: dict[str, None] = {}

    def value(self, row: Row, label: str, seeds: Seeds) -> Value:
        """Make the mean over seeds, or a word in its place, with the marks that the cells call for."""
        if label not in row.cells:
            return Value()
        records, measurements = [cell.record for cell in row.cells[label]], seeds.measurements
        marks = tuple(dict.fromkeys(mark for record in records for mark in self.marks(row, label, record)))
        if seeds.unavailable:
            self._reasons[f"{REASON} Unavailable: {seeds.unavailable}"][row.title][label] = None
            return Value(word="n/a", marks=(Mark(REASON, f"unavailable: {seeds.unavailable}"),))
        if not measurements:
            return Value(word="no gold" if row.has(label) else records[0].status, marks=marks)
        values, lengths = [m.value for m in measurements], [m.k for m in measurements if m.k]
        if len(values) > 1:
            self._legend["A figure with ± is the mean over seeds, with their standard deviation."] = None
        if lengths:
            self._legend["In brackets is the length of the lists, as tuned on the other documents."] = None
        matches = measurements[0].tally.matches
        if measurements[0].reads_ranking and matches.k is None and not matches.ranks_further:
            marks += (_NO_RANKING,)
            self._legend["¶ Its ranking ends with its own list. A longer one might score higher."] = None
        deviation = stdev(values) if len(values) > 1 else None
        return Value(seeds.mean, deviation=deviation, k=median_low(lengths) if lengths else None, marks=marks)

    def marks(self, row: Row, label: str, cell: CellRecord) -> list[Mark]:
        marks = []
        if row.record and row.record.caveat:
            self._say(row.record.caveat)
        if label != cell.label:
            self._say(f"{label} was run with other code, settings or inputs than the newest {cell.label}.")
        if cell.reason:
            symbol = FAILURES if cell.predictions else REASON
            marks.append(Mark(symbol, f"{cell.status}: {cell.reason}"))
            # Without the system's own name, one note serves all the systems that have this reason.
            reason = re.sub(rf"^{re.escape(cell.label)} ", "it ", cell.reason.rstrip("."))
            self._reasons[f"{symbol} {cell.status.capitalize()}: {reason}"][row.title][label] = None
        if not cell.predictions:
            return marks
        self._describe(row, label, cell)
        if cell.partial:
            marks.append(Mark(PARTIAL, f"partial: {', '.join(cell.partial)}"))
            self._partial[PARTIAL] |= dict.fromkeys(cell.partial)
        elif cell.pretrained and (short := cell.pretrained.partial):
            marks.append(Mark(PARTIAL_DOMAIN, f"its domain's data was partial: {', '.join(short)}"))
            self._partial[PARTIAL_DOMAIN] |= dict.fromkeys(short)
        return marks

    def notes(self, *, brief: bool = False) -> list[str]:
        """Write the notes. `brief` keeps only those that explain a mark or the form of a figure."""
        leads = {
            PARTIAL: "Tested on or learnt from partial data",
            PARTIAL_DOMAIN: "Pretrained, or trained for its whole domain, on partial data",
        }
        notes = [
            f"{symbol} {lead}: {'; '.join(self._partial[symbol])}."
            for symbol, lead in leads.items()
            if symbol in self._partial
        ]
        notes += [f"{reason} ({_places(places)})." for reason, places in self._reasons.items()]
        notes += self._legend
        if brief:
            return notes
        notes += [f"{_places(places)}: {what}." for what, places in self._training.items()]
        return [*notes, *self._general]

    def _say(self, note: str) -> None:
        self._general[note] = None

    def _describe(self, row: Row, label: str, cell: CellRecord) -> None:
        """Note whatever is unusual in how a cell was made."""
        if cell.imported:
            self._say(f"{label}: imported predictions. What it was trained on is not known here.")
        if cell.saved_model:
            self._say(f"{label}: a saved model. Whether it has seen these documents is not known here.")
        if not uses_porter(cell.language):
            self._say(f"{row.title} is stemmed with {stemmer_name(cell.language)}.")
        usual = row.record.overlap.training if row.record and row.record.overlap else None
        if cell.trained_on:
            self._training[f"trained on {cell.trained_on}, not on the dataset tested"][row.title][label] = (
                None
            )
        elif usual and cell.learnt and cell.learnt.source.endswith("/train") and cell.learnt.source != usual:
            self._say(f"On {row.title}, {label} learnt from {cell.learnt.source}.")
        sources = [
            *([cell.learnt.source] if cell.learnt else ()),
            *(cell.pretrained.sources if cell.pretrained else ()),
        ]
        for card in bundled_cards().values():
            if card.training_caveat and f"{card.name}/train" in sources:
                self._say(card.training_caveat)
        if cell.learnt and cell.learnt.lacking:
            what = f"training may hold copies of {', '.join(cell.learnt.lacking)}, which was not at hand"
            self._training[what][row.title][label] = None
        if cell.pretrained and cell.pretrained.lacking:
            what = f"the domain's data lacked {', '.join(cell.pretrained.lacking)}"
            self._training[what][row.title][label] = None
        for skipped in (note for data in (cell.learnt, cell.pretrained) if data for note in data.skipped):
            self._say(f"Left out of training: {skipped.rstrip('.')}.")
        if cell.pretrained:
            self._training[_domain_note(cell.pretrained)][row.title][label] = None
            if cell.pretrained.use == "text":
                self._say(
                    "No test document was pretrained on, though published scores may rest on test text."
                )


def _domain_note(domain: Pretrained) -> str:
    # Where a large split is learnt from, the learning splits at most select.
    trains_alone = domain.large_split and domain.use != "text"
    used = {
        name: count for name, count in domain.sources.items() if not trains_alone or name.endswith("/train")
    }
    sources = ", ".join(f"{name} ({count:,})" for name, count in used.items())
    without = "" if domain.large_split else ", without the domain's large train split"
    what = {
        "text": f"pretrained on {sources}{without}",
        "labels": f"first learnt from {'' if trains_alone else 'the training parts of '}{sources}, "
        "which is more than the papers' taggers were given",
        "only": f"learnt once for the whole domain from {sources}{without}",
    }
    return f"{what[domain.use]}; {domain.removed:,} copies of test documents were removed"


def _systems(labels: Collection[str]) -> str:
    return ", ".join(labels) if len(labels) < 4 else f"{len(labels)} systems"


def _places(places: Mapping[str, Collection[str]]) -> str:
    rows = defaultdict(list)
    for row, labels in places.items():
        rows[_systems(labels)].append(row)
    return "; ".join(f"{systems} on {', '.join(titles)}" for systems, titles in rows.items())
