"""One suite over every Coach recipe, on a tiny random encoder."""

import json
import math
import subprocess
import sys
from itertools import product
from random import Random

import pytest
import torch
from transformers import AutoModel, AutoTokenizer, pipeline

import hf_compslu
from hf_compslu import CoachModel, CompSLUError, Parser, Slot, Utterance
from hf_compslu.models import coach_encoder

RECIPES = ["coach_encoder", "coach", "coach_tr", "ct", "rzt", "bilstm_crf"]
NEW = {"intents": {"order": ["dish", "day"]}, "slots": {"dish": {"description": "food", "values": ["rice"]}}}


def example(intent, *parts):
    """Each part is plain words, or a slot's name and value."""
    text, slots = "", []
    for part in parts:
        name, words = part if isinstance(part, tuple) else (None, part)
        slots += [Slot(name, len(text), len(text) + len(words))] if name else []
        text += words + " "
    return Utterance(text.strip(), intent, tuple(slots))


EXAMPLES = [
    *(
        example("travel", "fly to", ("city", city), ("day", day))
        for city, day in product(["Oslo", "Cape Town"], ["today", "next Monday"])
    ),
    *(example("music", "play", ("artist", artist), "please") for artist in ["Queen", "Nina Simone"]),
]
TEXTS = [row.text for row in EXAMPLES]


def spans(parse):
    return tuple(Slot(slot["name"], slot["start"], slot["end"]) for slot in parse["slots"])


@pytest.fixture(scope="module")
def folder_of(tiny_encoder, tmp_path_factory):
    folders = {}

    def train(recipe):
        if recipe not in folders:
            folders[recipe] = tmp_path_factory.mktemp(recipe)
            settings = {"max_steps": 60, "per_device_train_batch_size": 6}
            if recipe == "coach_encoder":
                settings = {"max_steps": 120, "learning_rate": 5e-3, "head_learning_rate": 2e-2}
            hf_compslu.train(EXAMPLES, folders[recipe], recipe=recipe, encoder=tiny_encoder, bf16=False, **settings)
        return folders[recipe]

    return train


@pytest.fixture(params=RECIPES)
def folder(request, folder_of):
    return folder_of(request.param)


def test_it_learns_its_examples_and_is_an_ordinary_model(folder):
    parser = Parser.load(folder)
    assert [spans(parser.parse(row.text, intent=row.intent)) for row in EXAMPLES] == [row.slots for row in EXAMPLES]
    assert isinstance(AutoModel.from_pretrained(folder), CoachModel)
    parse = pipeline("slu", model=str(folder))(TEXTS[0], intent="travel")
    assert parse == parser.parse(TEXTS[0], intent="travel")
    assert (parse["intent"], parse["ranking"]) == (None, [])


def test_a_text_parses_the_same_alone_and_in_a_batch(folder):
    parser = Parser.load(folder)
    texts = [*TEXTS, "", "Oslo", "é 😀 \ud83d", "fly to Oslo and then to Cape Town, today or next Monday"]
    assert list(map(spans, parser.parse_batch(texts))) == [spans(parser.parse(text)) for text in texts]


def test_only_the_given_intents_slots_are_candidates(folder):
    parses = Parser.load(folder).parse_batch(TEXTS, intent="music")
    assert {slot["name"] for parse in parses for slot in parse["slots"]} == {"artist"}


@pytest.mark.parametrize("recipe", RECIPES[:-1])
def test_a_slot_is_its_description_and_values_and_not_its_name(folder_of, recipe):
    parser = Parser.load(folder_of(recipe))
    renamed = parser.with_schema(
        {
            "intents": {"trip": ["x", "day"]},
            "slots": {"x": {"description": "city", "values": ["Oslo", "Cape Town"]}},
        }
    )
    assert (list(renamed.schema.intents), set(renamed.schema.slots)) == (["trip"], {"x", "day"})
    assert spans(renamed.parse("fly to Oslo today")) == (Slot("x", 7, 11), Slot("day", 12, 17))
    assert list(parser.schema.intents) == ["music", "travel"]


