import os
from pathlib import Path
from random import Random

import pytest
import spacy

import hf_compslu
from hf_compslu import CompSLUError, Parser, Slot, Utterance
from hf_compslu.training.recipes import MULTILINGUAL_ENCODER

OSLO, ROME = Slot("city", 7, 11), Slot("city", 6, 10)


@pytest.fixture
def train(tiny_encoder, tmp_path):
    quick = {"encoder": tiny_encoder, "max_steps": 40, "learning_rate": 3e-3, "per_device_train_batch_size": 16}
    return lambda data, **options: hf_compslu.train(data, tmp_path / "out", **quick | options)


@pytest.mark.parametrize(
    "examples",
    [
        [Utterance("fly to Oslo", "fly", (OSLO,)), Utterance("go to Rome", "fly", (ROME,))],
        [Utterance("fly to Oslo", "fly"), Utterance("fly home", "fly"), Utterance("stop", "cancel")],
        [Utterance("fly to Oslo", None, (OSLO,)), Utterance("stop")],
        [Utterance("fly to Oslo", "fly", (OSLO,))],
    ],
    ids=["one intent", "no slots", "no intents", "one example"],
)
def test_the_smallest_data_trains_and_predicts(train, examples, tmp_path):
    parse = train(examples).parse("fly to Oslo")
    assert parse["intent"] == examples[0].intent
    assert tuple(Slot(slot["name"], slot["start"], slot["end"]) for slot in parse["slots"]) == examples[0].slots
    assert Parser.load(tmp_path / "out").parse("fly to Oslo") == parse


def test_slots_that_no_space_separates_are_learned(train, tmp_path):
    path = tmp_path / "data.csv"
    rows = ["[two](count)[kg](unit) of rice", "[3](count)[kg](unit) of rice", "[six](count) [oz](unit) of rice"]
    path.write_text("text,intent\n" + "".join(f"{row},buy\n" for row in rows))
    parser = train(path)
    parses = parser.parse_batch(["twokg of rice", "3kg of rice", "Sixkg of rice"])
    assert [[slot["text"] for slot in parse["slots"]] for parse in parses] == [
        ["two", "kg"],
        ["3", "kg"],
        ["Six", "kg"],
    ]
    assert hf_compslu.attention_map(parser, "twokg of rice").slots == [("count", range(1)), ("unit", range(1, 2))]


def test_examples_without_an_intent_teach_what_to_reject(train):
    examples = [Utterance("play some jazz", "play"), Utterance("play some music", "play"), Utterance("play tennis")]
    parser = train(examples, max_steps=80)
    assert [parse["intent"] for parse in parser.parse_batch(["play some jazz", "play tennis"])] == ["play", None]


def test_a_script_that_the_encoder_cannot_read_stops_the_run(train, tmp_path):
    with pytest.raises(CompSLUError, match=r"does not know 100% .* --encoder .*multilingual"):
        train([Utterance("明天去成都", "fly")])
    assert list(tmp_path.iterdir()) == []


def test_an_example_that_is_too_long_is_named(train, tmp_path):
    path = tmp_path / "data.jsonl"
    path.write_text('{"text": "hi", "intent": "a"}\n{"text": "' + "to " * 200 + '", "intent": "b"}\n')
    with pytest.raises(CompSLUError, match=r"data\.jsonl:2: .*limit is 130"):
        train(path)


def test_a_model_can_go_on_from_another(train, tmp_path):
    first = train([Utterance("fly to Oslo", "fly", (OSLO,))], recipe="bert_slu", max_steps=1)
    second = hf_compslu.train(
        [Utterance("stop", "cancel")], tmp_path / "next", from_model=tmp_path / "out", max_steps=1
    )
    models = [parser.scorer.engine.model for parser in (first, second)]
    assert models[0].get_input_embeddings().weight.equal(models[1].get_input_embeddings().weight)
    assert (models[1].config.recipe, second.intents) == ("bert_slu", ["cancel"])


@pytest.mark.parametrize(
    ("options", "cause"), [({"recipe": "best"}, "no recipe 'best'"), ({"encoder": "./typo"}, "no such file or folder")]
)
def test_a_wrong_option_is_named(train, options, cause):
    with pytest.raises(CompSLUError, match=cause):
        train([Utterance("stop", "cancel")], **options)


def test_a_truncated_model_to_go_on_from_is_named(train, tmp_path):
    examples = [Utterance("stop", "cancel")]
    train(examples, max_steps=1)
    os.truncate(tmp_path / "out" / "model.safetensors", 5000)
    with pytest.raises(CompSLUError, match=r"cannot load .*out: "):
        hf_compslu.train(examples, tmp_path / "next", from_model=tmp_path / "out")


@pytest.mark.parametrize("language", ["de", "zh"])
def test_other_languages_train_and_parse_with_right_offsets(mirror, tmp_path, language):
    found = list(Path(mirror).glob(f"mainlp/xsid/*/data/xSID-0.7/{language}.valid.conll"))
    if not found:
        pytest.skip("the mirror has no xSID")
    rows = hf_compslu.load(found[0], "validation").utterances
    rows = Random(0).sample(rows, len(rows))  # The file is sorted by domain.
    settings = {"encoder": MULTILINGUAL_ENCODER, "encoder_layers": 3, "max_steps": 120}
    parser = hf_compslu.train(rows[:240], tmp_path, **settings)
    assert hf_compslu.evaluate(parser, rows[240:]).summary()["slot_f1"] > 0.5


@pytest.mark.parametrize("recipe", ["bert_slu_relative", "bert_slu_parse_tree"])
def test_the_attention_baselines_learn_save_and_load(train, tmp_path, recipe):
    options = {}
    if recipe == "bert_slu_parse_tree":
        untrained = spacy.blank("en")
        untrained.add_pipe("parser").add_label("dep")
        untrained.initialize()
        untrained.to_disk(tmp_path / "pipeline")
        options["dependency_parser"] = str(tmp_path / "pipeline")
    # Only the order of the words tells the two slots apart.
    slots = (Slot("first", 0, 4), Slot("second", 8, 12))
    examples = [Utterance(text, "fly", slots) for text in ("oslo to rome", "rome to oslo")]
    parser = train(examples, recipe=recipe, max_steps=60, learning_rate=3e-3, head_learning_rate=0.03, **options)
    parse = parser.parse("rome to oslo")
    assert [(slot["name"], slot["text"]) for slot in parse["slots"]] == [("first", "rome"), ("second", "oslo")]
    assert Parser.load(tmp_path / "out").parse("rome to oslo") == parse
    with pytest.raises(CompSLUError, match="has no export"):
        hf_compslu.export(tmp_path / "out", tmp_path / "export")
