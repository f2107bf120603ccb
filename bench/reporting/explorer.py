"""The data of explorer.html. All matching is done here: the page only looks up what it is given."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from jinja2.utils import htmlsafe_json_dumps

from bench import text
from bench.core.documents import Example
from bench.reporting.result_set import ResultSet, Row
from bench.scoring.metrics import aggregate
from bench.scoring.protocols import Protocol
from bench.text.matching import merge_repeats

MAX_DOCUMENTS = 25_000
"""Of one dataset. A browser cannot hold many more."""
WRONG, NOT_IN_TEXT = -1, -2
"""What stands for a predicted phrase that matches no gold; one that does has that gold phrase's number."""


class Dataset(NamedTuple):
    facts: dict[str, Any]
    documents: Sequence[str]
    """Each as JSON that is safe within a page."""


def explorer_data(
    result_set: ResultSet, row: Row, examples: Sequence[Example], protocol: Protocol
) -> Dataset:
    """One row, under each system's first seed."""
    cells = {label: row.entries[label].scored[0] for label in result_set.labels if row.has(label)}
    predictions = [result_set.scorer.store.predictions(cell) for cell in cells.values()]
    gold = result_set.scorer.gold(next(iter(cells.values())))
    documents, chunks = [], set()
    for example, listed, *lines in islice(
        zip(examples[: row.limit], gold, *predictions, strict=True), MAX_DOCUMENTS
    ):
        numbers = merge_repeats(listed)
        spelled = [" / ".join(forms) for forms in example.gold if any(map(text.tokens, forms))]
        distinct: dict[int, list[Any]] = {}
        for spelling, phrase in zip(spelled, listed, strict=True):
            entry = distinct.setdefault(numbers[phrase.forms[0]], [spelling, False, []])
            entry[1] |= phrase.present
            entry[2] += phrase.forms
        places = {number: place for place, number in enumerate(distinct)}
        # Systems return many of the same phrases, so each is written once and then referred to.
        phrases: dict[str, tuple[int, str, int]] = {}
        for line in lines:
            for spelling, present in zip(line["keyphrases"], line["present"], strict=True):
                if spelling not in phrases:
                    key = text.key(spelling, row.language)
                    outcome = places[numbers[key]] if key in numbers else WRONG if present else NOT_IN_TEXT
                    phrases[spelling] = len(phrases), key, outcome
        passage = example.document.text.split()
        chunks.update(passage)
        document = {
            "id": example.document.id,
            "title": example.document.title,
            "text": " ".join(passage),
            "gold": list(distinct.values()),
            "phrases": [[spelling, key, outcome] for spelling, (_, key, outcome) in phrases.items()],
            "lists": [line.get("error") or [phrases[p][0] for p in line["keyphrases"]] for line in lines],
        }
        # As text it takes a fraction of the memory.
        documents.append(htmlsafe_json_dumps(document, separators=(",", ":")))
    scores = []
    for cell in cells.values():
        tally = result_set.scorer.tally(cell, protocol)
        scores.append(
            np.where(tally.counted, aggregate(tally.statistics("10"), protocol)[2].round(3), -1)[
                :MAX_DOCUMENTS
            ].tolist()
        )
    facts = {
        "title": row.title + f" (first {MAX_DOCUMENTS:,})" * (len(gold) > MAX_DOCUMENTS),
        "systems": list(result_set.titles(list(cells)).values()),
        "means": [
            result_set.scorer.tally(cell, protocol).scores([10]).values.get("F1@10", 0)
            for cell in cells.values()
        ],
        "scores": scores,
        "chunks": [text.spelled_stems(chunk, row.language) for chunk in sorted(chunks)],
    }
    return Dataset(facts, documents)
