import json

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer

from hf_compslu import CompSLUModel
from hf_compslu.models.kernels import ByteDropout
from hf_compslu.models.packing import Packing

PACKED = ["bert", "distilbert", "roberta", "xlm-roberta", "modernbert", "electra"]
PADDED = ["deberta-v2", "mpnet"]
# Not in alphabetical order, which is the order that transformers saves keys in.
SCHEMA = {"intents": {"fly": [], "cancel": []}, "slots": {"city.to": {}, "city.from": {}}}
TEXTS = ["fly to Oslo", "stop", "turn on the lights", "hi", "play some jazz"]
WORDS = torch.tensor([[2, 1]] * len(TEXTS))
LONG = "remind me to water the plants and " * 5


def build(folder, **settings):
    torch.manual_seed(0)
    return CompSLUModel.from_encoder(str(folder), SCHEMA, **settings).eval()


def encode(folder, texts=TEXTS):
    return AutoTokenizer.from_pretrained(folder)(texts, padding=True, return_tensors="pt")


@pytest.mark.parametrize("texts", [TEXTS, [LONG, *TEXTS]], ids=["short", "past the sliding window"])
@pytest.mark.parametrize("model_type", PACKED + PADDED)
def test_a_batch_gives_what_the_stock_encoder_gives_for_each_text_alone(make_encoder, model_type, texts):
    folder = make_encoder(model_type)
    model, stock = build(folder), AutoModel.from_pretrained(folder, attn_implementation="eager")
    batch = encode(folder, texts)
    for packing in (True, False):
        model.config.packing = packing
        output = model(**batch, output_attentions=True)
        for row, text in enumerate(texts):
            alone = stock(**encode(folder, [text]), output_attentions=True)
            hidden = alone.last_hidden_state[0]
            size = len(hidden)
            torch.testing.assert_close(output.slot_logits[row, :size], model.tag_head(hidden), atol=1e-4, rtol=0)
            torch.testing.assert_close(output.intent_logits[row], model.intent_head(hidden.mean(0)), atol=1e-4, rtol=0)
            for ours, theirs in zip(output.attentions, alone.attentions, strict=True):
                torch.testing.assert_close(ours[row, :, :size, :size], theirs[0], atol=1e-4, rtol=0)


@pytest.mark.parametrize("model_type", PACKED + PADDED)
def test_packing_saves_rows_where_the_encoder_allows(make_encoder, model_type):
    model, rows = build(make_encoder(model_type)), []
    model.encoder.register_forward_hook(lambda module, args, output: rows.append(len(output.last_hidden_state)))
    real = torch.arange(8) < torch.tensor([8, 5, 3, 4, 4])[:, None]
    model(input_ids=torch.full((5, 8), 20), attention_mask=real.long())
    assert rows == [3 if model_type in PACKED else 5]


@pytest.mark.parametrize("seed", range(20))
def test_every_token_has_a_cell_of_its_own(seed):
    generator = torch.Generator().manual_seed(seed)
    lengths = torch.randint(1, 20, (16,), generator=generator)
    real = torch.arange(20) < lengths[:, None]
    real = real.flip(1) if seed % 2 else real  # padded on the left
    tokens = torch.arange(real.numel()).view(real.shape)
    packing = Packing.plan(real, width_step=1 + seed % 8)
    assert torch.equal(packing.unpack(packing.pack(tokens))[real], tokens[real])
    assert torch.equal(packing.unpack(packing.positions)[real], torch.cat([torch.arange(n) for n in lengths]))


@pytest.mark.parametrize("packing", [True, False])
def test_bfloat16_attention_agrees_with_float32(tiny_encoder, packing):
    model, batch = build(tiny_encoder, packing=packing), encode(tiny_encoder)
    with torch.autocast("cpu", torch.bfloat16):
        rough = model(**batch).intent_logits
    torch.testing.assert_close(rough, model(**batch).intent_logits, atol=0.01, rtol=0)


@pytest.mark.parametrize("model_type", ["bert", "mpnet"])
def test_the_attention_of_chosen_tokens_is_that_of_the_last_layer(make_encoder, model_type):
    model, batch = build(make_encoder(model_type)), encode(make_encoder(model_type))
    [chosen] = model(**batch, attention_from=WORDS).attentions
    torch.testing.assert_close(chosen, model(**batch, output_attentions=True).attentions[-1][:, :, [2, 1]])


