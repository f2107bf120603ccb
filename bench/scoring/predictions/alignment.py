"""Refusing predictions whose phrases plainly belong to other documents."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from bench import text
from bench.core.documents import Example
from bench.core.errors import InputError
from bench.scoring.matches import Matches
from bench.text import KeyedText
from bench.text.matching import match_predictions

_HEAD = 10
"""The number of a list's phrases that are looked at."""
_SAMPLE = 200
_ENOUGH = [(5, 0.01), (2, 1 / 3), (1, 0.9)]
"""How many of its phrases a list has in another document, and the share of such lists that proves a fault.

An absent keyphrase often stands in some other document by chance, but five of them seldom do.
"""
_MANY_PHRASES = 100
_OVERRIDE = "If they are right as they are, pass --unchecked."


class _Misplaced(NamedTuple):
    own: int
    other: int
    found: int
    """How many of the list's phrases the other document has."""


def require_own_documents(
    matches: Matches,
    places: Sequence[str],
    examples: Sequence[Example],
    texts: Sequence[KeyedText],
    *,
    absent: bool,
) -> None:
    """Raise an InputError unless the lists may be their documents'. `absent` lists need not be in them."""
    lists = [
        match_predictions(answer.phrases[:_HEAD], answer.present[:_HEAD], matches.gold.language)
        for answer in matches.answers()
    ]
    keys, own = list(map(frozenset, lists)), [sum(predicted.values()) for predicted in lists]
    # A list that a baseline gives to many documents belongs to none of them.
    repeats = Counter(keys)
    distinct = [at for at, found in enumerate(keys) if found and repeats[found] <= 2]
    suspects = [at for at in distinct if own[at] <= len(keys[at]) / 3]
    if len(suspects) < 2:
        return
    sample = suspects[:: -(-len(suspects) // _SAMPLE)]
    misplaced = _find_misplaced({at: keys[at] for at in sample}, own, examples, texts)
    for least, share in _ENOUGH:
        plain = [one for one in misplaced if one.found >= least]
        estimate = len(plain) * len(suspects) / len(sample)
        if len(plain) >= 2 and estimate >= share * len(distinct):
            first = plain[0]
            raise InputError(
                f"{places[first.own]}: these phrases stand in the document "
                f"{examples[first.other].document.id!r}, and not in {examples[first.own].document.id!r}. "
                f"About {estimate:,.0f} of {len(lists):,} lists belong to other documents like this, so the "
                f"predictions are in another order than the dataset. Give each its document's id. {_OVERRIDE}"
            )
    total = sum(len(keys[at]) for at in distinct)
    unrelated = sum(own[at] for at in distinct) < total / 10 and len(set().union(*keys)) >= _MANY_PHRASES
    hits = (len(keys[at] & examples[at].all_gold_keys()) for at in distinct)
    if unrelated and not absent and sum(hits) < total / 100:
        raise InputError(
            f"{places[suspects[0]]}: hardly any of the predictions are in their documents or their gold, "
            f"so they seem to be for another dataset or split. {_OVERRIDE}"
        )


def _find_misplaced(
    lists: dict[int, frozenset[str]],
    own: Sequence[int],
    examples: Sequence[Example],
    texts: Sequence[KeyedText],
) -> list[_Misplaced]:
    """Find the lists of which another document has at least half, and three times what their own has."""
    wanted = {word for keys in lists.values() for key in keys for word in key.split()}
    with_word: dict[str, list[int]] = {word: [] for word in wanted}
    for index, example in enumerate(examples):
        for word in wanted.intersection(text.stems(example.document.text, example.language)):
            with_word[word].append(index)
    rare, misplaced = max(2, len(examples) // 100), []
    for index, keys in lists.items():
        # Only a phrase that few documents have can point to one of them.
        candidates: set[int] = set()
        for key in keys:
            holders = set.intersection(*(set(with_word[word]) for word in key.split()))
            holders = {other for other in holders if key in texts[other]}
            candidates |= holders if len(holders) <= rare else set()
        counts = {other: sum(key in texts[other] for key in keys) for other in sorted(candidates)}
        other = max(counts, key=counts.__getitem__, default=index)
        found = counts.get(other, 0)
        is_gold = len(keys & examples[index].all_gold_keys()) >= len(keys) / 2
        if found >= max(len(keys) / 2, 3 * own[index]) and not is_gold:
            misplaced.append(_Misplaced(index, other, found))
    return misplaced
