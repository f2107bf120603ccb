"""The `rakun2` package (Škrlj, Koloski and Pollak, 2022)."""

import copy
import logging
import warnings
from functools import cache
from typing import Any

from pydantic import Field, NonNegativeInt, PositiveInt

from bench import Document, Keyphrase, Settings, System


class RakunSettings(Settings):
    """The package's own options and defaults."""

    token_prune_len: NonNegativeInt = 2
    alpha: float = Field(default=0.1, ge=0, le=1)
    max_iter: PositiveInt = 100
    merge_threshold: float = Field(default=0.8, ge=0)
    deduplication: bool = True


class Rakun(System):
    """The rakun2 package. TNT-KID's RaKUn column is the 2019 algorithm, which differs."""

    settings: RakunSettings = RakunSettings()
    groups = ("classical",)
    libraries = ("rakun2",)
    version = 1

    def extract(self, doc: Document, k: int | None = 10) -> list[Keyphrase]:
        # A used detector answers a very short text with the previous document's phrases.
        detector = copy.copy(_unused_detector())
        # The ranking depends on the number asked for, so ask for exactly k.
        number = {} if k is None else {"num_keywords": k}
        detector.hyperparameters = detector.hyperparameters | dict(self.settings) | number
        # It takes a text without plain spaces for Chinese, and splits it into characters.
        found = detector.find_keywords(" ".join(doc.text.split()), input_type="string")
        return [Keyphrase(text, float(score)) for text, score in found]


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
