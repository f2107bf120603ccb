"""The base of the systems that select candidates and then score them."""

from collections.abc import Iterable
from functools import cached_property
from typing import ClassVar, Literal

from pydantic import PositiveInt

from bench import Document, Keyphrase
from bench.text.languages import ENGLISH, SEGMENTED_LANGUAGES

from .candidates import Candidates, ngrams, nominal_runs, noun_phrases
from .stopwords import STOP_WORDS, StopWordSettings, UsesStopWords


class RankerSettings(StopWordSettings):
    candidates: Literal["ngrams", "noun-phrases", "nominal-runs"] = "ngrams"
    """Runs of nouns and adjectives are noun phrases if they end in a noun. Only n-grams need no English."""
    n: PositiveInt = 3
    """The most words in an n-gram."""


class Ranker(UsesStopWords):
    """A system that ranks a document's candidates. A subclass writes `weigh`."""

    settings: RankerSettings = RankerSettings()
    libraries: tuple[str, ...] = ("textblob",)
    stable_ranking = True
    words_per_second: ClassVar[float | None] = 200_000

    @property
    def languages(self) -> tuple[str, ...]:  # type: ignore[override]
        return SEGMENTED_LANGUAGES if self.settings.candidates == "ngrams" else (ENGLISH,)

    def candidates(self, doc: Document) -> Candidates:
        if self.settings.candidates == "ngrams":
            return ngrams(doc.text, self.settings.n, self.language, self.stop_words)
        select = noun_phrases if self.settings.candidates == "noun-phrases" else nominal_runs
        return select(doc.text, stops=self.added_stop_words)

    @cached_property
    def added_stop_words(self) -> frozenset[str]:
        """The user's own stop words. The tagger rules out the usual ones by itself."""
        return self.stop_words - STOP_WORDS

    def weigh(self, candidates: Candidates) -> Iterable[float]:
        """Give each candidate its score."""
        raise NotImplementedError

    def extract(self, doc: Document, k: int | None = 10) -> list[Keyphrase]:
        candidates = self.candidates(doc)
        return candidates.best(self.weigh(candidates), k)
