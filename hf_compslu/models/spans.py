"""From scores of tokens to scores of spans, and from those to BIO tags. A span is a cell (first token, last token)."""

import torch
from torch import Tensor
from torch.nn import functional as F

from .crf import IMPOSSIBLE

# Each round keeps every span that beats all that overlap it, so a few settle even a crowded sentence.
_ROUNDS = 4


def span_sums(values: Tensor) -> Tensor:
    """(..., tokens) to (..., first, last): the sum over each span."""
    totals = values.cumsum(-1)
    return totals[..., None, :] - (totals - values)[..., :, None]


def ordered(tokens: Tensor) -> Tensor:
    """(first, last): whether first <= last, for the last axis of `tokens`."""
    position = torch.arange(tokens.size(-1), device=tokens.device)
    return position[:, None] <= position[None, :]


def boundary_log_probs(log_probs: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    """(batch, first, last): how likely each run of whole units is to be tagged B, I, ..., I and then not I.

    `log_probs` (batch, tokens, 3) are over O, B and I. `starts` and `ends` mark each unit's first and last token.
    """
    begins, goes_on = log_probs[..., 1], log_probs[..., 2] * starts
    stops = F.pad((log_probs[..., :2].logsumexp(2) * starts)[:, 1:], (0, 1))
    scores = (begins - goes_on)[:, :, None] + span_sums(goes_on) + stops[:, None, :]
    return scores.masked_fill(~(starts[:, :, None] & ends[:, None, :] & ordered(starts)), IMPOSSIBLE)


def matched_spans(matches: Tensor, starts: Tensor) -> Tensor:
    """(batch, slots, first, last): 1 where a span's units are those of a match, or of a chain of overlapping ones.

    `matches` (batch, tokens, slots, 3) mark the first token of each unit that begins, continues or ends one.
    """
    begins, goes_on, ends = matches.permute(3, 0, 2, 1).unbind()
    unit = starts.cumsum(1)
    ends = ends @ (unit[:, :, None] == unit[:, None, :]).to(ends.dtype)
    breaks = (starts[:, None] - goes_on).cumsum(2)
    return begins[..., :, None] * ends[..., None, :] * (breaks[..., :, None] == breaks[..., None, :])


def best_of_covering(scores: Tensor) -> Tensor:
    """(batch, first, last) to (batch, tokens): the best score among the spans that cover each token."""
    return _covering(scores.masked_fill(~ordered(scores), IMPOSSIBLE)).amax(1)


def _covering(scores: Tensor) -> Tensor:
    """(batch, first, token): the best of the spans from `first` that reach `token`."""
    return _running_max(scores.flip(2)).flip(2).masked_fill(~ordered(scores), IMPOSSIBLE)


def _running_max(values: Tensor) -> Tensor:
    # ONNX has no cummax. Doubling reaches 2 ** 12 tokens, which is past the limit on a text's length for any encoder.
    if not torch.compiler.is_exporting():
        return values.cummax(-1).values
    position = torch.arange(values.size(-1), device=values.device)
    for power in range(12):
        values = torch.maximum(values, values.index_select(-1, (position - 2**power).clamp(min=0)))
    return values


def choose_spans(margins: Tensor) -> Tensor:
    """(batch, first, last): the spans of positive margin, taken best first unless they overlap one already taken."""
    waiting = margins.masked_fill(~ordered(margins), IMPOSSIBLE)
    chosen = torch.zeros_like(margins, dtype=torch.bool)
    for _ in range(_ROUNDS):
        from_first = best_of_covering(waiting)[:, None, :].masked_fill(~ordered(margins), IMPOSSIBLE)
        chosen = chosen | ((waiting > 0) & (waiting >= _running_max(from_first)))
        taken = (best_of_covering(chosen.to(margins.dtype)) > 0).to(margins.dtype)
        waiting = waiting.masked_fill(span_sums(taken) > 0, IMPOSSIBLE)
    return chosen


def spans_to_tags(margins: Tensor, otherwise: Tensor) -> Tensor:
    """Tag logits (batch, tokens, 1 + 2 * slots) whose best tags spell the chosen spans.

    `O` scores 0 and a chosen span's tags score its margin, from `margins` (batch, slots, first, last). Any other tag
    has its score in `otherwise` (batch, tokens, slots, 2), which must be negative.
    """
    best, slots = margins.max(1)
    chosen = choose_spans(best)
    margin = best_of_covering(best * chosen)
    slot = best_of_covering(((slots + 1) * chosen).to(best.dtype)).long() - 1
    tag = 2 * slot + (chosen.sum(2) == 0).long()
    logits = otherwise.flatten(2)
    spelled = torch.arange(logits.size(2), device=tag.device) == tag[..., None]
    return F.pad(torch.where(spelled, margin[..., None], logits), (1, 0))
