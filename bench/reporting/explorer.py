"""The data of explorer.html. All matching is done here: the page only looks up what it is given."""

from collections.abc import Sequence
from itertools import islice
from math import isnan
from typing import Any, NamedTuple

from jinja2.utils import htmlsafe_json_dumps

from bench import text
from bench.core.documents import Example
from bench.reporting.context import Context
from bench.results.frame import long_scores
from bench.results.rows import Row
from bench.scoring.evaluation import gold_spellings
from bench.scoring.metric import Metric
from bench.text.matching import match_gold, merge_repeats, presence

MAX_DOCUMENTS = 25_000
"""The most documents shown of one dataset. A browser cannot hold many more."""
WRONG, NOT_IN_TEXT = -1, -2
"""What stands for a predicted phrase that matches no gold; one that does has that gold phrase's number."""


class Dataset(NamedTuple):
    facts: dict[str, Any]
    documents: Sequence[str]
    """Each is JSON that is safe within a page."""


def explorer_data(context: Context, row: Row, examples: Sequence[Example], metric: Metric) -> Dataset:
    """Describe one row, with each system's first seed."""
    cells = {label: row.scored(label)[0] for label in context.result_set.labels if row.has(label)}
    shown = examples[: row.limit][:MAX_DOCUMENTS]
    predictions = [islice(cell.scorer.store.predictions(cell.record), len(shown)) for cell in cells.values()]
    documents = [_document(example, lines) for example, *lines in zip(shown, *predictions, strict=True)]
    chunks = {chunk for example in shown for chunk in example.document.text.split()}
    found = {
        score.system: score.measurement
        for score in long_scores([row], list(cells), [metric], context.protocol)
        if score.cell is cells[score.system] and score.measurement
    }
    direction, labels = 1 if metric.higher_is_better else -1, list(cells)
    ranked = sorted(found, key=lambda label: -direction * found[label].value)
    scores = {
        label: [None if isnan(x) else round(x, 3) for x in each.by_document[: len(shown)].tolist()]
        for label, each in found.items()
    }
    facts = {
        "title": row.title
        if len(shown) == len(examples[: row.limit])
        else f"{row.title} (first {len(shown):,})",
        "systems": list(context.titles(labels).values()),
        "best": [labels.index(label) for label in ranked],
        "direction": direction,
        "scores": [scores.get(label, [None] * len(shown)) for label in labels],
        "chunks": [text.spelled_stems(chunk, shown[0].language) for chunk in sorted(chunks)],
    }
    return Dataset(facts, documents)


def _document(example: Example, lines: Sequence[dict[str, Any]]) -> str:
    """Write a document with its gold and each system's list as JSON, which takes far less memory."""
    keyed = example.document.keyed_text(example.language)
    listed = match_gold(example, keyed)
    numbers = merge_repeats(listed)
    distinct: dict[int, list[Any]] = {}
    for forms, phrase in zip(gold_spellings(example), listed, strict=True):
        entry = distinct.setdefault(numbers[phrase.forms[0]], [" / ".join(forms), False, []])
        entry[1] |= phrase.present
        entry[2] += phrase.forms
    places = {number: place for place, number in enumerate(distinct)}
    # Systems return many of the same phrases, so each is written once and then referred to.
    spellings = list(dict.fromkeys(spelling for line in lines for spelling in line["keyphrases"]))
    phrases, indices = [], {spelling: index for index, spelling in enumerate(spellings)}
    for spelling, present in zip(spellings, presence(spellings, keyed), strict=True):
        key = text.key(spelling, example.language)
        outcome = places[numbers[key]] if key in numbers else WRONG if present else NOT_IN_TEXT
        phrases.append([spelling, key, outcome])
    document = {
        "id": example.document.id,
        "title": example.document.title,
        "text": " ".join(example.document.text.split()),
        "gold": list(distinct.values()),
        "phrases": phrases,
        "lists": [line.get("error") or [indices[p] for p in line["keyphrases"]] for line in lines],
    }
    return htmlsafe_json_dumps(document, separators=(",", ":"))
