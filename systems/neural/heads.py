"""The last step of a two-class tagger: a loss over its scores, and tags from them."""

import torch
from torch import Tensor, nn

from .crf import Crf
from .tags import INSIDE


class SoftmaxHead(nn.Module):
    """A head that tags each unit on its own. Scores are [batch, units, 2], tags and masks [batch, units]."""

    def loss(self, scores: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """Return TNT-KID's L₊ + L₋ (section 3.3), the mean loss of positive units plus that of the rest."""
        members = nn.functional.one_hot(tags, 2) * mask[..., None]
        losses = -(scores.float().log_softmax(-1) * members).sum((0, 1))
        return (losses / members.sum((0, 1)).clamp(min=1)).sum()

    def decode(self, scores: Tensor, mask: Tensor, bias: float) -> tuple[Tensor, Tensor]:
        """Return each unit's vote for being a keyword, from 0 to 1, and its probability of being one."""
        probabilities = _biased(scores, bias).softmax(-1)[..., INSIDE]
        return probabilities, probabilities


class CrfHead(nn.Module):
    """A head that tags the sequence as a whole, with the same interface as `SoftmaxHead`."""

    def __init__(self) -> None:
        super().__init__()
        self.crf = Crf(2)

    def loss(self, scores: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        return self.crf.loss(scores, tags, mask)

    def decode(self, scores: Tensor, mask: Tensor, bias: float) -> tuple[Tensor, Tensor]:
        scores = _biased(scores, bias)
        return self.crf.decode(scores, mask).float(), self.crf.marginals(scores, mask)[..., INSIDE]


def _biased(scores: Tensor, bias: float) -> Tensor:
    return scores + bias * torch.arange(2, device=scores.device)
