"""explorer.html and the files that it loads as they are needed. The page only shows what it is given."""

import base64
import gzip
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from math import isnan
from pathlib import Path
from typing import Any

from bench import text
from bench.core.documents import Example
from bench.io import files
from bench.reporting.context import Context
from bench.reporting.pages.marks import Marked, Marker
from bench.reporting.pages.rendering import write_page
from bench.results.frame import long_scores
from bench.results.result_set import sign
from bench.results.rows import Cell, Row
from bench.results.scored import read_answer
from bench.scoring.evaluation import gold_spellings
from bench.scoring.matches import GoldDocument
from bench.scoring.metric import Measurement, Metric
from bench.scoring.protocols import Protocol
from bench.scoring.tally import gold_groups
from bench.text.keys import chunk_tokens
from bench.text.stemmers import stemmer

PAGE, DATA = "explorer.html", "explorer-data"
MAX_DOCUMENTS = 25_000
"""The most documents shown of one dataset."""
_DOCUMENTS_IN_FILE = 100
_TITLE_CHARACTERS = 110


def write_explorer(
    folder: Path, context: Context, metric: Metric, texts: Mapping[Row, Sequence[Example]], lacking: list[str]
) -> None:
    """Write the page for the rows whose `texts` are at hand. `lacking` has the titles of the others."""
    datasets = [
        {
            "name": row.name_with_split,
            "title": row.title + (f" (first {MAX_DOCUMENTS:,})" if len(examples) > MAX_DOCUMENTS else ""),
            "file": _write_dataset(folder / DATA, context, metric, row, examples[:MAX_DOCUMENTS]),
        }
        for row, examples in ((row, examples[: row.limit]) for row, examples in texts.items())
    ]
    signature = sign(context.protocol, [metric], texts, context.result_set.labels)
    write_page(
        folder / PAGE,
        datasets=datasets,
        folder=DATA,
        metric=metric,
        protocol=context.protocol,
        lacking=lacking,
        signature=f"profile:{context.result_set.profile}|{signature}",
    )


def _write_dataset(
    folder: Path, context: Context, metric: Metric, row: Row, examples: Sequence[Example]
) -> str:
    """Describe one row with each system's first seed, and return the name of the file that lists the rest."""
    cells = {label: row.scored(label)[0] for label in context.result_set.labels if row.has(label)}
    scores = {
        score.system: score
        for score in long_scores([row], list(cells), [metric], context.protocol)
        if score.cell is cells[score.system]
    }
    measured = {label: score.measurement for label, score in scores.items() if score.measurement}
    sign = 1 if metric.higher_is_better else -1
    first = next(iter(cells.values()))
    lists = (_lists(cell, measured.get(label), context.protocol) for label, cell in cells.items())
    documents = (
        _document(example, gold, context.protocol, own)
        for example, gold, *own in zip(examples, first.matches.gold.documents, *lists, strict=False)
    )
    parts = []
    while part := list(islice(documents, _DOCUMENTS_IN_FILE)):
        chunks = sorted({chunk for document in part for chunk in document["text"].split()})
        spelled = [text.spelled_stems(chunk, examples[0].language) for chunk in chunks]
        parts.append(_write_data(folder, {"documents": part, "chunks": spelled}))
    systems = [
        {
            "label": label,
            "title": title,
            "score": measured[label].value if label in measured else None,
            "scores": _by_document(measured.get(label), len(examples)),
            "unavailable": scores[label].unavailable if label in scores else "",
        }
        for label, title in context.titles(list(cells)).items()
    ]
    listing = {
        "systems": systems,
        "best": sorted(measured, key=lambda label: -sign * measured[label].value),
        "ids": [example.document.id for example in examples],
        "titles": [(e.document.title or e.document.body)[:_TITLE_CHARACTERS] for e in examples],
        "parts": parts,
        "partSize": _DOCUMENTS_IN_FILE,
        "search": _write_data(folder, _search_index(examples)),
    }
    return _write_data(folder, listing)


def _by_document(measurement: Measurement | None, count: int) -> list[float | None]:
    if measurement is None:
        return [None] * count
    return [None if isnan(value) else round(value, 4) for value in measurement.by_document[:count].tolist()]


def _lists(cell: Cell, measurement: Measurement | None, protocol: Protocol) -> Iterator[Marked | str]:
    """Yield a system's marked list for each document, or the error with which it failed there."""
    marker = Marker(measurement.cut if measurement else cell.scorer.tally(cell.record, protocol).cut("M"))
    for index, line in enumerate(cell.scorer.store.predictions(cell.record)):
        yield line.get("error") or marker.mark(index, read_answer(line))


def _document(
    example: Example, gold: GoldDocument, protocol: Protocol, lists: Sequence[Marked | str]
) -> dict[str, Any]:
    """Describe a document, its gold as the protocol counts it, and each system's list."""
    spellings, scored = list(gold_spellings(example)), gold_groups(gold.phrases, protocol)
    others = sorted(set(range(len(gold.phrases))).difference(*scored))
    # Systems return many of the same phrases, so each is written once and then referred to.
    phrases = dict.fromkeys(phrase for own in lists if isinstance(own, Marked) for phrase in own.phrases)
    numbers = {phrase: number for number, phrase in enumerate(phrases)}
    return {
        "title": example.document.title,
        "text": _with_plain_spaces(example.document.text),
        "gold": [
            {
                "text": " / ".join(dict.fromkeys(form for at in group for form in spellings[at])),
                "keys": [key for at in group for key in gold.phrases[at].forms],
                "present": any(gold.phrases[at].present for at in group),
                "scored": number < len(scored),
            }
            for number, group in enumerate([*scored, *([at] for at in others)])
        ],
        "phrases": [[phrase, text.key(phrase, example.language)] for phrase in phrases],
        "lists": [
            [[numbers[phrase] for phrase in own.phrases], own.marks, own.divisor]
            if isinstance(own, Marked)
            else own
            for own in lists
        ],
    }


def _with_plain_spaces(passage: str) -> str:
    """Keep line breaks and blank lines, and make any other run of white space one space."""
    lines = "\n".join(" ".join(line.split()) for line in passage.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", lines).strip()


def _search_index(examples: Sequence[Example]) -> dict[str, Any]:
    """Give each text as its stems, and the stem of each word, so that the page needs no stemmer."""
    language, passages = examples[0].language, [example.document.text for example in examples]
    chunks = {chunk for passage in passages for chunk in text.clean(passage).split()}
    words = sorted({word for chunk in chunks for word in chunk_tokens(chunk)})
    return {
        "texts": [" ".join(["", *text.stems(passage, language), ""]) for passage in passages],
        "words": [[word, stemmer(language)(word)] for word in words],
    }


def _write_data(folder: Path, content: object) -> str:
    """Write compressed JSON as a script, which a page may load from disk, and return the file's name."""
    packed = gzip.compress(json.dumps(content, separators=(",", ":")).encode(), compresslevel=3, mtime=0)
    encoded = base64.b64encode(packed).decode()
    name = files.digest(encoded)
    files.write_text(folder / f"{name}.js", f'receive("{name}", "{encoded}");\n')
    return name
