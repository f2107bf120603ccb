"""A linear-chain conditional random field (Lafferty et al., 2001) with no loop over positions."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

_IMPOSSIBLE = -1e9
Total = Callable[[Tensor, int], Tensor]


def _best(scores: Tensor, dim: int) -> Tensor:
    # Unlike amax, max sends a tie's whole gradient one way, so the gradient marks exactly one path.
    return scores.max(dim).values


class Crf(nn.Module):
    """A CRF over [batch, length, tags] emissions. A [batch, length] mask is true on a prefix of each row."""

    def __init__(self, tags: int) -> None:
        super().__init__()
        self.start = nn.Parameter(torch.zeros(tags))
        self.end = nn.Parameter(torch.zeros(tags))
        self.transitions = nn.Parameter(torch.zeros(tags, tags))

    def loss(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """Return the negative log-likelihood of `tags`, averaged over the units of the batch."""
        emissions = emissions.float()
        chosen = nn.functional.one_hot(tags, emissions.size(2)) * mask[..., None]
        last = chosen * (mask & ~nn.functional.pad(mask[:, 1:], (0, 1)))[..., None]
        pairs = (chosen[:, :-1, :, None] * chosen[:, 1:, None, :]).sum((0, 1))
        path = (emissions * chosen).sum() + (self.transitions * pairs).sum()
        path = path + (self.start * chosen[:, 0]).sum() + (self.end * last).sum()
        return (self._all_paths(emissions, mask, torch.logsumexp).sum() - path) / mask.sum()

    def decode(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """Return the best path, [batch, length], which is the one that Viterbi's algorithm finds."""
        return self._gradient(emissions, mask, _best).argmax(-1)

    def marginals(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """Return the probability of each tag at each position, [batch, length, tags]."""
        # Path scores grow with length, and float32 would lose the probabilities' fourth place to them.
        return self._gradient(emissions.double(), mask, torch.logsumexp).float()

    def _gradient(self, emissions: Tensor, mask: Tensor, total: Total) -> Tensor:
        with torch.enable_grad():
            leaf = emissions.detach().requires_grad_()
            return torch.autograd.grad(self._all_paths(leaf, mask, total).sum(), leaf)[0]

    def _all_paths(self, emissions: Tensor, mask: Tensor, total: Total) -> Tensor:
        """Total each row's paths, by multiplying the step matrices pairwise in log(length) rounds."""
        batch, length, tags = emissions.shape
        moves = torch.cat([self.start.expand(1, tags, tags), self.transitions.expand(length - 1, tags, tags)])
        identity = (1 - torch.eye(tags, device=emissions.device, dtype=emissions.dtype)) * _IMPOSSIBLE
        steps = torch.where(mask[..., None, None], moves + emissions[:, :, None, :], identity)
        filler = identity.expand(batch, (1 << (length - 1).bit_length()) - length, tags, tags)
        steps = torch.cat([steps, filler], dim=1)
        while steps.size(1) > 1:
            left, right = steps.unflatten(1, (-1, 2)).unbind(2)
            steps = total(left[..., :, :, None] + right[..., None, :, :], -2)
        return total(steps[:, 0, 0] + self.end, -1)
