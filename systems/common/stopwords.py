"""Words that no keyphrase candidate may contain."""

from functools import cache

from bench.text.languages import CODES, ENGLISH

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


@cache
def stop_words(language: str) -> frozenset[str]:
    return STOP_WORDS if language == ENGLISH else yake_stop_words(language)


@cache
def yake_stop_words(language: str) -> frozenset[str]:
    from yake import KeywordExtractor

    return frozenset(KeywordExtractor(lan=CODES[language]).stopword_set)
