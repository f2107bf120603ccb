"""The rules that undo what typesetting does to a text: invisible characters, marks and broken lines."""

import re
import unicodedata
from functools import lru_cache

import regex

from bench.text.lexicon import is_english_word
from bench.text.rules import ORDINARY, Match, Reading, rule

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")
_UNUSUAL = re.compile(rf"[^\x00-\x7f{ORDINARY}]")
_BLANK_LINE = re.compile(r"\n[ \t]*+\n")
_LINE_ENDS = {"\r\n": "\n", "\r": "\n", "\x0b": "\n", "\x85": "\n", "\u2028": "\n", "\u2029": "\n\n"}
_SPACING_ACCENTS = {"¨": "\u0308", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303"}
_EMOJI = r"[\p{Emoji_Presentation}[\p{Extended_Pictographic}--[\x00-\u25ff]]]"
_RAISED = "[⁰¹²³⁴-⁹ᵃᵇᶜᵈᵉᶠ]"
_CONJUNCTIONS = frozenset({"and", "or", "und", "oder"})


@lru_cache(maxsize=1)
def _has_unusual(passage: str) -> bool:
    return not passage.isascii() and bool(_UNUSUAL.search(passage))


def _dropped(match: Match, _: Reading) -> str:
    """Leave nothing of a mark, unless it alone keeps two words apart."""
    before, after = (
        match.string[match.start() - 1 : match.start()],
        match.string[match.end() : match.end() + 1],
    )
    return " " if before.strip() and after.isalnum() else ""


def _zero_width_space(_: Match, reading: Reading) -> str:
    return reading.choose("", " ", likely_joined=True)


def _raised_number(match: Match, reading: Reading) -> str:
    """After a short word it is more likely a power, as in "km²", than a footnote's number."""
    return reading.choose(match[0], _dropped(match, reading), likely_joined=0 < len(match["word"]) < 3)


def _line_end_hyphen(match: Match, reading: Reading) -> str:
    left, right = match["left"], match["right"]
    if right in _CONJUNCTIONS:  # As in "short- and long-term".
        return reading.choose("", match[0], likely_joined=False)
    return reading.choose("", "-", likely_joined=_is_one_word(left, right, match.string))


def _is_one_word(left: str, right: str, passage: str) -> bool:
    """Judge by the spelling, then by the rest of the text, and then by an English lexicon."""
    if not (left + right).isalpha() or left[-1].isupper() != right[0].isupper() or len(left) == 1:
        return False
    left, right, spellings = left.lower(), right.lower(), _spellings(passage)
    if left + right in spellings or f"{left}-{right}" in spellings:
        return left + right in spellings
    return is_english_word(left + right) or not (is_english_word(left) and is_english_word(right))


@lru_cache(maxsize=1)
def _spellings(passage: str) -> frozenset[str]:
    """Collect a text's words, and its pairs of words with a hyphen between them."""
    lower = passage.lower()
    return frozenset(regex.findall(r"\w+", lower) + regex.findall(r"\b\w++-\w++", lower, overlapped=True))


CHARACTERS = (
    rule(_CONTROL.search, rf"\r\n|{_CONTROL.pattern}", lambda match, _: _LINE_ENDS.get(match[0], " ")),
    rule(
        "\xad", r"(?:(?<=\w)-)?\xad[ \t]*+\n[ \t]*+(?=\w)", lambda match, _: "-" if match[0][0] == "-" else ""
    ),
    rule("\u200b", r"(?<=\w)\u200b++(?=\w)", _zero_width_space, ambiguous=True),
    rule(_has_unusual, r"\p{Default_Ignorable_Code_Point}++", ""),
    rule(_has_unusual, r"[\p{Zs}--[ ]]", " "),
    rule(_has_unusual, "[\u2010\u2011]", "-"),
    rule(_has_unusual, "[\ufb00-\ufb06]", lambda match, _: unicodedata.normalize("NFKC", match[0])),
    rule(
        _has_unusual,
        r"(?<=\p{L})([¨´ˆ˜])([aeiouı]|(?<=˜)n)",
        lambda match, _: match[2].replace("ı", "i") + _SPACING_ACCENTS[match[1]],
    ),
    rule(
        lambda passage: _has_unusual(passage) and not unicodedata.is_normalized("NFC", passage),
        r"(?![\x00-\x7f]{2})\X",
        lambda match, _: unicodedata.normalize("NFC", match[0]),
    ),
)

MARKS = (
    rule(_has_unusual, r"[™®℠]++|(?<=[\w.,;:])[©†‡]++", _dropped),
    rule("\u20e3", r"[0-9#*]\u20e3", _dropped),  # A keycap is an emoji made with a combining mark.
    rule(_has_unusual, rf"(?<=\w){_EMOJI}++|{_EMOJI}++(*SKIP)(?=\w)", _dropped),
    rule(
        _has_unusual,
        rf"(?={_RAISED})(?<=(?<word>\p{{L}}{{1,3}})|\p{{L}}[.,;:](?<word>)){_RAISED}++(?:[,˒–-]{_RAISED}++)*+(?![⁺⁻])",
        _raised_number,
        ambiguous=True,
    ),
    rule("[", r"\[(?<=\p{L}{3}.|\p{L}[.,;:].)[0-9]{1,3}\](?:\[[0-9]{1,3}\])*+", _dropped),
)

LINES = (
    rule(
        "\n",
        r"-(?=[ \t]*+\n)(?<=(?<left>\w{1,50})-)[ \t]*+\n[ \t]*+(?=(?<right>\w{1,50}))",
        _line_end_hyphen,
        ambiguous=True,
    ),
    # No system crosses a full stop. That of "U.S." belongs to its word, so a second one follows it.
    rule(_BLANK_LINE.search, r"(?<=[^\s.!?:;。！？]|\.\p{L}\.)(?=[ \t]*+\n[ \t]*+\n\s*+\S)", "."),
)
