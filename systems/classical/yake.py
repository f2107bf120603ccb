"""The `yake` package (Campos et al., 2020)."""

import logging
import sys
from collections.abc import Callable
from typing import Literal

from pydantic import Field, PositiveInt

from bench import Document, Keyphrase
from bench.text.languages import SPACED_LANGUAGES

from ..common.stopwords import StopWordSettings, UsesStopWords, yake_stop_words
from .packages import readable_parts


class YakeSettings(StopWordSettings):
    """The package's own options and defaults. It would ignore a misspelt one."""

    n: PositiveInt = 3
    dedup_lim: float = Field(default=0.9, ge=0, le=1)
    dedup_func: Literal["seqm", "jaro", "levs"] = "seqm"
    window_size: PositiveInt = 1


class Yake(UsesStopWords):
    """The yake package. Its scores are negated, so that higher is better."""

    settings: YakeSettings = YakeSettings()
    groups = ("classical",)
    libraries = ("yake",)
    languages = SPACED_LANGUAGES
    stable_ranking = True
    words_per_second = 25_000
    version = 2

    def usual_stop_words(self) -> frozenset[str]:
        return yake_stop_words(self.language)

    def extract(self, doc: Document, k: int | None = 10) -> list[Keyphrase]:
        from unittest.mock import patch

        from yake import KeywordExtractor

        # After "vitamin D", or before a small letter, it would take a full stop for a part of the word.
        passage = "! ".join(readable_parts(doc, self.language))
        # A new extractor costs microseconds, and has no cached similarities from earlier documents.
        options = self.settings.model_dump(exclude=set(StopWordSettings.model_fields))
        extractor = KeywordExtractor(top=k, stopwords=self.stop_words, **options)
        if self.settings.dedup_func == "seqm":
            extractor.dedup_function = _sparing(extractor.dedup_function)
        # yake answers an exception with a warning and no phrases, whether or not anyone sees warnings.
        with patch.object(logging.getLogger(KeywordExtractor.__module__), "warning", _raise_swallowed):
            found = extractor.extract_keywords(passage)
        return [Keyphrase(text, -float(score)) for text, score in found]


def _sparing(similarity: Callable[[str, str], float]) -> Callable[[str, str], float]:
    """Spare the comparisons of each two phrases that `seqm` would answer with zero, which is nearly all."""
    return lambda one, other: similarity(one, other) if one[0] == other[0] or len(one) <= 3 else 0.0


def _raise_swallowed(message: str, *_: object) -> None:
    raise sys.exception() or RuntimeError(message)
