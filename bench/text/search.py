"""Finding phrases in a text: whether they are present, at which tokens, and at which characters."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, chain
from typing import Self

from bench.text import keys
from bench.text.cleaning import Cleaned, readings
from bench.text.languages import ENGLISH
from bench.text.memo import Memo
from bench.text.rules import MASK, MASKED_NUMBER

Span = tuple[int, int]
_OCCURRENCES_COMPARED = 50


class KeyedText:
    """A text in which phrases are looked up by their keys. Its length is its number of tokens."""

    def __init__(self, spaced_stems: Iterable[str], language: str) -> None:
        """Take the stems of each reading of a text, the likeliest first, with a space after every stem."""
        self._readings = [f" {stems}" for stems in spaced_stems]
        self._all = "\n".join(self._readings)
        self.language = language

    @classmethod
    def of(cls, text: str, language: str) -> Self:
        """Key a text that need not be clean. For a document, call its `keyed_text`."""
        return cls.of_readings([cleaned.text for cleaned in readings(text)], language)

    @classmethod
    def of_readings(cls, cleaned: Sequence[str], language: str) -> Self:
        spaced = _spaced_stems(language).__getitem__
        return cls(["".join(map(spaced, reading.split())) for reading in cleaned], language)

    def __len__(self) -> int:
        return self._readings[0].count(" ") - 1

    def __contains__(self, phrase_key: str) -> bool:
        return f" {phrase_key} " in self._all

    def has_each(self, phrase_keys: Iterable[str]) -> list[bool]:
        """Tell which of these keys are in the text. It is quicker than `in` for many."""
        stems = self._all
        return [f" {key} " in stems for key in phrase_keys]

    def positions(self, phrase_key: str) -> list[int]:
        """Give the index of the first token of every occurrence.

        A phrase that stands only in a less likely reading of the text has its positions in that reading.
        """
        likely, *others = self._readings
        found = _positions(phrase_key, likely)
        for reading in others:
            found = found or [min(at, len(self) - 1) for at in _positions(phrase_key, reading)]
        return found


def locate(phrases: Iterable[str], passage: str, language: str = ENGLISH) -> list[Span | None]:
    """Find the characters `(start, end)` of each phrase in a text that was not cleaned, or None if absent.

    The place is the first that has the phrase's own words, in any case, or else the first with its stems.
    """
    locators = [_Locator(cleaned, language) for cleaned in readings(passage)]
    return [min(filter(None, (own.find(phrase) for own in locators)), default=None) for phrase in phrases]


def unmask(phrase: str, passage: str, language: str = ENGLISH) -> str:
    """Put a text's own numbers in place of `<digit>` in a phrase, if the phrase then stands in the text."""
    if MASK not in phrase:
        return phrase
    stems, parts = keys.stems(passage, language), phrase.split(MASK)
    pattern = r"(\d+) ".join(
        "".join(f"{re.escape(stem)} " for stem in keys.stems(part, language)) for part in parts
    )
    found = re.search(f" {pattern}", " ".join(["", *stems, ""]))
    if not found or MASKED_NUMBER in stems:
        return phrase
    return "".join(chain.from_iterable(zip(parts, [*found.groups(), ""], strict=True)))


@cache
def _spaced_stems(language: str) -> Memo[str]:
    """Map each chunk to its stems, with a space after each."""
    stems = keys.chunk_stems(language)
    return Memo(lambda chunk: "".join([f"{stem} " for stem in stems[chunk]]))


def _positions(phrase_key: str, stems: str, most: int | None = None) -> list[int]:
    needle = f" {phrase_key} "
    found: list[int] = []
    index, seen, at = 0, 0, stems.find(needle)
    while phrase_key and at >= 0 and len(found) != most:
        index += stems.count(" ", seen, at)
        found.append(index)
        seen, at = at, stems.find(needle, at + 1)
    return found


class _Locator:
    """One reading of a text. Only the chunks in which a phrase is found are looked at closely."""

    def __init__(self, cleaned: Cleaned, language: str) -> None:
        self._cleaned, self._language = cleaned, language
        pieces = re.split(r"(\s+)", cleaned.text)
        self._chunks = pieces[::2]
        self._first_characters = [0, *accumulate(map(len, pieces))][::2]
        stems = list(map(keys.chunk_stems(language).__getitem__, self._chunks))
        self._first_tokens = [0, *accumulate(map(len, stems))]
        self._stems = " ".join(["", *chain.from_iterable(stems), ""])
        self._spans: dict[int, list[Span]] = {}

    def find(self, phrase: str) -> Span | None:
        key, first = keys.key(phrase, self._language), None
        for at in _positions(key, self._stems, _OCCURRENCES_COMPARED):
            span = self._token(at)[0], self._token(at + key.count(" "))[1]
            spelling = self._cleaned.text[slice(*span)]
            if spelling.lower() == phrase.lower() or keys.tokens(spelling) == keys.tokens(phrase):
                return self._cleaned.original_span(*span)
            first = first or span
        return first and self._cleaned.original_span(*first)

    def _token(self, index: int) -> Span:
        chunk = bisect_right(self._first_tokens, index) - 1
        if chunk not in self._spans:
            self._spans[chunk] = self._token_spans(chunk)
        return self._spans[chunk][index - self._first_tokens[chunk]]

    def _token_spans(self, index: int) -> list[Span]:
        chunk, start = self._chunks[index], self._first_characters[index]
        count = self._first_tokens[index + 1] - self._first_tokens[index]
        whole = [(start, start + len(chunk))] * count
        if count == 1 and chunk.isalnum():
            return whole
        spans = []
        for part, key in keys.spelled_stems(chunk, self._language):
            spans += [(start, start + len(part))] * len(key.split())
            start += len(part)
        # Normalising can join two parts, as it does "5" and "㎏".
        return spans if len(spans) == count else whole
