"""Which tokens of an English text can be the nouns and the modifiers of a keyphrase.

Each token gets a letter for its part of speech, and rules on the string of letters then mend what the tagger
gets wrong in technical text. The rules were chosen on the validation splits. `pos.tag` stays as it is,
because saved neural models read its tags.
"""

import re
from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from string import printable

from bench.text.lexicon import treebank_tags
from bench.text.memo import Memo

from . import pos
from .stopwords import STOP_WORDS
from .terms import is_possessive
from .words import Token

_TAG_LETTERS = {"NOUN": "N", "PLURAL": "S", "NAME": "M", "ADJ": "A", "VERB": "V", "GERUND": "G"}
_TAG_LETTERS |= {"PARTICIPLE": "P", "NUM": "9", "PUNCT": "."}
_FUNCTION_LETTERS = {"MODAL": "x", "DET": "d", "ADP": "i", "TO": "t", "CONJ": "c"}
_WORDS = {
    # These judge a thing or point to it, and do not name its kind.
    "g": """actual additional aforementioned appropriate associated available best better certain
        comprehensive considerable considered conventional corresponding crucial described desired detailed
        developed different earlier easy effective efficient entire excellent existing extensive following
        former good greater important innovative interesting known larger latest latter main major necessary
        new novel numerous obtained original overall particular popular possible powerful preliminary
        present presented previous promising proposed reasonable recent related relevant required respective
        resulting satisfactory second significant similar simple simpler smaller so-called sophisticated
        specific state-of-the-art substantial successful sufficient suitable traditional typical underlying
        unique useful usual well-known whole""",
    "b": "aided assisted based centered centred constrained controlled driven oriented weighted",
    "n": "bound set",
    "f": "backward early fast forward least pairwise piecewise pointwise",
    "x": "are be been had has have is was were",
    "a": "a an its our the their",
    "o": "of",
    ",": ",",
}
_WORD_LETTERS = {word: letter for letter, words in _WORDS.items() for word in words.split()}
_SPELLED_LETTERS = {"A": "L", "New": "A", "IS": "M", "IT": "M", "US": "M", "WHO": "M"}

_RULES = [
    # What precedes a token, its own letters, what follows it, and its new letter.
    ("[^VxrPt]", "n", "[^ad9]", "N"),  # a lower *bound*
    ("", "f", "[NSMAHG]", "A"),  # *fast* algorithms
    ("[NM]", "b", "[NSMAHG]", "A"),  # object *oriented* programming
    ("[ado.,cgVZt]", "Pb", "[NSMAHG]", "A"),  # the *immersed* interface
    ("[adogi.]R", "Pb", "[NSMAHG]", "A"),  # a fully *connected* network
    ("[io,c.]", "G", "[.,cox]", "N"),  # broadcasting and *gossiping*.
    ("o", "G", "[NS]", "N"),  # of *scattering* problems
    ("[NM]", "V", "[NS.,ciox]", "N"),  # the cosine *transform* matrix
    ("[iog]", "V", "[^ad]", "N"),  # for *reverse* engineering
    ("[adogi.]", "R", "A[NSMAH]", "A"),  # a *fully* discrete approximation
    ("[NSMAH]", "AH", "[.xo]", "N"),  # a numerical *phantom*.
    ("[agio]", "H", "[.xoi]", "N"),  # the *trade-off* is
    ("[aiog][AHNM]", "AH", "[it,]", "N"),  # an international *standard* for
    ("[NSMAH]", "g", "[NSMAH]", "A"),  # domain *specific* languages
    ("[NM]", "L", "", "N"),  # vitamin *A*
    ("M", "9", "[^NS9]", "N"),  # Haskell *98*
]
# A pattern that starts with the token's own letter is searched several times faster.
_COMPILED = [
    (re.compile(f"[{own}](?<={before}.)(?={after})"), letter) for before, own, after, letter in _RULES
]
_FINAL = str.maketrans(dict.fromkeys(printable, " ") | dict.fromkeys("NSM", "N") | dict.fromkeys("AH", "A"))


def nominal_letters(tokens: Sequence[Token]) -> str:
    """Write "N" for each noun, "A" for each word that can modify one, and a space for any other token."""
    tagged = zip(pos.tag(tokens), map(attrgetter("text"), tokens), strict=True)
    letters = "".join([".", *[_letters[tag][word] for tag, word in tagged], "."])
    for pattern, letter in _COMPILED:
        letters = pattern.sub(letter, letters)
    return letters[1:-1].translate(_FINAL)


def _letter(tag: str, word: str) -> str:
    """Give a word its letter. Besides those listed above, there are four.

    "H" is a hyphenated word that ends in a noun, "Z" a verb in -s, "R" an adverb in -ly, and "r" the rest.
    """
    lower = word.lower()
    if listed := _SPELLED_LETTERS.get(word) or (not word.isupper() and _WORD_LETTERS.get(lower)):
        return listed
    if lower in STOP_WORDS:
        return _FUNCTION_LETTERS.get(tag, "r")
    if is_possessive(word):
        return "A"
    if tag == "ADJ" and "-" in word:
        ending = treebank_tags().get(lower.rpartition("-")[2], "NN")
        return "H" if ending.startswith(("NN", "VBG")) else "A"
    if tag == "VERB" and lower.endswith("s"):
        return "Z"
    if tag == "ADV" and lower.endswith("ly"):
        return "R"
    return (_TAG_LETTERS | _FUNCTION_LETTERS).get(tag, "r")


_letters = {tag: Memo(partial(_letter, tag)) for tag in pos.TAGS}
