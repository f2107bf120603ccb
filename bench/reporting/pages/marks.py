"""What became of each phrase of a list in scoring. It is read off the very cut that the metric scored."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from bench import text
from bench.scoring.matches import Answer
from bench.scoring.tally import Cut

HIT, WRONG, BEYOND, REPEAT, DROPPED = "hwbrd"
"""A phrase matched gold or did not, lay past the cut, repeated a key, or was dropped by the protocol."""


class Marked(NamedTuple):
    phrases: Sequence[str]
    """The system's own list, and as much more of its ranking as was scored."""
    marks: str
    """One letter for each phrase."""
    divisor: int
    """What precision divides by."""


class Marker:
    """Marks one system's lists."""

    def __init__(self, cut: Cut) -> None:
        self._cut, self._matches, self._kept = cut, cut.tally.matches, cut.tally.kept
        self._key = text.key_function(self._matches.gold.matching)
        self._hits: dict[int, set[int]] = defaultdict(set)
        for document, rank in zip(*(places.tolist() for places in cut.hit_places), strict=True):
            self._hits[document].add(rank)

    def mark(self, index: int, answer: Answer) -> Marked:
        start, length = self._matches.starts[index], self._matches.matched.ranked[index]
        kept, hits = iter(self._kept[start : start + length].tolist()), self._hits.get(index, ())
        returned, language = int(self._cut.returned[index]), self._matches.gold.language
        seen, rank, marks = {""}, 0, ""
        for phrase in answer.phrases:
            if len(marks) >= answer.chosen and rank >= returned:
                break
            if (key := self._key(phrase, language)) in seen:
                marks += REPEAT
            elif next(kept):
                marks += BEYOND if rank >= returned else HIT if rank in hits else WRONG
                rank += 1
            else:
                marks += DROPPED
            seen.add(key)
        return Marked(answer.phrases[: len(marks)], marks, int(self._cut.divisor[index]))
