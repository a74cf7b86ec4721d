import json

import pytest

from tests.server.serving import WordParser, serving


@pytest.fixture(scope="module")
def client():
    with serving(WordParser()) as client:
        yield client


def parse(client, text):
    # As in Rasa's own examples, the body is not declared to be JSON.
    answer = client.post("/model/parse", content=json.dumps({"text": text, "message_id": "7", "token": None}))
    return answer.raise_for_status().json()


def test_roles_and_groups_are_split_from_the_name(client):
    answer = parse(client, "fly ham to Oslo")
    assert answer["intent"] == {"name": "book_flight", "confidence": 0.9}
    common = {"confidence_entity": 0.8, "extractor": "CompSLU"}
    assert answer["entities"] == [
        {"entity": "topping", "group": "1", "confidence_group": 0.8, "start": 4, "end": 7, "value": "HAM"} | common,
        {"entity": "city", "role": "to", "confidence_role": 0.8, "start": 11, "end": 15, "value": "OSLO"} | common,
    ]


def test_out_of_scope_is_the_fallback_at_the_threshold(client):
    answer = parse(client, "sing")
    assert answer["intent"] == {"name": "nlu_fallback", "confidence": 0.3}
    assert [intent["name"] for intent in answer["intent_ranking"]] == ["nlu_fallback", "book_flight"]


def test_an_empty_text_has_no_intent(client):
    assert parse(client, "")["intent"] == {"name": None, "confidence": 0.0}


def test_a_retrieval_intent_selects_its_response(client):
    answer = parse(client, "bags")
    assert answer["intent"] == {"name": "faq", "confidence": 0.625}
    selector = answer["response_selector"]
    assert selector["all_retrieval_intents"] == ["faq"]
    assert selector["faq"]["response"]["utter_action"] == "utter_faq/bags"
    assert selector["default"] == selector["faq"]


@pytest.mark.parametrize(
    ("text", "intent", "confidence", "values"),
    [
        ("/restart", "restart", 1, []),
        (' /inform{"city": ["Oslo", "Rome"], "seats": 2}', "inform", 1, ["Oslo", "Rome", 2]),
        ("/greet@0.5", "greet", 0.5, []),
        ("/inform{city: Oslo}", "inform", 1, []),
        ('/inform{"seats": NaN}', "inform", 1, []),
        ("/ fly to Oslo", "book_flight", 0.9, ["OSLO"]),
    ],
)
def test_the_payloads_of_buttons(client, text, intent, confidence, values):
    answer = parse(client, text)
    assert answer["intent"] == {"name": intent, "confidence": confidence}
    assert [entity["value"] for entity in answer["entities"]] == values


def test_status_and_version(client):
    status = client.get("/status").json()
    assert (status["model_file"], status["num_active_training_jobs"]) == ("bot", 0)
    assert client.get("/version").json().keys() == {"version", "minimum_compatible_version"}
