"""Candidate phrases, and taking the best of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter

from bench import Keyphrase

from .stopwords import stop_words
from .words import Token, spell, split_compounds


@dataclass(slots=True)
class Candidate:
    """All the occurrences of one key. Positions count tokens."""

    first: int
    last: int
    length: int
    count: int = 1


@dataclass(frozen=True)
class Candidates:
    tokens: Sequence[Token]
    by_key: dict[str, Candidate]

    def best(self, scores: Iterable[float], k: int | None) -> list[Keyphrase]:
        """The top `k`, given a score for each candidate in order. A tie goes to the earlier one."""
        ranked = sorted(zip(scores, self.by_key.values(), strict=True), key=itemgetter(0), reverse=True)
        return [Keyphrase(spell(self.tokens[c.first : c.first + c.length]), score) for score, c in ranked[:k]]


def ngrams(passage: str, longest: int, language: str) -> Candidates:
    """Runs of up to `longest` words with no stop word, punctuation or one-character word."""
    tokens = split_compounds(passage, language)
    keys = [token.key if _is_content(token.normal, language) else None for token in tokens]
    found: dict[str, Candidate] = {}
    for start, key in enumerate(keys):
        length = 1
        while key:
            if seen := found.get(key):
                seen.count += 1
                seen.last = start
            else:
                found[key] = Candidate(start, start, length)
            following = keys[start + length] if length < longest and start + length < len(keys) else None
            key, length = following and f"{key} {following}", length + 1
    return Candidates(tokens, found)


@lru_cache(maxsize=1 << 17)
def _is_content(word: str, language: str) -> bool:
    return (
        len(word) > 1
        and word not in stop_words(language)
        and word[0].isalnum()
        and "." not in word
        and "," not in word
    )
