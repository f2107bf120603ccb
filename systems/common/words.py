"""Splitting a text into the tokens that systems work on, which keep their spelling and their keys."""

from collections.abc import Container, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import regex

from bench import InputError, text
from bench.text.keys import chunk_stems
from bench.text.languages import CHINESE, ENGLISH, UNSPACED
from bench.text.memo import Memo
from bench.text.stemmers import stemmer

from . import chinese

LEFTOVER = rf"\\(?=[A-Za-z]){text.WORD}|(?<![\p{{L}}\p{{N}}])&[A-Za-z]\w{{1,30}};"
"""The LaTeX commands and unknown entities that cleaning leaves, which are never words of a phrase."""
_ABBREVIATION = regex.compile(
    r"\W*(?:(?:\p{L}\.){2,}|\p{Lu}\.|(?i:mr|mrs|ms|dr|prof|st|vs|cf|al|fig|eq|sen|rep|gov|gen|lt|jr|inc)\.)"
)
_SENTENCE_END = regex.compile(r"""[.!?。！？]["'’”)\]]*$""")
_JOINERS = (
    r"[-‐‑&_]",
    r"(?<=\d)[.,](?=\d)",  # 802.11
    r"(?<=\p{L})–(?=\p{Lu})",  # Navier–Stokes
    r"(?<=\w\w)\.(?=\p{Ll}{2}|NET\b)",  # Node.js
    r"(?<=\p{Lu})/(?=\p{Lu}+\b)",  # TCP/IP
    r"(?<=\b[OD])['’](?=\p{Lu})",  # O'Brien
)
_ADDRESS = r"(?:https?://|www\.|\b[\w.-]++@(?=\w+\.\w))[^\s\p{Han}，。；]*(?!\p{Han})[\w/]"
_COMPOUND = (
    rf"{_ADDRESS}|(?:\p{{L}}\.){{2,}}(?!\p{{Ll}})|(?<=\p{{L}})['’](?:s|t|ll|re|ve|d|m)\b|\.NET\b"
    rf"|{text.WORD}(?:(?:{'|'.join(_JOINERS)}){text.WORD})*"
)
_NO_WORD = regex.compile(rf"{LEFTOVER}|{_ADDRESS}|{UNSPACED}")
_UNSPACED = regex.compile(UNSPACED)
_OTHER_UNSPACED = regex.compile(rf"(?!\p{{Han}}){UNSPACED}")
_WORD = regex.compile(text.WORD)


class Token(NamedTuple):
    text: str
    normal: str
    """In the matching rule's normal form, not stemmed."""
    key: str
    """Empty for hyphens, dashes and slashes."""
    spaced: bool
    """Whether white space comes before it."""
    ends_sentence: bool


@cache
def _chunk_tokens(pattern: str, language: str) -> Memo[tuple[Token, ...]]:
    """Map each run of characters with no white space to its tokens."""
    han = f"|{chinese.HAN}" if language == CHINESE else ""
    find = regex.compile(rf"{LEFTOVER}|{pattern}{han}|\S").findall
    stems, stem = chunk_stems(language), stemmer(language)

    def tokens(parts: Sequence[str], sentence_ends: Container[int]) -> tuple[Token, ...]:
        return tuple(
            Token(part, text.normalise(part), " ".join(stems[part]), at == 0, at in sentence_ends)
            for at, part in enumerate(parts)
        )

    def split_spaced(chunk: str) -> tuple[Token, ...]:
        if chunk.isascii() and chunk.isalnum():
            return (Token(chunk, chunk.lower(), stem(chunk.lower()), True, False),)
        final = bool(_SENTENCE_END.search(chunk)) and not _ABBREVIATION.fullmatch(chunk)
        if chunk[-1] in ".,;:)" and chunk[:-1].isalpha():  # Most often, the word has been met by itself.
            return (*memo[chunk[:-1]], Token(chunk[-1], chunk[-1], chunk[-1], False, final))
        parts = find(chunk)
        return tokens(parts, [len(parts) - 1] if final else [])

    def split_chinese(chunk: str) -> tuple[Token, ...]:
        runs = find(chunk)
        parts = [word for run in runs for word in (chinese.segment(run) if chinese.is_han(run) else [run])]
        # No space follows a full stop, so only a Chinese character after it shows that it ends a sentence.
        stops = (at for at, part in enumerate(parts) if part in ".!?。！？．")
        return tokens(parts, {at for at in stops if at + 1 == len(parts) or chinese.is_han(parts[at + 1])})

    memo = Memo(split_chinese if language == CHINESE else split_spaced)
    return memo


def split_words(passage: str, language: str = ENGLISH) -> list[Token]:
    """Split a cleaned text as the matching rule does, so that a tagger can mark any present phrase.

    Hyphens and slashes are tokens too, and a LaTeX command is one token, which starts with no letter.
    """
    return list(chain.from_iterable(map(_chunk_tokens(text.WORD, language).__getitem__, passage.split())))


def split_compounds(passage: str, language: str = ENGLISH) -> list[Token]:
    """Split a cleaned text as a grammar does: `real-time`, `Node.js`, `U.S.` and `'s` are single tokens."""
    return list(chain.from_iterable(map(_chunk_tokens(_COMPOUND, language).__getitem__, passage.split())))


def has_letters(token_text: str) -> bool:
    """Tell a word from a number, punctuation, markup, an address, or a character of an unspaced script."""
    if token_text.isascii() and token_text.isalpha():
        return True
    return any(map(str.isalpha, token_text)) and not _NO_WORD.match(token_text)


def lacks_spaces(passage: str, language: str) -> bool:
    """Tell whether a text is mostly in a script without spaces that its language has no segmenter for."""
    if passage.isascii():
        return False
    if language == CHINESE:  # Japanese has Chinese characters too, but also many others.
        return 4 * len(_OTHER_UNSPACED.findall(passage)) > len(_UNSPACED.findall(passage))
    characters = len(_UNSPACED.findall(passage))
    # A word of such a script has about two characters.
    return characters > 0 and characters > 2 * len(_WORD.findall(passage))


def require_spaces(passage: str, language: str) -> None:
    """Refuse a text in which a system that splits at spaces would find only clauses."""
    if lacks_spaces(passage, language):
        raise InputError(
            "This system finds words by the spaces between them, so it cannot handle a script that has none, "
            "such as Chinese, Japanese or Thai. Some systems handle Chinese if you pass --language zh."
        )


def spell(tokens: Sequence[Token]) -> str:
    """Write the tokens as they stand in the text, with any run of white space as one space."""
    return "".join([f" {token.text}" if token.spaced else token.text for token in tokens]).lstrip()


def phrase_key(tokens: Sequence[Token]) -> str:
    return " ".join([token.key for token in tokens if token.key])


def character_spans(passage: str, tokens: Sequence[Token]) -> list[tuple[int, int]]:
    """Find where in `passage` each of its leading `tokens` starts and ends."""
    spans, end = [], 0
    for token in tokens:
        start = passage.index(token.text, end)
        end = start + len(token.text)
        spans.append((start, end))
    return spans


def characters_covered(passage: str, tokens: Sequence[Token]) -> int:
    """Find where in `passage` its leading `tokens` end."""
    return character_spans(passage, tokens)[-1][1] if tokens else 0
