"""The `rakun2` package (Škrlj, Koloski and Pollak, 2022)."""

import copy
import logging
import warnings
from collections.abc import Sequence
from functools import cache
from itertools import chain, filterfalse, pairwise
from typing import Any

from pydantic import Field, NonNegativeInt, PositiveInt

from bench import Document, Keyphrase
from bench.core.answers import DEPTH, Ranking
from bench.text.languages import SPACED_LANGUAGES

from ..common.stopwords import StopWordSettings, UsesStopWords
from .packages import readable_parts


class RakunSettings(StopWordSettings):
    """The package's own options and defaults."""

    token_prune_len: NonNegativeInt = 2
    alpha: float = Field(default=0.1, ge=0, le=1)
    max_iter: PositiveInt = 100
    merge_threshold: float = Field(default=0.8, ge=0)
    deduplication: bool = True


class Rakun(UsesStopWords):
    """The rakun2 package. TNT-KID's RaKUn column is the 2019 algorithm, which differs."""

    settings: RakunSettings = RakunSettings()
    groups = ("classical",)
    libraries = ("rakun2",)
    languages = SPACED_LANGUAGES
    words_per_second = 150_000
    version = 2

    def usual_stop_words(self) -> frozenset[str]:
        """Give the package's own list, which covers many languages at once."""
        return frozenset(_unused_detector().stopwords)

    def extract(self, doc: Document, k: int | None = 10) -> list[Keyphrase]:
        return self._rank(doc, k)[0]

    def rank_batch(self, docs: Sequence[Document], k: int | None) -> list[Ranking]:
        """Continue each list from the same graph, which spares a second pass."""
        return [Ranking.of(*self._rank(doc, k), self.language) for doc in docs]

    def _rank(self, doc: Document, k: int | None) -> tuple[list[Keyphrase], list[Keyphrase]]:
        """Give the package's list of `k` phrases, and the best phrases of the graph that it chose from."""
        # A used detector answers a very short text with the previous document's phrases.
        detector = copy.copy(_unused_detector())
        # The list depends on the number asked for, so ask for exactly k.
        number = {} if k is None else {"num_keywords": k}
        detector.hyperparameters = detector.hyperparameters | dict(self.settings) | number
        detector.stopwords = self.stop_words
        parts = readable_parts(doc, self.language)
        words = (filterfalse(str.isdigit, detector.pattern.findall(part)) for part in parts)
        paragraphs = list(filter(None, map(list, words)))
        # It takes a text with fewer spaces than half its words for Chinese, and splits it into characters.
        chosen = detector.find_keywords(" ".join(chain(*paragraphs, [""])), input_type="string")
        detector.combine_keywords()
        crossing = _crossing_pairs(paragraphs)
        own, longer = (
            [Keyphrase(phrase, float(score)) for phrase, score in found if phrase not in crossing]
            for found in (chosen, detector.final_keywords[: 2 * DEPTH])
        )
        return own, longer


def _crossing_pairs(paragraphs: list[list[str]]) -> set[str]:
    """Find the pairs of words that are neighbours only across a blank line or the end of the title.

    The package sees no punctuation, so it may take one for a phrase.
    """
    crossing = {(before[-1].lower(), after[0].lower()) for before, after in pairwise(paragraphs)}
    for words in paragraphs:
        crossing.difference_update(pairwise(map(str.lower, words)))
    return set(map(" ".join, crossing))


@cache
def _unused_detector() -> Any:
    # With any handler on the root logger, the package's call of basicConfig adds none.
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            from rakun2 import RakunKeyphraseDetector
    finally:
        logging.root.removeHandler(placeholder)
    return RakunKeyphraseDetector()
