"""Matches under a protocol, cut at any length. This is what a metric reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bench.core.errors import InputError
from bench.scoring.matches import PRESENCE, Integers, Matches, running_count
from bench.scoring.protocols import Protocol
from bench.text.matching import Gold, merge_repeats


class UnanswerableError(InputError):
    """The stored predictions do not hold what a metric needs. The message is a clause that says why."""


@dataclass(frozen=True)
class ScoredDocument:
    """One document as a metric sees it, after the protocol has dropped phrases and the list has been cut."""

    id: str
    phrases: list[str]
    """The system's phrases as it spelled them, best first."""
    keys: list[str]
    """The key of each phrase, which is its stems with spaces between them."""
    hits: list[bool]
    """Whether each phrase matches a gold phrase that no earlier one matched."""
    gold_keys: list[tuple[str, ...]]
    """The keys of each gold phrase's alternative forms."""
    _spellings: list[tuple[str, ...]] | None

    @property
    def gold(self) -> list[tuple[str, ...]]:
        """Each gold phrase's alternative forms, as they were written."""
        if self._spellings is None:
            raise UnanswerableError(
                "these results do not hold the gold's spellings, which the next run on the dataset stores"
            )
        return self._spellings


class Tally:
    """The rank of every hit, among the phrases that the protocol keeps."""

    def __init__(self, matches: Matches, protocol: Protocol) -> None:
        self.matches, self.protocol = matches, protocol
        gold, matched = matches.gold.of_kind(protocol.gold), matches.matched
        self.gold = gold.merged if protocol.repeats == "merged" else gold.listed
        self.counted = (self.gold > 0) | (protocol.no_gold == "counted")
        self.has_gold = bool(self.gold.any())

        wanted, kept_before = self._wanted, running_count(self.kept)
        first = kept_before[matches.starts]
        self._own = kept_before[matches.starts + matched.chosen] - first
        self._ranked = kept_before[matches.starts + matched.ranked] - first

        found = np.flatnonzero(wanted & (matched.gold_key >= 0))
        phrases, earliest = np.unique(gold.phrase_of_key[matched.gold_key[found]], return_index=True)
        hits = np.sort(found[earliest[phrases >= 0]])
        self.hit_document = np.searchsorted(matches.starts, hits, side="right") - 1
        self.hit_rank = kept_before[hits] - first[self.hit_document]
        self._first, self._kept_count = first, int(kept_before[-1])

    # A report holds thousands of tallies, so what has an entry for each phrase is computed when it is needed.
    @property
    def _wanted(self) -> NDArray[np.bool_]:
        gold = self.protocol.gold
        return (self.matches.matched.present == (gold == "present")) | (gold == "all")

    @property
    def kept(self) -> NDArray[np.bool_]:
        """For each phrase of all the rankings, whether the protocol keeps it."""
        return self._wanted | (self.protocol.unmatched == "wrong")

    def hits_within(self, lengths: Integers) -> Integers:
        """Count each document's hits among the first `lengths` phrases."""
        is_hit = np.zeros(self._kept_count, dtype=bool)
        is_hit[self._first[self.hit_document] + self.hit_rank] = True
        hits_before = running_count(is_hit)
        return hits_before[self._first + lengths] - hits_before[self._first]

    def exceeds_own_lists(self, lengths: Integers) -> bool:
        return bool((lengths > self._own).any())

    def cut(self, cutoff: str, *, ranked: bool = False) -> "Cut":
        """Cut every list at a number, at `M` (the own list's end) or at `O` (the size of the gold)."""
        if cutoff == "M":
            return Cut(self, self._own, self._own)
        return self.cut_at(self.gold if cutoff == "O" else int(cutoff), ranked=ranked)

    def cut_at(self, length: int | Integers, *, ranked: bool = False) -> "Cut":
        """Cut at one length, at one for each document, or at each of a column of lengths.

        A system that chooses its number of phrases is cut from its own list, or with `ranked` from its
        ranking. A ranker is cut from its own list up to its `k`, so that a score does not depend on how
        deep a ranking was stored, and from its ranking beyond that.
        """
        asked, k, depth = length + np.zeros_like(self.gold), self.matches.k, self.matches.depth
        if k is not None and depth is not None and (asked[..., self.counted] > depth).any():
            raise UnanswerableError(f"its lists were cut at {depth} phrases")
        available = np.where(ranked if k is None else asked > k, self._ranked, self._own)
        return Cut(self, asked, np.minimum(asked, available))


@dataclass(frozen=True, eq=False)
class Cut:
    """The head of each document's list. Arrays have an entry for each document, unless they are of hits."""

    tally: Tally
    asked: Integers
    returned: Integers

    @property
    def gold(self) -> Integers:
        return self.tally.gold

    @property
    def divisor(self) -> Integers:
        """What the protocol divides precision by."""
        return self.asked if self.tally.protocol.precision == "k" else self.returned

    @cached_property
    def hit_places(self) -> tuple[Integers, Integers]:
        """The document and the rank, from 0, of each hit, in order."""
        document, rank = self.tally.hit_document, self.tally.hit_rank
        within = rank < self.returned[document]
        return document[within], rank[within]

    @cached_property
    def hits(self) -> Integers:
        return self.tally.hits_within(self.returned)

    def documents(self) -> Iterator[tuple[int, ScoredDocument]]:
        """Spell out each document that the protocol counts, with its index."""
        tally, matches = self.tally, self.tally.matches
        hits = set(zip(*(places.tolist() for places in self.hit_places), strict=True))
        kept = tally.kept
        phrases = matches.rankings if tally.exceeds_own_lists(self.returned) else matches.own_lists
        for index in np.flatnonzero(tally.counted).tolist():
            spellings, start = phrases[index], matches.starts[index]
            flags = kept[start : start + len(spellings)].tolist()
            keys = [key for key, flag in zip(spellings, flags, strict=True) if flag][: self.returned[index]]
            gold = matches.gold.documents[index]
            groups = gold_groups(gold.phrases, tally.protocol)
            yield (
                index,
                ScoredDocument(
                    gold.id,
                    [spellings[key] for key in keys],
                    keys,
                    [(index, rank) in hits for rank in range(len(keys))],
                    _joined(groups, [phrase.forms for phrase in gold.phrases]),
                    None if gold.spellings is None else _joined(groups, gold.spellings()),
                ),
            )


def gold_groups(listed: Sequence[Gold], protocol: Protocol) -> list[list[int]]:
    """Group the places in a document's gold that the protocol counts as one phrase."""
    places = [at for at, phrase in enumerate(listed) if phrase.present in PRESENCE[protocol.gold]]
    numbers = merge_repeats(listed[at] for at in places)
    groups: dict[int, list[int]] = {}
    for at in places:
        number = numbers[listed[at].forms[0]] if protocol.repeats == "merged" else at
        groups.setdefault(number, []).append(at)
    return list(groups.values())


def _joined(groups: list[list[int]], forms: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    return [tuple(dict.fromkeys(form for at in group for form in forms[at])) for group in groups]
