"""The measure by which epochs and thresholds are chosen."""

from collections.abc import Iterable, Sequence

from bench import Example, Keyphrase
from bench.scoring.evaluation import Evaluator
from bench.scoring.protocols import find_protocol

_METRIC = "F1@10"


class Validator:
    """Scores F1@10 under the `present` protocol, on the documents that were held out for selection."""

    def __init__(self, selection: Sequence[Example]) -> None:
        self._evaluator = Evaluator(selection)

    def score(self, extracted: Iterable[Sequence[Keyphrase]]) -> float:
        lists = ([phrase.text for phrase in found] for found in extracted)
        return self._evaluator.scores(lists, find_protocol("present"), _METRIC).values.get(_METRIC, 0.0)
