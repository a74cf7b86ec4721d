"""A linear-chain CRF over BIO tags. It loops over positions, never over utterances."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

# A log score that never wins. It is finite, so that sums and gradients stay so.
IMPOSSIBLE = -1e4


class CRF(nn.Module):
    """Tag 0 is `O`, and kind `i` begins with tag `2i + 1` and goes on with `2i + 2`. Invalid paths are ruled out.

    `emissions` are (batch, units, tags). `real` (batch, units) is False at padding, which is at the end of a row.
    """

    def __init__(self, tags: int) -> None:
        super().__init__()
        # From a row's tag to a column's. The last row is the start of the utterance, and the last column its end.
        self.transitions = nn.Parameter(torch.zeros(tags + 1, tags + 1))

    def log_likelihood(self, emissions: Tensor, tags: Tensor, real: Tensor) -> Tensor:
        """(batch,): of the paths `tags` (batch, units)."""
        start, steps, end = self._scores()
        tags = tags * real
        emitted = (emissions.gather(2, tags[..., None]).squeeze(2) * real).sum(1)
        moved = (steps[tags[:, :-1], tags[:, 1:]] * real[:, 1:]).sum(1)
        last = tags.gather(1, real.sum(1, keepdim=True) - 1).squeeze(1)
        totals = _sweep(start, steps, emissions, real, torch.logsumexp)[:, -1] + end
        return start[tags[:, 0]] + emitted + moved + end[last] - totals.logsumexp(1)

    def max_marginals(self, emissions: Tensor, real: Tensor) -> Tensor:
        """(batch, units, tags): the score of the best path through each tag. The best tags make the Viterbi path."""
        start, steps, end = self._scores()
        before = _sweep(start, steps, emissions, real, torch.amax)
        after = _sweep(end, steps.T, reverse(emissions, real), real, torch.amax)
        return before + reverse(after, real) - emissions

    def _scores(self) -> tuple[Tensor, Tensor, Tensor]:
        tag = torch.arange(len(self.transitions), device=self.transitions.device)
        before, after = tag[:, None], tag[None, :]
        goes_on = (after > 0) & (after % 2 == 0)
        scores = self.transitions.masked_fill(goes_on & (before != after) & (before != after - 1), IMPOSSIBLE)
        return scores[-1, :-1], scores[:-1, :-1], scores[:-1, -1]


def _sweep(start: Tensor, steps: Tensor, emissions: Tensor, real: Tensor, combine: Callable[..., Tensor]) -> Tensor:
    """(batch, units, tags): the combined score of the paths up to each tag. Padding repeats the last unit's."""
    totals = [start + emissions[:, 0]]
    for emitted, counts in zip(emissions.unbind(1)[1:], real.unbind(1)[1:], strict=True):
        totals.append(torch.where(counts[:, None], combine(totals[-1][..., None] + steps, 1) + emitted, totals[-1]))
    return torch.stack(totals, 1)


def reverse(states: Tensor, real: Tensor) -> Tensor:
    """Each row of (batch, units, size) back to front, with its padding left at the end."""
    position = torch.arange(real.size(1), device=real.device)
    mirrored = torch.where(real, real.sum(1, keepdim=True) - 1 - position, position)
    return states.gather(1, mirrored[..., None].expand_as(states))


def boundary_tags(tags: Tensor) -> Tensor:
    """BIO tags of any slot as 0, 1 and 2 for O, B and I. A negative tag stays as it is."""
    return torch.where(tags > 0, 2 - tags % 2, tags)