def test_attention_is_taken_before_dropout(tiny_encoder):
    model = build(tiny_encoder).train()
    for layer in model.encoder.encoder.layer:
        layer.attention.self.dropout.p = 0.5
    [attention] = model(**encode(tiny_encoder), attention_from=WORDS).attentions
    torch.testing.assert_close(attention.sum(-1), torch.ones(attention.shape[:-1]))


def test_checkpointing_keeps_the_gradient_of_the_attention(tiny_encoder):
    gradients = []
    for checkpointed in (False, True):
        model = build(tiny_encoder).train()
        if checkpointed:
            model.activation_checkpointing_enable({"use_reentrant": True})
        model(**encode(tiny_encoder), attention_from=WORDS).attentions[0][..., 1].sum().backward()
        gradients.append(model.encoder.encoder.layer[-1].attention.self.query.weight.grad)
    assert gradients[0].any()
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("model_type", PACKED + PADDED)
def test_a_saved_model_gives_the_same_logits(make_encoder, model_type, tmp_path):
    folder = make_encoder(model_type)
    model, batch = build(folder, share_name_parts=True, use_value_matches=True, rejects=True), encode(folder)
    batch["value_matches"] = torch.rand(*batch["input_ids"].shape, 2, 3).round()
    model.save_pretrained(tmp_path)
    loaded = AutoModel.from_pretrained(tmp_path)
    assert isinstance(loaded, CompSLUModel)
    assert torch.equal(loaded(**batch).slot_logits, model(**batch).slot_logits)
    assert loaded.config.intents == ["fly", "cancel"]
    assert loaded.config.id2label[1] == "B-city.to"
    assert str(folder) not in (tmp_path / "config.json").read_text()


def test_a_weight_that_the_checkpoint_lacks_is_initialised(tiny_encoder, tmp_path):
    build(tiny_encoder, use_value_matches=True).save_pretrained(tmp_path)
    weights = load_file(tmp_path / "model.safetensors")
    del weights["match_reader.trust.bias"], weights["match_reader.of_slot.weight"]
    save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})
    reader = AutoModel.from_pretrained(tmp_path).match_reader
    assert reader.trust.bias.tolist() == [0] * 6
    assert not reader.of_slot.weight.any()


@pytest.mark.parametrize("model_type", ["bert", "distilbert", "modernbert"])
def test_the_first_layers_can_be_kept(make_encoder, model_type):
    folder = make_encoder(model_type)
    assert len(build(folder, layers=1)(**encode(folder), output_attentions=True).attentions) == 1


def test_a_half_precision_encoder_trains_in_float32(tiny_encoder, tmp_path):
    AutoModel.from_pretrained(tiny_encoder).half().save_pretrained(tmp_path)
    assert {weight.dtype for weight in build(tmp_path).parameters()} == {torch.float32}


def test_pickled_weights_are_never_loaded(tiny_encoder, tmp_path):
    model = build(tiny_encoder)
    model.config.save_pretrained(tmp_path)
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(OSError, match="safetensors"):
        AutoModel.from_pretrained(tmp_path)


def test_a_newer_format_is_refused(tiny_encoder, tmp_path):
    build(tiny_encoder).save_pretrained(tmp_path)
    path = tmp_path / "config.json"
    config = json.loads(path.read_text())
    assert config["format_version"] == 1
    path.write_text(json.dumps(config | {"format_version": 2}))
    with pytest.raises(ValueError, match="upgrade hf_compslu"):
        AutoModel.from_pretrained(tmp_path)


def test_byte_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    output = ByteDropout(0.25)(torch.ones(401, 499))
    assert output.unique().tolist() == pytest.approx([0, 4 / 3])
    assert (output == 0).float().mean().item() == pytest.approx(0.25, abs=0.005)


def test_a_large_batch_gives_the_same_logits_in_inference_mode(tiny_encoder):
    model, batch = build(tiny_encoder), encode(tiny_encoder, [LONG] * 4)
    with torch.inference_mode():
        fast = model(**batch).slot_logits
    torch.testing.assert_close(fast, model(**batch).slot_logits, atol=1e-4, rtol=0)