def test_slots_without_intents_add_to_the_models_own(folder_of):
    parser = Parser.load(folder_of("coach_encoder"), schema={"slots": {"dish": {}}})
    assert list(parser.schema.slots) == ["artist", "city", "day", "dish"]


def test_questions_that_are_read_once_score_as_if_read_with_each_text(folder_of):
    scorer = Parser.load(folder_of("coach_encoder")).scorer
    inputs = scorer.feeder.inputs([scorer.encoder.encode(text) for text in TEXTS], [1, 2])
    real = inputs["attention_mask"] == 1
    once = scorer.engine.run(inputs)["slot_logits"][real]
    assert len(inputs.pop("known_slots")) == 2
    assert once == pytest.approx(scorer.engine.run(inputs)["slot_logits"][real], abs=1e-3)


def test_a_known_value_gains_by_the_log_of_its_subwords(folder_of, monkeypatch):
    scorer = Parser.load(folder_of("coach_encoder")).scorer
    text = scorer.encoder.encode("fly to Cape Town today")
    with_bonus = scorer.score([text], ["travel"]).tags
    monkeypatch.setattr(coach_encoder, "_MATCH_BONUS", 0.0)
    gains = with_bonus.max(1) - scorer.score([text], ["travel"]).tags.max(1)
    city, day = 6 * math.log(text.firsts[4] - text.firsts[2]), 6 * math.log(len(text.ids) - 1 - text.firsts[4])
    assert gains == pytest.approx([0, 0, city, city, day], abs=1e-3)


def test_only_slots_that_lead_on_a_likely_span_are_asked(folder_of):
    scorer = Parser.load(folder_of("coach_encoder")).scorer
    inputs = scorer.inputs([scorer.encoder.encode("fly to Oslo")] * 2)
    tensors = {name: torch.as_tensor(array) for name, array in inputs.items()}
    tensors |= {"unit_starts": tensors["unit_starts"].bool(), "candidates": torch.ones(2, 3, dtype=torch.bool)}
    reading = coach_encoder.Reading(**tensors)
    tokens = reading.input_ids.size(1)
    margins = torch.zeros(2, 3, tokens, tokens)
    margins[0, :, 1, 1] = torch.tensor([5.0, 4.6, 4.4])  # the leader, one close behind, and one too far behind
    margins[1, :, 1, 1] = torch.tensor([9.0, 2.0, 2.0])
    margins[1, 1, 2, 2], margins[1, 2, 3, 3] = 2.7, 2.5  # Each leads elsewhere, but the second on an unlikely span.
    model = scorer.engine.model
    answers = model.reader._answers(model.encoder, reading, margins, pack=True)
    assert (answers.amax((2, 3)) > -100).tolist() == [[True, True, False], [True, True, False]]


@pytest.mark.parametrize(("recipe", "warns"), [("coach_encoder", False), ("bilstm_crf", True)])
def test_a_slot_without_examples_is_a_fault_only_if_the_model_needs_them(tiny_encoder, tmp_path, capsys, recipe, warns):
    hf_compslu.train(EXAMPLES, tmp_path / "out", recipe=recipe, encoder=tiny_encoder, schema=NEW, max_steps=1)
    assert ("'dish' has 0 examples" in capsys.readouterr().err) == warns


def test_an_intent_without_slots_has_none(folder):
    parser = Parser.load(folder, schema={"intents": {"greet": [], "music": ["artist"]}})
    assert parser.parse(TEXTS[-1], intent="greet")["slots"] == []
    assert spans(parser.parse(TEXTS[-1], intent="music")) == EXAMPLES[-1].slots


def test_bilstm_crf_refuses_a_new_slot(folder_of):
    with pytest.raises(CompSLUError, match="cannot fill the new slot 'dish'"):
        Parser.load(folder_of("bilstm_crf"), schema=NEW)


