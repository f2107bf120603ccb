"""From a text and its gold to the ids that a generator reads and writes, and from ids back to phrases."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from bench import Example, text

from ...common.words import Token, spell, split_words
from .. import vocabulary
from ..batching import Ints
from ..tags import first_spans
from ..vocabulary import EOS, SPECIALS, UNKNOWN, WordVocabulary

SEPARATOR = vocabulary.MASK
"""Between two phrases. It also starts the sequence. A generator has no other use for this id."""


def read(tokens: Iterable[Token]) -> list[str]:
    """Return the normalised words, without the hyphens and slashes that the matching rule leaves out."""
    return [token.normal for token in tokens if token.key]


@dataclass(frozen=True)
class Source:
    """A stretch of text. Its words outside the vocabulary get the ids after it, for this stretch alone."""

    known: WordVocabulary
    unknown: dict[str, int]
    inputs: Ints

    @classmethod
    def of(cls, words: Sequence[str], known: WordVocabulary) -> "Source":
        unknown: dict[str, int] = {}
        ids = [known.ids(word)[0] for word in words]
        for at in [at for at, index in enumerate(ids) if index == UNKNOWN]:
            ids[at] = unknown.setdefault(words[at], len(known) + len(unknown))
        return cls(known, unknown, np.array(ids, dtype=np.int64))

    def ids(self, words: Iterable[str]) -> list[int]:
        return [self.unknown.get(word) or self.known.ids(word)[0] for word in words]

    def phrases(self, sequence: Iterable[int]) -> Iterator[str]:
        copied, size = list(self.unknown), len(self.known)
        for is_word, ids in groupby(sequence, key=lambda index: index >= SPECIALS):
            if is_word:
                yield " ".join(self.known.words[i - SPECIALS] if i < size else copied[i - size] for i in ids)


def training_pair(example: Example, known: WordVocabulary, context: int, longest: int) -> tuple[Ints, Ints]:
    """Return the source and the target, which has the present phrases in order and then the absent ones.

    A phrase that could be neither written nor copied is left out. With no phrase, the target is empty.
    """
    tokens = [token for token in split_words(example.document.text, example.language) if token.key][:context]
    source = Source.of(read(tokens), known)
    present, absent = [], []
    spans = first_spans(tokens, example.all_gold_keys(), example.language)
    for forms in example.gold:
        keys = (text.key(form, example.language, stemmed=example.stemmed) for form in forms)
        if found := [spans[key] for key in keys if key in spans]:
            present.append(min(found))
        else:
            absent += [read(split_words(form, example.language)) for form in forms[:1]]
    phrases = [*(read(tokens[start:stop]) for start, stop in sorted(present)), *absent]
    target: list[int] = []
    for ids in dict.fromkeys(tuple(source.ids(phrase)) for phrase in phrases):
        if ids and UNKNOWN not in ids and len(target) + len(ids) < longest:
            target += [*ids, SEPARATOR]
    return source.inputs, np.array([*target[:-1], EOS] if target else [], dtype=np.int64)


def spellings(phrases: Iterable[str], tokens: Sequence[Token], language: str) -> dict[str, str]:
    """Map the first phrase of each key to its spelling in the text, or to itself if it is absent."""
    by_key: dict[str, str] = {}
    for phrase in phrases:
        if phrase[0].isalnum():
            by_key.setdefault(text.key(phrase, language), phrase)
    found = first_spans(tokens, by_key, language)
    return {
        phrase: spell(tokens[slice(*found[key])]) if key in found else phrase
        for key, phrase in by_key.items()
    }
