"""CatSeqD's two losses (Yuan et al., 2020), which keep a sequence's phrases varied and on the subject."""

import torch
from torch import Tensor
from torch.nn import functional


def orthogonality(states: Tensor, delimits: Tensor) -> Tensor:
    """Return the mean square of HᵀH off its diagonal, where H holds the states that write delimiters.

    [batch, steps, width] states and a [batch, steps] mask; the mean is over sequences with two or more.
    """
    pairs = delimits[:, :, None] & delimits[:, None, :]
    pairs &= ~torch.eye(delimits.size(1), dtype=torch.bool, device=delimits.device)
    counts = pairs.sum((1, 2))
    each = ((states @ states.mT).square() * pairs).sum((1, 2)) / counts.clamp(min=1)
    return each.sum() / (counts > 0).sum().clamp(min=1)


def semantic_coverage(targets: Tensor, sources: Tensor, bilinear: Tensor) -> Tensor:
    """Return the loss of picking each target's own source by tᵀBs. Both are [batch, width]."""
    scores = targets @ bilinear @ sources.T
    return functional.cross_entropy(scores, torch.arange(len(scores), device=scores.device))