@pytest.mark.parametrize("recipe", ["coach_encoder", "coach_tr"])
def test_going_on_from_a_model_learns_a_new_domain(folder_of, recipe, tmp_path):
    examples = [example("order", "bring", ("dish", dish), ("day", "today")) for dish in ("rice", "green salad")]
    settings = {"max_steps": 40, "learning_rate": 3e-3, "per_device_train_batch_size": 2, "bf16": False}
    parser = hf_compslu.train(examples, tmp_path, from_model=folder_of(recipe), **settings)
    assert [spans(parser.parse(row.text)) for row in examples] == [row.slots for row in examples]
    assert list(parser.schema.intents) == ["order"]
    assert parser.schema.slots["day"].seen == ("today", "next Monday")
    assert json.loads((tmp_path / "config.json").read_text())["recipe"] == recipe


def test_slots_that_no_space_separates_are_learned(folder_of, tmp_path):
    examples = [
        Utterance(f"buy {count}kg", "buy", (Slot("count", 4, 7), Slot("unit", 7, 9))) for count in ("two", "ten")
    ]
    settings = {"max_steps": 40, "learning_rate": 3e-3, "per_device_train_batch_size": 2, "bf16": False}
    hf_compslu.train(examples, tmp_path, from_model=folder_of("coach"), **settings)
    assert spans(Parser.load(tmp_path).parse("buy tenkg")) == examples[1].slots


def test_part_of_the_encoders_change_is_taken_back(tiny_encoder, tmp_path):
    objective = objective_of(tiny_encoder, tmp_path, recipe="coach_encoder")
    weight = objective.model.encoder.encoder.layer[-1].output.dense.weight
    first = weight.detach().clone()
    weight.data += 1
    objective.finish()
    torch.testing.assert_close(weight, first + 0.7)


def test_going_on_with_another_systems_recipe_is_refused(folder_of, tmp_path):
    with pytest.raises(CompSLUError, match="is a ct model"):
        hf_compslu.train(EXAMPLES, tmp_path, from_model=folder_of("ct"), recipe="coach")


def test_data_without_slots_is_refused(tiny_encoder, tmp_path):
    with pytest.raises(CompSLUError, match="no example has a slot"):
        hf_compslu.train([Utterance("hello", "greet")], tmp_path, recipe="coach_encoder", encoder=tiny_encoder)


def test_a_description_that_would_be_cut_is_refused(folder_of):
    with pytest.raises(CompSLUError, match="the limit is 32"):
        Parser.load(folder_of("coach_encoder"), schema={"slots": {"dish": {"description": "rice " * 40}}})


def test_the_longest_text_fits_beside_the_longest_question(folder_of):
    slot = {"description": "a " * 32, "values": ["a " * 50, "to " * 50]}
    parser = Parser.load(folder_of("coach_encoder"), schema={"slots": {"dish": slot}})
    text = "to " * (parser.scorer.encoder.max_tokens - 3)
    assert parser.parse(text)["text"] == text
    with pytest.raises(CompSLUError, match="limit"):
        parser.parse(text + "to to")


def test_a_plain_call_gives_the_saved_schemas_tags_even_as_remote_code(folder_of):
    script = f"""
import sys
sys.modules["hf_compslu"] = None
from transformers import AutoModel, AutoTokenizer
folder = {str(folder_of("coach_encoder"))!r}
model = AutoModel.from_pretrained(folder, trust_remote_code=True)
inputs = AutoTokenizer.from_pretrained(folder, trust_remote_code=True)("fly to Oslo today", return_tensors="pt")
print(*(model.config.id2label[tag] for tag in model(**inputs).slot_logits[0].argmax(1).tolist()))
"""
    tags = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert [tag for tag in tags if tag.startswith("B-")] == ["B-city", "B-day"]


