import itertools

import pytest
import torch
from transformers import AutoTokenizer

from hf_compslu import CompSLUModel
from hf_compslu.models.attention_biases import RelativePositions
from hf_compslu.models.backbone import run_encoder
from hf_compslu.training.recipes import SMALL_ENCODER

SCHEMA = {"intents": {"fly": [], "cancel": []}, "slots": {"city": {}}}
LENGTHS = torch.tensor([9, 4, 3, 5])
MASK = (torch.arange(9) < LENGTHS[:, None]).long()
IDS = torch.randint(4, 90, MASK.shape, generator=torch.Generator().manual_seed(0))
DISTANCES = torch.randint(0, 6, (4, 9, 9), generator=torch.Generator().manual_seed(0))


def build(folder, **settings):
    torch.manual_seed(0)
    model = CompSLUModel.from_encoder(str(folder), SCHEMA, **settings).eval()
    if model.relative_positions is not None:
        model.relative_positions.vectors.data.normal_()
    return model


def test_relative_scores_are_those_of_method_4():
    torch.manual_seed(0)
    positions, query, key = RelativePositions(2, 4), torch.randn(1, 3, 40, 4), torch.randn(1, 3, 40, 4)
    positions.vectors.data.normal_()
    scores = positions(1, query, key)
    for i, j in itertools.product((0, 3, 39), repeat=2):
        vector = positions.vectors[1, max(-32, min(32, i - j)) + 32]
        torch.testing.assert_close(scores[0, :, i, j], (query[0, :, i] @ vector + key[0, :, j] @ vector) / 2)


@pytest.mark.parametrize("model_type", ["bert", "roberta"])
def test_relative_positions_replace_the_absolute_ones(make_encoder, model_type):
    model, ids = build(make_encoder(model_type), relative_positions=True), IDS[:1]
    assert not torch.allclose(model(ids).slot_logits, model(ids.flip(1)).slot_logits.flip(1), atol=1e-3)
    model.relative_positions.vectors.data.zero_()
    torch.testing.assert_close(model(ids).slot_logits, model(ids.flip(1)).slot_logits.flip(1))


def test_a_pretrained_encoder_still_tells_words_apart_without_its_positions():
    model = CompSLUModel.from_encoder(SMALL_ENCODER, SCHEMA, layers=6, relative_positions=True).eval()
    text = AutoTokenizer.from_pretrained(SMALL_ENCODER)("take me to the station tomorrow", return_tensors="pt")
    states, _ = run_encoder(
        model.encoder, text.input_ids, text.attention_mask, relative_positions=model.relative_positions
    )
    assert torch.corrcoef(states[0, 1:-1]).mean() < 0.8


def test_the_tree_weights_the_last_layer_alone(tiny_encoder):
    model = build(tiny_encoder, dependency_parser="any")
    plain = model(IDS[:1], output_attentions=True).attentions
    weighted = model(IDS[:1], output_attentions=True, tree_distances=DISTANCES[:1]).attentions
    expected = plain[1] / (1 + DISTANCES[:1, None])
    torch.testing.assert_close(weighted, (plain[0], expected / expected.sum(3, keepdim=True)))


@pytest.mark.parametrize("packing", [True, False])
@pytest.mark.parametrize("settings", [{"relative_positions": True}, {"dependency_parser": "any"}], ids=str)
def test_a_batch_gives_what_each_text_gives_alone(tiny_encoder, settings, packing):
    model = build(tiny_encoder, packing=packing, **settings)
    together = model(IDS, MASK, tree_distances=DISTANCES).slot_logits
    for row, size in enumerate(LENGTHS):
        alone = model(IDS[row, None, :size], tree_distances=DISTANCES[row, None, :size, :size]).slot_logits
        torch.testing.assert_close(together[row, :size], alone[0], atol=1e-4, rtol=0)


def test_an_encoder_that_would_ignore_the_bias_is_refused(make_encoder):
    with pytest.raises(ValueError, match="not mpnet"):
        build(make_encoder("mpnet"), relative_positions=True)
