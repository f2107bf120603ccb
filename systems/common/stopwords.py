"""Words that no keyphrase candidate may contain: each language's own, and the user's."""

import re
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from bench import Settings, System, text
from bench.io.textfiles import read_lines
from bench.text.languages import CHINESE, CODES, ENGLISH

_KINDS = {
    "determiners": """a an the this that these those each every either neither some any no all both few
        many much more most less least several other others another such same own various enough""",
    "pronouns": """i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his
        himself she her hers herself it its itself they them their theirs themselves who whom whose
        which what whatever whichever whoever someone something anyone anything everyone everything nobody
        nothing none""",
    "prepositions": """about above across after against along among amongst around as at before behind below
        beside besides between beyond by despite down during except for from in inside into of off on onto out
        over per since through throughout to toward towards under unlike until up upon via with within
        without""",
    "conjunctions": """and or but nor so yet if because although though unless whereas whether while than when
        whenever where wherever whereby wherein why how""",
    "auxiliaries": """am is are was were be been being have has had having do does did doing done can cannot
        could may might must shall should will would don doesn didn isn aren wasn weren hasn haven couldn
        wouldn shouldn""",
    "adverbs": """not also again almost already always else even ever further furthermore hence here however
        indeed instead just moreover namely never nevertheless now often once only otherwise perhaps quite
        rather really sometimes still then there thereby therefore thus together too very well etc""",
    "light verbs": """become becomes became get gets got give gives given go goes make makes made put say says
        said see seem seems show shows shown take takes use uses used using""",
    "numbers": "one two three four five six seven eight nine ten first third last next",
}
STOP_WORDS = frozenset(word for words in _KINDS.values() for word in words.split())


def _absolute(given: tuple[str, ...] | Path | None) -> tuple[str, ...] | Path | None:
    return given.expanduser().absolute() if isinstance(given, Path) else given


Words = Annotated[
    tuple[str, ...] | Path | None, AfterValidator(_absolute), Field(exclude_if=lambda given: given is None)
]
"""A list of words, or a text file of them."""


class StopWordSettings(Settings):
    stop_words: Words = None
    """The stop words, in place of the language's own."""
    more_stop_words: Words = None
    """Further stop words, such as those that every text of a collection has."""

    @property
    def sets_stop_words(self) -> bool:
        return self.stop_words is not None or self.more_stop_words is not None

    def chosen_stop_words(self, usual: frozenset[str]) -> frozenset[str]:
        """Apply both settings to the stop words that a system would use without them."""
        if not self.sets_stop_words:
            return usual
        return (usual if self.stop_words is None else _read(self.stop_words)) | _read(self.more_stop_words)

    def listed_stop_words(self) -> dict[str, list[str]]:
        """Give the settings that name a file as lists of words, which hold good without the file."""
        given = {"stop_words": self.stop_words, "more_stop_words": self.more_stop_words}
        return {name: sorted(_read(file)) for name, file in given.items() if isinstance(file, Path)}


class UsesStopWords(System):
    """A system whose candidates depend on the stop words of its language, or on those of its settings."""

    settings: StopWordSettings = StopWordSettings()

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        if self.language != ENGLISH:
            self.libraries += ("rjieba", "stopwordsiso") if self.language == CHINESE else ("yake",)

    @cached_property
    def stop_words(self) -> frozenset[str]:
        return self.settings.chosen_stop_words(self.usual_stop_words())

    def usual_stop_words(self) -> frozenset[str]:
        return stop_words(self.language)

    def saved_settings(self) -> dict[str, Any]:
        return super().saved_settings() | self.settings.listed_stop_words()


@cache
def stop_words(language: str) -> frozenset[str]:
    if language == CHINESE:  # yake's list has only single characters.
        from stopwordsiso import stopwords

        return frozenset(stopwords(CODES[language]))
    return STOP_WORDS if language == ENGLISH else yake_stop_words(language)


@cache
def yake_stop_words(language: str) -> frozenset[str]:
    from yake import KeywordExtractor

    return frozenset(KeywordExtractor(lan=CODES[language]).stopword_set)


def _read(given: tuple[str, ...] | Path | None) -> frozenset[str]:
    """Read words that stand between white space, commas or semicolons. `#` and `|` start a comment."""
    lines = read_lines(given) if isinstance(given, Path) else given or ()
    listed = " ".join(re.split(r"(?:^|\s)[#|]", line)[0] for line in lines)
    return frozenset(re.findall(r'[^\s,;、"]+', text.normalise(listed)))
