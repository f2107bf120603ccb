"""KeyBERT (Grootendorst, 2020) and PatternRank (Schopf, Klimek and Matthes, 2022)."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pydantic import Field, PositiveInt, model_validator

from bench import Document, Keyphrase
from bench.core.documents import as_document
from bench.text.languages import CHINESE, ENGLISH

from ..common import hub
from ..common.words import require_spaces
from .base import ZeroShotRanker, ZeroShotSettings

if TYPE_CHECKING:
    from .embeddings import SentenceEncoder, Vectors

_DOCUMENTS_AT_ONCE = 128
_BLANK_LINE = re.compile(r"\n[ \t]*\n")


class KeyBertSettings(ZeroShotSettings):
    n: PositiveInt = 1
    shortest: PositiveInt = 1
    """The fewest words in an n-gram. With `n`, it is the package's `keyphrase_ngram_range`."""
    diversity: float | None = Field(default=None, ge=0, le=1)
    """If set, phrases are chosen by maximal marginal relevance, as with the package's `use_mmr`."""

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.shortest > self.n:
            raise ValueError(f"shortest ({self.shortest}) cannot be more than n ({self.n})")
        return self


class KeyBert(ZeroShotRanker["SentenceEncoder"]):
    """The words whose sentence embeddings are nearest the document's, as in the keybert package."""

    settings: KeyBertSettings = KeyBertSettings()
    libraries = (*ZeroShotRanker.libraries, "scikit-learn")
    model_files = ("modules.json", "sentence_bert_config.json", "1_Pooling/config.json")
    passes = 1.5
    version = 1

    @classmethod
    def language_settings(cls, language: str, profile: str) -> Mapping[str, Any]:
        return {} if language == ENGLISH else {"weights": hub.MULTILINGUAL}

    def usual_stop_words(self) -> frozenset[str]:
        if self.language != ENGLISH or self.settings.candidates != "ngrams":
            return super().usual_stop_words()
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return ENGLISH_STOP_WORDS

    @property
    def stable_ranking(self) -> bool:  # type: ignore[override]
        return self.settings.diversity is None

    def load_model(self, folder: Path) -> "SentenceEncoder":
        from .embeddings import SentenceEncoder

        return SentenceEncoder(folder, self.device)

    def extract(self, doc: Document, k: int | None = 10) -> list[Keyphrase]:
        return self.extract_batch([doc], k)[0]

    def extract_batch(self, docs: Sequence[Document | str], k: int | None = 10) -> list[list[Keyphrase]]:
        found = []
        for start in range(0, len(docs), _DOCUMENTS_AT_ONCE):
            batch = [as_document(doc) for doc in docs[start : start + _DOCUMENTS_AT_ONCE]]
            lists = [self._phrases(doc) for doc in batch]
            for doc, phrases, vectors in zip(batch, lists, self.model.phrases(lists), strict=True):
                found.append(self._nearest(doc, phrases, vectors, k) if phrases else [])
        return found

    def characters_read(self, doc: Document) -> int:
        return self.model.splitter.characters_in_window(doc.text) if self.benchmarking else len(doc.text)

    def _phrases(self, doc: Document) -> list[str]:
        if self.settings.candidates != "ngrams":
            return self.candidates(doc).phrases
        if self.language == CHINESE:  # The package would take each clause for a word.
            found = self.candidates(doc)
            return list(compress(found.phrases, (words >= self.settings.shortest for words in found.lengths)))
        require_spaces(doc.text, self.language)
        # The package's n-grams cross any punctuation. Here none runs past the end of a title or paragraph.
        parts = [doc.title, *_BLANK_LINE.split(doc.body)]
        return list(dict.fromkeys(phrase for part in parts for phrase in self._analyse(part)))

    @cached_property
    def _analyse(self) -> Callable[[str], list[str]]:
        """Give the package's n-grams, which are lower case and skip over stop words and punctuation."""
        from sklearn.feature_extraction.text import CountVectorizer

        sizes, stops = (self.settings.shortest, self.settings.n), filter(str.isalnum, self.stop_words)
        return CountVectorizer(ngram_range=sizes, stop_words=list(stops)).build_analyzer()

    def _nearest(
        self, doc: Document, phrases: list[str], vectors: "Vectors", k: int | None
    ) -> list[Keyphrase]:
        cosines = vectors @ self.model.document(doc.text, whole=not self.benchmarking)
        order = np.argsort(-cosines, kind="stable")
        if self.settings.diversity is not None and k and k < len(phrases):
            order = order[_marginally_relevant(vectors, cosines, k, self.settings.diversity)[order]]
        return [Keyphrase(phrases[at], float(cosines[at])) for at in order[:k]]


class PatternRank(KeyBert):
    """The noun phrases whose sentence embeddings are nearest the document's (Schopf et al.)."""

    settings: KeyBertSettings = KeyBertSettings(candidates="noun-phrases")


def _marginally_relevant(vectors: "Vectors", cosines: "Vectors", k: int, diversity: float) -> np.ndarray:
    """Mark the `k` phrases that maximal marginal relevance (Carbonell and Goldstein, 1998) chooses."""
    chosen = np.zeros(len(cosines), dtype=np.bool_)
    likeness, gains = np.full(len(cosines), -np.inf), cosines
    for _ in range(k):
        best = np.argmax(np.where(chosen, -np.inf, gains))
        chosen[best] = True
        likeness = np.maximum(likeness, vectors @ vectors[best])
        gains = (1 - diversity) * cosines - diversity * likeness
    return chosen
