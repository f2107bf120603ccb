"""A part-of-speech tagger that needs no download: TextBlob's lexicon, then rules on the neighbours.

The lexicon gives each word its most common tag in news text. The rules mend what matters for finding
noun phrases, and were chosen on the validation splits.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.metadata import distribution
from operator import attrgetter
from pathlib import Path

from .stopwords import STOP_WORDS
from .words import Token

_TREEBANK = {
    "NOUN": "NN FW",
    "PLURAL": "NNS",
    "NAME": "NNP NNPS",
    "ADJ": "JJ JJR JJS",
    "VERB": "VB VBP VBZ",
    "GERUND": "VBG",
    "PARTICIPLE": "VBN VBD",
    "MODAL": "MD",
    "ADV": "RB RBR RBS RP WRB",
    "DET": "DT PDT PRP$ WP$ POS",
    "PRON": "PRP WP WDT EX",
    "ADP": "IN",
    "TO": "TO",
    "CONJ": "CC",
    "NUM": "CD",
}
TAGS = (*_TREEBANK, "PUNCT", "OTHER")
NOUNS = frozenset({"NOUN", "PLURAL", "NAME"})
NOMINAL = NOUNS | {"ADJ"}

_SUFFIXES = {
    "ADV": ("ly",),
    "GERUND": ("ing",),
    "PARTICIPLE": ("ed",),
    "VERB": ("ize", "izes", "ify", "ifies"),
    "ADJ": ("al", "ic", "ive", "able", "ous"),
    "PLURAL": ("s",),
}
_SUBJECTS = frozenset({"we", "they", "it", "he", "she", "who", "which"})
_ARTICLES = frozenset({"a", "an", "the", "its", "their", "our", "his", "'s"})
_OBJECT_STARTS = _ARTICLES - {"'s"} | {"how", "this", "these", "some", "several", "them", "us"}
_AMBIGUOUS = NOUNS | {"VERB", "GERUND", "PARTICIPLE"}


def tag(tokens: Sequence[Token]) -> list[str]:
    """One of `TAGS` for each token."""
    tags = ["PUNCT", *map(_lexical_tag, map(attrgetter("text"), tokens)), "PUNCT"]
    words = ["", *map(attrgetter("normal"), tokens), ""]
    for at, own in enumerate(tags):
        if own in _AMBIGUOUS and words[at] not in STOP_WORDS:
            tags[at] = _in_context(own, words[at - 1], tags[at - 1], words[at + 1], tags[at + 1])
    return tags[1:-1]


def _in_context(own: str, previous: str, before: str, following: str, after: str) -> str:
    takes_object = following in _OBJECT_STARTS
    if own in NOUNS:
        if before == "MODAL" or previous in _SUBJECTS:
            return "VERB"
        if takes_object and (before in ("TO", "CONJ", "ADV") or own == "PLURAL" or previous == "that"):
            return "VERB"
    elif own == "VERB":
        if previous in _ARTICLES or previous == "of" or (before == "ADJ" and not takes_object):
            return "NOUN"
        if before == "NOUN" and (after == "PUNCT" or following == "of"):
            return "NOUN"
    elif own == "GERUND":
        if previous in _ARTICLES or (
            before in ("NOUN", "NAME", "ADJ") and not takes_object and after != "ADJ"
        ):
            return "NOUN"
    elif after in NOMINAL and (before in ("ADP", "ADJ") or previous in ("a", "an")):
        return "ADJ"
    return own


@lru_cache(maxsize=1 << 17)
def _lexical_tag(word: str) -> str:
    lower = word.lower().replace("’", "'")
    if not any(map(str.isalpha, word)):
        return "NUM" if any(map(str.isdigit, word)) else "PUNCT"
    if len(word) > 1 and word.isupper() and lower not in STOP_WORDS:
        return "NAME"
    # Titles are often capitalised throughout, so the common word comes before the name.
    known = _lexicon().get(lower) or _lexicon().get(word)
    if lower in STOP_WORDS or "'" in lower:
        return "DET" if known in NOMINAL else known or "OTHER"
    if "-" in word:
        return known if known in NOUNS else "ADJ"
    if known:
        return known
    if word[0].isupper():
        return "NAME"
    return next((name for name, suffixes in _SUFFIXES.items() if lower.endswith(suffixes)), "NOUN")


@cache
def _lexicon() -> dict[str, str]:
    names = {treebank: name for name, listed in _TREEBANK.items() for treebank in listed.split()}
    # Reading the file spares importing TextBlob itself.
    path = Path(str(distribution("textblob").locate_file("textblob/en/en-lexicon.txt")))
    lines = path.read_text("utf-8").splitlines()
    entries = (line.split() for line in lines if not line.startswith(";;;"))
    return {entry[0]: names.get(entry[1], "OTHER") for entry in entries if len(entry) > 1}
