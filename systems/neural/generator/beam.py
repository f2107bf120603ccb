"""Beam search over a batch of documents at once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ..vocabulary import EOS

Step = Callable[[Sequence[Tensor], Sequence[Tensor], Tensor], tuple[Tensor, Sequence[Tensor]]]
"""From what is fixed for each document, [documents, ...], each beam's state, [documents, beams, ...], and
its last id, [documents, beams], to the next id's probabilities, [documents, beams, ids], and new states."""


class Hypothesis(NamedTuple):
    ids: list[int]
    """The sequence without its end marker."""
    score: float


def beam_search(
    step: Step,
    fixed: Sequence[Tensor],
    states: Sequence[Tensor],
    start: int,
    *,
    beams: int,
    sequences: int,
    longest: int,
    length_penalty: float,
) -> list[list[Hypothesis]]:
    """Find each document's best ended sequences, ranked by log-probability / length ** length_penalty.

    A document leaves the batch once no beam can overtake them, so no other document affects it.
    """
    count, device = len(fixed[0]), fixed[0].device
    active = torch.arange(count, device=device)
    last = torch.full((count, 1), start, device=device)
    ids = torch.full((count, 1, longest), EOS, device=device)
    totals = torch.zeros(count, 1, device=device)
    ended = torch.full((count, sequences, longest), EOS, device=device)
    scores = torch.full((count, sequences), -torch.inf, device=device)
    for length in range(1, longest + 1):
        probabilities, states = step(fixed, states, last)
        if length > 1:
            ending = (totals + probabilities[..., EOS].log()) / length**length_penalty
            scores[active], kept = torch.cat([scores[active], ending], 1).topk(sequences)
            ended[active] = _pick(torch.cat([ended[active], ids], 1), kept)
        probabilities[..., EOS] = 0
        likeliest, following = probabilities.topk(min(beams, probabilities.size(-1)))
        extended = (totals[..., None] + likeliest.log()).flatten(1)
        totals, chosen = extended.topk(min(beams, extended.size(1)))
        parents, last = chosen // likeliest.size(-1), following.flatten(1).gather(1, chosen)
        ids, states = _pick(ids, parents), [_pick(state, parents) for state in states]
        ids[..., length - 1] = last
        going = totals[:, 0] / longest**length_penalty > scores[active, -1]
        if not going.all():
            active, last, ids, totals = active[going], last[going], ids[going], totals[going]
            fixed, states = [each[going] for each in fixed], [each[going] for each in states]
            if not len(active):
                break
    return [
        [
            Hypothesis(row[: row.index(EOS)], score)
            for row, score in zip(*own, strict=True)
            if score > -torch.inf
        ]
        for own in zip(ended.tolist(), scores.tolist(), strict=True)
    ]


def _pick(rows: Tensor, indices: Tensor) -> Tensor:
    return rows[torch.arange(len(rows), device=rows.device)[:, None], indices]
