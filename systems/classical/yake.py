"""The `yake` package (Campos et al., 2020)."""

import logging
import sys
from typing import Literal

from pydantic import Field, PositiveInt

from bench import Document, Keyphrase, Settings, System

from ..common.stopwords import yake_stop_words


class YakeSettings(Settings):
    """The package's own options and defaults. It would ignore a misspelt one."""

    n: PositiveInt = 3
    dedup_lim: float = Field(default=0.9, ge=0, le=1)
    dedup_func: Literal["seqm", "jaro", "levs"] = "seqm"
    window_size: PositiveInt = 1


class Yake(System):
    """The yake package. Its scores are negated, so that higher is better."""

    settings: YakeSettings = YakeSettings()
    groups = ("classical",)
    libraries = ("yake",)
    version = 1

    def extract(self, doc: Document, k: int | None = 10) -> list[Keyphrase]:
        from unittest.mock import patch

        from yake import KeywordExtractor

        # A new extractor costs microseconds, and has no cached similarities from earlier documents.
        extractor = KeywordExtractor(top=k, stopwords=yake_stop_words(self.language), **dict(self.settings))
        # yake answers an exception with a warning and no phrases, whether or not anyone sees warnings.
        with patch.object(logging.getLogger(KeywordExtractor.__module__), "warning", _raise_swallowed):
            return [Keyphrase(text, -float(score)) for text, score in extractor.extract_keywords(doc.text)]


def _raise_swallowed(message: str, *_: object) -> None:
    raise sys.exception() or RuntimeError(message)
