from math import exp, log
from random import Random

import pytest
import torch

from hf_compslu.training.coach.losses import (
    answer_loss,
    answer_marks,
    slot_boundary_labels,
    span_type_loss,
    summed_label_loss,
    template_losses,
)
from hf_compslu.training.coach.paper import template
from hf_compslu.training.losses import IGNORE


def test_label_loss_sums_over_words_and_averages_over_utterances():
    logits = torch.tensor([[[0.5, 0.5], [0.2, 0.8]], [[0.9, 0.1], [0.5, 0.5]]]).log()
    loss = summed_label_loss(logits, torch.tensor([[0, 1], [1, IGNORE]]))
    assert loss.item() == pytest.approx(-log(0.5 * 0.8 * 0.1) / 2)


def test_an_entity_is_typed_once_by_the_mean_of_its_words():
    logits = torch.tensor([[[0.0, 3.0], [9.0, 9.0], [0.0, 1.0], [1.0, 0.0]], [[5.0, 0.0]] * 4])
    loss = span_type_loss(logits, torch.tensor([[3, IGNORE, 4, 1], [0, 0, 0, 0]]))
    assert loss.item() == pytest.approx((log(1 + exp(-2)) + log(1 + exp(-1))) / 2)


def test_a_batch_without_entities_has_no_type_loss():
    assert span_type_loss(torch.randn(2, 3, 2), torch.zeros(2, 3, dtype=torch.long)).item() == 0


def test_the_concept_tagger_sees_one_slot_at_a_time():
    labels = slot_boundary_labels(torch.tensor([[1, 2, 0, 5, IGNORE]]), torch.tensor([[True, False, True]]))
    assert labels[0].T.tolist() == [[1, 2, 0, 0, IGNORE], [IGNORE] * 5, [0, 0, 0, 1, IGNORE]]


def test_answers_are_each_value_of_the_slot_or_else_the_opening_token():
    tags = torch.tensor([[IGNORE, 1, 2, 1, 3, IGNORE]])
    marks = answer_marks(tags, torch.tensor([[0, 0], [0, 2]]))
    assert marks.transpose(1, 2).tolist() == [[[0, 1, 0, 1, 0, 0], [0, 0, 1, 1, 0, 0]], [[1, 0, 0, 0, 0, 0]] * 2]
    chances = torch.tensor([0.1, 0.2, 0.3, 0.25, 0.1, 0.05])[None, :, None].expand(2, -1, 2)
    expected = (-log(0.2 * 0.25 * 0.3 * 0.25) / 2 - log(0.1 * 0.1)) / 2
    assert answer_loss(chances.log(), marks).item() == pytest.approx(expected)


def test_template_losses_are_equations_7_and_8():
    right, wrong = template_losses(torch.tensor([[1.0, 0.0]]), torch.tensor([[[0.0, 0.0], [1.0, 2.0], [1.0, 0.2]]]))
    assert right.item() == pytest.approx(0.5)
    assert wrong.item() == pytest.approx(-(1 - exp(-2) + 1 - exp(-0.02)) / 2)


def test_the_reward_for_distance_is_bounded():
    _, wrong = template_losses(torch.zeros(1, 2), torch.full((1, 3, 2), 1e6))
    assert wrong.item() == -1


def test_a_wrong_template_never_names_the_right_slot():
    words, tags, descriptions = ["to", "New", "York", "today"], [0, 1, 2, 3], [["city"], ["day", "name"], ["seat"]]
    assert template(words, tags, descriptions) == ["to", "city", "day", "name"]
    wrong = {" ".join(template(words, tags, descriptions, Random(seed))) for seed in range(40)}
    assert wrong == {"to day name city", "to day name seat", "to seat city", "to seat seat"}
