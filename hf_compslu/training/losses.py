"""The loss terms of Ray et al. (2023). Each is averaged within an utterance, and then over the batch.

So an utterance weighs the same in any batch, and accumulation or several processes give the gradient of one large one.

Equations 2 and 3 are divergences that training maximises, without bound. We use `1 - exp(-KL)`, which has the same
order but lies between 0 and 1.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

IGNORE = -100


def mean_of_means(values: Tensor, counted: Tensor) -> Tensor:
    """The batch's mean of each utterance's mean over its counted values. An utterance with none adds 0."""
    counted = counted.flatten(1)
    return ((values.flatten(1) * counted).sum(1) / counted.sum(1).clamp(min=1)).mean()


def label_loss(logits: Tensor, labels: Tensor, smoothing: float = 0.0) -> Tensor:
    """Cross-entropy of (batch, classes) or (batch, tokens, classes) logits, where the label is not `IGNORE`."""
    losses = F.cross_entropy(
        logits.flatten(0, -2).float(), labels.flatten(), reduction="none", label_smoothing=smoothing
    )
    return mean_of_means(losses.view(len(labels), -1), labels.view(len(labels), -1) != IGNORE)


def slot_words(tag_labels: Tensor) -> tuple[Tensor, Tensor]:
    """The types and the positions, each (batch, words), of the tokens in slots. Type 0 is padding."""
    slot_types = (tag_labels.clamp(min=0) + 1) // 2  # `B-x` and `I-x` are one type
    slot_types, positions = slot_types.topk(max(int((slot_types > 0).sum(1).max()), 1), dim=1)
    return slot_types, positions


def attention_terms(rows: Tensor, slot_types: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
    """Equations 2 and 3, from the (batch, heads, words, tokens) attention of the `slot_words`."""
    rows = rows.float()
    return _slot_pair(rows, slot_types), _non_degenerate(rows, slot_types, positions)


def _slot_pair(rows: Tensor, slot_types: Tensor) -> Tensor:
    """Equation 2: how differently words of different slots attend. `rows` is (batch, heads, words, tokens)."""
    cross = rows @ (rows + 1e-9).log().transpose(2, 3)
    divergence = cross.diagonal(dim1=2, dim2=3).unsqueeze(3) - cross  # KL(P_i, P_j)
    first, second = slot_types[:, :, None], slot_types[:, None, :]
    return mean_of_means((1 - torch.exp(-divergence)).mean(1), (first != second) & (first > 0) & (second > 0))


def _non_degenerate(rows: Tensor, slot_types: Tensor, positions: Tensor) -> Tensor:
    """Equation 3: how far slot words are from attending to themselves alone.

    KL(P_i, 1_i) is infinite as printed. The other way round it is `-log P_ii`, whose bounded form is `1 - P_ii`.
    """
    to_itself = rows.gather(3, positions[:, None, :, None].expand(-1, rows.size(1), -1, -1)).squeeze(3)
    return mean_of_means((1 - to_itself).mean(1), slot_types > 0)
