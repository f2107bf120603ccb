"""From a system's phrases to its scores under several metrics."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from bench import text
from bench.core.documents import Example
from bench.scoring.matches import Answer, GoldDocument, GoldSet, Matches
from bench.scoring.metric import Metric
from bench.scoring.protocols import Protocol
from bench.scoring.selection import Metrics, find_metrics
from bench.scoring.tally import Tally, UnanswerableError
from bench.text import matching
from bench.text.languages import ENGLISH


@dataclass(frozen=True)
class Scores:
    """`scores["F1@10"]` and the like, as fractions. There are none if no document has gold to score."""

    values: dict[str, float]
    unavailable: dict[str, str]
    """The metrics that these predictions cannot answer, each with the reason."""
    tuned_k: int | None
    """The length at which lists were cut for F1@T."""
    scored: int
    left_out: int
    returned: float
    """The mean number of distinct phrases for a document, before any is dropped or cut."""
    signature: str

    def __getitem__(self, name: str) -> float:
        return self.values[name]


def signature(
    protocol: Protocol, metrics: Iterable[Metric], languages: Iterable[str], matching: Iterable[int]
) -> str:
    """Spell out the protocol, and whatever else the metrics depend on."""
    own = dict.fromkeys(filter(None, (metric.signature for metric in metrics)))
    return "|".join([protocol.signature(*languages, matching=matching), *own])


def score_tally(tally: Tally, metrics: Sequence[Metric]) -> Scores:
    values, unavailable, tuned_k = {}, {}, None
    for metric in metrics if tally.has_gold else ():
        try:
            measurement = metric.evaluate(tally)
        except UnanswerableError as reason:
            unavailable[metric.name] = str(reason)
        else:
            values[metric.name], tuned_k = measurement.value, measurement.k or tuned_k
    scored, gold = int(tally.counted.sum()), tally.matches.gold
    signed = signature(tally.protocol, metrics, [gold.language], [gold.matching])
    left_out = len(tally.counted) - scored
    return Scores(values, unavailable, tuned_k, scored, left_out, tally.matches.returned, signed)


def gold_spellings(example: Example) -> list[tuple[str, ...]]:
    """Give the written forms of each phrase of `example.gold_keys()`, which leaves out blank ones."""
    written = (
        tuple(form for form in forms if text.key(form, example.language, stemmed=example.stemmed))
        for forms in example.gold
    )
    return [forms for forms in written if forms]


class Evaluator:
    """Scores lists of phrases on documents that are at hand. The documents are analysed only once."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.texts = [example.document.keyed_text(example.language) for example in examples]
        documents = (
            GoldDocument(one.document.id, matching.match_gold(one, keyed), partial(gold_spellings, one))
            for one, keyed in zip(examples, self.texts, strict=True)
        )
        self._gold = GoldSet(documents, examples[0].language if examples else ENGLISH, text.VERSION)

    def tally(self, lists: Iterable[Sequence[str]], protocol: Protocol) -> Tally:
        """Match a whole list for each document."""
        return Tally(self.match((phrases, len(phrases)) for phrases in lists), protocol)

    def match(
        self, rankings: Iterable[tuple[Sequence[str], int]], k: int | None = None, depth: int | None = None
    ) -> Matches:
        """Match each document's ranking, given with the length of its own list. `Matches` has the rest."""
        answers = [
            Answer(phrases, matching.presence(phrases, keyed), chosen)
            for (phrases, chosen), keyed in zip(rankings, self.texts, strict=True)
        ]
        return Matches.of(self._gold, answers, k, depth)

    def scores(
        self, lists: Iterable[Sequence[str]], protocol: Protocol, metrics: Metrics | None = None
    ) -> Scores:
        return score_tally(self.tally(lists, protocol), find_metrics(metrics))
