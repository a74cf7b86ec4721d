"""The losses of Coach. As the joint model's, each is a mean over the batch of what one example contributes."""

import torch
from torch import Tensor
from torch.nn import functional as F

from hf_compslu.models.crf import boundary_tags
from hf_compslu.training.losses import IGNORE

TEMPLATE_BETA = 1.0


def summed_label_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy of (batch, ..., classes) logits, summed within each utterance where the label is not `IGNORE`."""
    return F.cross_entropy(logits.flatten(0, -2).float(), labels.flatten(), reduction="sum") / len(labels)


def span_type_loss(type_logits: Tensor, tags: Tensor) -> Tensor:
    """Cross-entropy of each entity's slot, on the mean of its words' logits (batch, tokens, slots).

    `tags` (batch, tokens) are BIO tags, and `IGNORE` at tokens that are no word's first.
    """
    inside = tags > 0
    tags, logits = tags[inside], type_logits[inside].float()
    begins = tags % 2 == 1
    entity = begins.cumsum(0) - 1
    sums = logits.new_zeros(int(begins.sum()), logits.size(1)).index_add(0, entity, logits)
    means = sums / entity.bincount()[:, None]
    return F.cross_entropy(means, tags[begins] // 2, reduction="sum") / len(type_logits)


def slot_boundary_labels(tags: Tensor, candidates: Tensor) -> Tensor:
    """(batch, words, slots): O, B or I for each candidate slot on its own, as the Concept Tagger is trained."""
    slots = torch.arange(candidates.size(1), device=tags.device)
    labels = boundary_tags(tags)[..., None] * (((tags - 1) // 2)[..., None] == slots)
    return labels.masked_fill((tags == IGNORE)[..., None] | ~candidates[:, None], IGNORE)


def answer_marks(tags: Tensor, pairs: Tensor) -> Tensor:
    """(pairs, tokens, 2): 1 at the first and last token of each of the slot's values, or at token 0 if it has none."""
    tags, begins = tags[pairs[:, 0]], 2 * pairs[:, 1:] + 1
    starts, goes_on = tags == begins, tags == begins + 1
    marks = torch.stack([starts, (starts | goes_on) & ~goes_on.roll(-1, 1)], 2)
    marks[:, 0] = ~starts.any(1, keepdim=True)
    return marks.float()


def answer_loss(log_probs: Tensor, answers: Tensor) -> Tensor:
    """Cross-entropy of where answers start and end. Both are (pairs, tokens, 2); a pair's answers share its weight."""
    return -(log_probs * answers / answers.sum(1, keepdim=True)).sum() / len(answers)


def template_losses(utterances: Tensor, templates: Tensor) -> tuple[Tensor, Tensor]:
    """Equations 7 and 8, from (batch, size) vectors and (batch, templates, size) ones whose first is the right one.

    Equation 8 rewards distance until the states saturate. `1 - exp(-MSE)` is the same near 0, and stays under 1.
    """
    errors = (utterances.float()[:, None] - templates.float()).square().mean(2)
    return errors[:, 0].mean(), -TEMPLATE_BETA * (1 - torch.exp(-errors[:, 1:])).mean()
