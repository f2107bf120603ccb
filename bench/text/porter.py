"""Porter's (1980) stemmer, with the amendments of NLTK's default mode, which the field scores with.

No other library gives those stems, and importing NLTK would cost every command and every worker over a second
and 120 MB. A test holds the two equal.
"""

import re

_IRREGULAR = {"skies": "sky", "dying": "die", "lying": "lie", "tying": "tie"}
_IRREGULAR |= {word: word for word in ("sky", "news", "howe", "proceed", "exceed", "succeed")}
_IRREGULAR |= {word + plural: word for word in ("inning", "outing", "canning") for plural in ("", "s")}

_STEP_2 = """ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble alli>al entli>ent eli>e ousli>ous
    ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al iviti>ive biliti>ble
    fulli>ful logi>log"""
_STEP_3 = "icate>ic ative> alize>al iciti>ic ical>ic ful> ness>"
_STEP_4 = "al> ance> ence> er> ic> able> ible> ant> ement> ment> ent> ion> ou> ism> ate> iti> ous> ive> ize>"
_CONSONANT = re.compile("[^aeiouy]")
_VOWELS = str.maketrans("aeiou", "vvvvv")


class _Suffixes:
    """A step that replaces a word's longest suffix, if what precedes it has a measure above `least`."""

    def __init__(self, rules: str, least: int) -> None:
        self._replacements = dict(rule.split(">") for rule in rules.split())
        self._suffixes = tuple(sorted(self._replacements, key=len, reverse=True))
        self._least = least

    def apply(self, word: str) -> str:
        if not word.endswith(self._suffixes):
            return word
        suffix = next(filter(word.endswith, self._suffixes))
        rest = word.removesuffix(suffix)
        if suffix == "ion" and not rest.endswith(("s", "t")):
            return word
        measured = rest + "l" if suffix == "logi" else rest
        return rest + self._replacements[suffix] if _measure(measured) > self._least else word


_step_2, _step_3, _step_4 = (
    _Suffixes(_STEP_2, 0).apply,
    _Suffixes(_STEP_3, 0).apply,
    _Suffixes(_STEP_4, 1).apply,
)


def stem(word: str) -> str:
    """Stem a word that is in lower case."""
    if len(word) <= 2 or word in _IRREGULAR:
        return _IRREGULAR.get(word, word)
    word = _step_1c(_step_1b(_step_1a(word)))
    word = _step_2(_step_2(word) if word.endswith("alli") else word)
    return _step_5(_step_4(_step_3(word)))


def _step_1a(word: str) -> str:
    if word.endswith("sses") or (word.endswith("ies") and len(word) != 4):
        return word[:-2]
    return word if word.endswith("ss") else word.removesuffix("s")


def _step_1b(word: str) -> str:
    if not word.endswith(("ed", "ing")):
        return word
    if word.endswith("ied"):
        return word[:-1] if len(word) == 4 else word[:-2]
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    rest = word[:-2] if word.endswith("ed") else word[:-3]
    shape = _shape(rest)
    if "v" not in shape:
        return word
    if rest.endswith(("at", "bl", "iz")):
        return rest + "e"
    if rest[-1] == rest[-2:-1] and shape[-1] == "c":
        return rest if rest[-1] in "lsz" else rest[:-1]
    return rest + "e" if _is_short(rest) else rest


def _step_1c(word: str) -> str:
    return word[:-1] + "i" if word.endswith("y") and len(word) > 2 and _shape(word)[-2] == "c" else word


def _step_5(word: str) -> str:
    if word.endswith("e") and _measure(word[:-1]) and not _is_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def _shape(word: str) -> str:
    """Write "c" for each consonant and "v" for each vowel. A "y" is a vowel after a consonant."""
    shape = _CONSONANT.sub("c", word).translate(_VOWELS)
    while (at := shape.find("y")) >= 0:
        shape = shape.replace("y", "v" if at and shape[at - 1] == "c" else "c", 1)
    return shape


def _measure(word: str) -> int:
    return _shape(word).count("vc")


def _is_short(word: str) -> bool:
    """Tell whether a stem has a measure of one and ends as "hop" does."""
    shape = _shape(word)
    return shape == "vc" or (shape.count("vc") == 1 and shape.endswith("cvc") and word[-1] not in "wxy")