def test_the_papers_systems_say_that_they_need_the_plugin(folder_of):
    folder = folder_of("coach")
    with pytest.raises(ValueError, match="Parser"):
        AutoModel.from_pretrained(folder)(**AutoTokenizer.from_pretrained(folder)("hi", return_tensors="pt"))


@pytest.mark.parametrize("entity_encoder", ["bilstm", "transformer", "sum"])
def test_an_utterances_loss_does_not_depend_on_its_batch(tiny_encoder, tmp_path, entity_encoder):
    objective = objective_of(tiny_encoder, tmp_path, recipe="coach_tr", entity_encoder=entity_encoder)
    assert_batches_add_up(objective)


@pytest.mark.parametrize("recipe", ["coach_encoder", "ct", "rzt", "bilstm_crf"])
def test_nor_does_it_in_any_other_system(tiny_encoder, tmp_path, recipe):
    assert_batches_add_up(objective_of(tiny_encoder, tmp_path, recipe=recipe))


@pytest.mark.parametrize("model_type", ["roberta", "distilbert", "deberta-v2"])
def test_nor_on_other_encoders(make_encoder, tmp_path, model_type):
    assert_batches_add_up(objective_of(make_encoder(model_type), tmp_path, recipe="coach_encoder"))


def objective_of(encoder, folder, **settings):
    args = hf_compslu.CompSLUTrainingArguments(str(folder), bf16=False, **settings)
    objective = hf_compslu.CompSLUTrainer(str(encoder), args, EXAMPLES).objective
    objective.model.eval()
    return objective


def terms_of(objective, rows, progress=1.0):
    batch = objective.collate([objective.example(row, Random(row), progress) for row in rows])
    return objective.loss(objective.model, batch, progress)[1]


def assert_batches_add_up(objective):
    alone = [terms_of(objective, [row]) for row in (0, 3, 5)]
    for name, together in terms_of(objective, [0, 3, 5]).items():
        torch.testing.assert_close(together, sum(terms[name] for terms in alone) / 3, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("progress", "moves"), [(0.1, False), (0.5, True)])
def test_templates_move_the_utterance_encoder_only_after_the_warm_up(tiny_encoder, tmp_path, progress, moves):
    objective = objective_of(tiny_encoder, tmp_path, recipe="coach_tr")
    terms = terms_of(objective, range(6), progress)
    (terms["right_template_loss"] + terms["wrong_template_loss"]).backward()
    tagger = objective.model.tagger
    assert all(weight.grad.any() for weight in tagger.template_encoder.bilstm.parameters())
    assert any(weight.grad.any() for weight in tagger.bilstm.parameters()) == moves


def test_vectors_come_from_a_vec_file(tmp_path):
    path = tmp_path / "words.vec"
    path.write_text("3 2\nOslo 0.5 -1 \nfly 2 3\noslo 9 9\n")
    hf_compslu.train(EXAMPLES, tmp_path / "model", recipe="coach", encoder=path, max_steps=2)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path / "model")
    table = AutoModel.from_pretrained(tmp_path / "model").get_input_embeddings().weight
    assert table[tokenizer("FLY oslo somewhere").input_ids].tolist() == [[2, 3], [0.5, -1], [0, 0]]
    assert Parser.load(tmp_path / "model").parse("fly somewhere")["text"] == "fly somewhere"


@pytest.mark.parametrize(("content", "line"), [("fly 2 3\n", 1), ("2 2\nfly 2 3\nto 1\n", 3), ("1 2\nfly 2 x\n", 2)])
def test_a_damaged_vec_file_is_refused_at_its_line(tmp_path, content, line):
    (tmp_path / "words.vec").write_text(content)
    with pytest.raises(CompSLUError, match=rf"words.vec:{line}:"):
        hf_compslu.train(EXAMPLES, tmp_path / "model", recipe="coach", encoder=tmp_path / "words.vec")
