import pytest
from datasets import Dataset
from transformers import AutoModel, AutoTokenizer, pipeline
from transformers.pipelines.pt_utils import KeyDataset

from hf_compslu import Parser

TEXTS = ["fly to Oslo", "", "cancel it"]


@pytest.fixture(scope="module")
def slu(trained_model):
    return pipeline("slu", model=str(trained_model))


def test_a_string_a_list_and_a_dataset_give_the_parses_of_the_parser(slu, trained_model):
    parser, dataset = Parser.load(trained_model), Dataset.from_dict({"text": TEXTS})
    assert slu(TEXTS[0]) == slu(dataset[0]) == parser.parse(TEXTS[0])
    assert slu(TEXTS, batch_size=2) == parser.parse_batch(TEXTS)
    assert slu([]) == []
    for stream in (dataset, dataset["text"], KeyDataset(dataset, "text"), dataset.to_iterable_dataset(), iter(TEXTS)):
        assert list(slu(stream)) == slu(TEXTS)


def test_options_hold_for_one_call_or_for_all(slu):
    assert slu("fly to Oslo", intent="greet")["intent"] == "greet"
    assert slu("fly to Oslo")["intent"] == "book_trip"
    asking = pipeline("slu", model=slu.model, tokenizer=slu.tokenizer, expect="origin")
    assert asking("Oslo")["slots"][0]["name"] == "origin"


@pytest.mark.parametrize("saved", ["pipeline", "model"])
def test_what_is_saved_can_parse(slu, tmp_path, saved):
    (slu if saved == "pipeline" else slu.model).save_pretrained(tmp_path)
    assert pipeline("slu", model=str(tmp_path))(TEXTS) == slu(TEXTS)


def test_the_plain_model_tags_the_ids_of_the_plain_tokenizer(trained_model):
    model = AutoModel.from_pretrained(trained_model)
    inputs = AutoTokenizer.from_pretrained(trained_model)("fly to Oslo", return_tensors="pt")
    output = model(**inputs, output_attentions=True)
    assert model.config.intents[output.intent_logits.argmax()] == "book_trip"
    assert [model.config.id2label[tag] for tag in output.slot_logits[0, 1:-1].argmax(1).tolist()] == [
        "O",
        "O",
        "B-destination",
    ]
    assert [layer.shape for layer in output.attentions] == [(1, 12, 5, 5)] * 6
