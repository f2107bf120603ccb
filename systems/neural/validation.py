"""The measure by which epochs and thresholds are chosen."""

from collections.abc import Iterable, Sequence

from bench import Example, Keyphrase
from bench.scoring.metrics import Tally
from bench.scoring.protocols import find_protocol
from bench.text import matching


class Validator:
    """F1@10 under `present`, on documents that were held out for selection."""

    def __init__(self, selection: Sequence[Example]) -> None:
        self._texts = [example.document.keyed_text(example.language) for example in selection]
        self._gold = list(map(matching.match_gold, selection, self._texts))

    def score(self, extracted: Iterable[Sequence[Keyphrase]]) -> float:
        predicted = (
            matching.match_phrases([phrase.text for phrase in found], keyed)
            for found, keyed in zip(extracted, self._texts, strict=True)
        )
        tally = Tally(zip(self._gold, predicted, strict=True), find_protocol("present"))
        return tally.scores([10]).values.get("F1@10", 0.0)
