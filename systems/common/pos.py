"""A part-of-speech tagger that needs no download: TextBlob's lexicon, then rules on the neighbours.

The lexicon gives each word its most common tag in news text. The rules mend what matters for finding
noun phrases, and were chosen on the validation splits.
"""

from collections.abc import Sequence
from operator import attrgetter

from bench.text.lexicon import treebank_tags
from bench.text.memo import Memo

from .stopwords import STOP_WORDS
from .words import Token, has_letters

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
_NAMES = {treebank: name for name, listed in _TREEBANK.items() for treebank in listed.split()}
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
    """Give one of `TAGS` for each token."""
    tags = ["PUNCT", *map(_lexical_tags.__getitem__, map(attrgetter("text"), tokens)), "PUNCT"]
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


def _lexical_tag(word: str) -> str:
    lower = word.lower().replace("’", "'")
    if not has_letters(word):
        return "NUM" if any(map(str.isdigit, word)) else "PUNCT"
    if len(word) > 1 and word.isupper() and lower not in STOP_WORDS:
        return "NAME"
    # Titles are often capitalised throughout, so the common word comes before the name.
    listed = treebank_tags().get(lower) or treebank_tags().get(word)
    known = _NAMES.get(listed, "OTHER") if listed else None
    if lower in STOP_WORDS or "'" in lower:
        return "DET" if known in NOMINAL else known or "OTHER"
    if "-" in word:
        return known if known in NOUNS else "ADJ"
    if known:
        return known
    if word[0].isupper():
        return "NAME"
    return next((name for name, suffixes in _SUFFIXES.items() if lower.endswith(suffixes)), "NOUN")


_lexical_tags = Memo(_lexical_tag)
