"""The base of the systems that select candidates and then score them."""

from collections.abc import Iterable
from typing import ClassVar, Literal

from pydantic import PositiveInt

from bench import Document, Keyphrase, Settings, System
from bench.text.languages import ENGLISH, SPACED_LANGUAGES

from .candidates import Candidates, ngrams, nominal_runs, noun_phrases


class RankerSettings(Settings):
    candidates: Literal["ngrams", "noun-phrases", "nominal-runs"] = "ngrams"
    """Runs of nouns and adjectives are noun phrases if they end in a noun. Only n-grams need no English."""
    n: PositiveInt = 3
    """The most words in an n-gram."""


class Ranker(System):
    """A system that ranks a document's candidates. A subclass writes `weigh`."""

    settings: RankerSettings = RankerSettings()
    libraries: ClassVar[tuple[str, ...]] = ("textblob",)
    stable_ranking = True
    words_per_second: ClassVar[float | None] = 200_000

    @property
    def languages(self) -> tuple[str, ...]:  # type: ignore[override]
        return SPACED_LANGUAGES if self.settings.candidates == "ngrams" else (ENGLISH,)

    def candidates(self, doc: Document) -> Candidates:
        if self.settings.candidates == "ngrams":
            return ngrams(doc.text, self.settings.n, self.language)
        return (noun_phrases if self.settings.candidates == "noun-phrases" else nominal_runs)(doc.text)

    def weigh(self, candidates: Candidates) -> Iterable[float]:
        """Give each candidate its score."""
        raise NotImplementedError

    def extract(self, doc: Document, k: int | None = 10) -> list[Keyphrase]:
        candidates = self.candidates(doc)
        return candidates.best(self.weigh(candidates), k)
