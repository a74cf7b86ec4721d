import math

import pytest
import torch

from hf_compslu.training.losses import IGNORE, attention_terms, label_loss, slot_words


def terms(attention, tags):
    slot_types, positions = slot_words(tags)
    return attention_terms(attention.take_along_dim(positions[:, None, :, None], 2), slot_types, positions)


def test_each_utterance_weighs_the_same_whatever_its_length():
    probabilities = torch.tensor([[[0.5, 0.5], [0.25, 0.75]], [[0.1, 0.9], [0.5, 0.5]]])
    labels = torch.tensor([[0, 0], [1, IGNORE]])
    expected = ((math.log(2) + math.log(4)) / 2 - math.log(0.9)) / 2
    assert label_loss(probabilities.log(), labels).item() == pytest.approx(expected)


def test_the_attention_terms_by_hand():
    attention = torch.tensor([[[[0.5, 0.25, 0.25], [0.2, 0.2, 0.6], [0.25, 0.5, 0.25]]]])
    pair, non_degenerate = terms(attention, torch.tensor([[1, 0, 3]]))
    # Either way round, KL = 0.5 ln 2 - 0.25 ln 2.
    assert pair.item() == pytest.approx(1 - 2**-0.25)
    assert non_degenerate.item() == pytest.approx((0.5 + 0.75) / 2)


def test_the_attention_terms_against_plain_loops():
    torch.manual_seed(0)
    attention = torch.randn(3, 2, 6, 6).softmax(-1)
    tags = [[IGNORE, 1, 2, 0, 3, 5], [IGNORE, 0, 3, 4, IGNORE, IGNORE], [IGNORE, 0, 0, 0, 0, IGNORE]]
    types = {1: "a", 2: "a", 3: "b", 4: "b", 5: "c"}
    pair = non_degenerate = 0
    for heads, row in zip(attention.tolist(), tags, strict=True):
        words = [i for i, tag in enumerate(row) if tag in types]
        divergences = [
            sum(p * math.log(p / q) for p, q in zip(head[i], head[j], strict=True))
            for head in heads
            for i in words
            for j in words
            if types[row[i]] != types[row[j]]
        ]
        pair += sum(1 - math.exp(-kl) for kl in divergences) / max(len(divergences), 1) / 3
        non_degenerate += sum(1 - head[i][i] for head in heads for i in words) / max(2 * len(words), 1) / 3
    ours = terms(attention, torch.tensor(tags))
    assert [term.item() for term in ours] == pytest.approx([pair, non_degenerate], abs=1e-6)


def test_the_terms_stay_finite_where_the_printed_ones_are_infinite():
    attention = torch.eye(2)[None, None].requires_grad_()
    pair, non_degenerate = terms(attention, torch.tensor([[1, 3]]))
    (pair + non_degenerate).backward()
    assert (pair.item(), non_degenerate.item()) == pytest.approx((1, 0))
    assert attention.grad.isfinite().all()
