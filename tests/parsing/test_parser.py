"""On the real default encoder, trained on the bundled sample."""

import json
import shutil
import time
import unicodedata
from datetime import datetime

import pytest

from hf_compslu import CompSLUError, Parser, evaluate, load


@pytest.fixture(scope="module")
def parser(trained_model):
    return Parser.load(trained_model)


def slots(parse):
    assert all(slot["text"] == parse["text"][slot["start"] : slot["end"]] for slot in parse["slots"])
    return [(slot["name"], slot["text"]) for slot in parse["slots"]]


def test_a_parse(parser):
    parse = json.loads(json.dumps(parser.parse("fly to Oslo")))
    assert list(parse) == ["text", "intent", "score", "slots", "ranking"]
    assert parse["ranking"][0] == {"intent": "book_trip", "score": parse["score"]}
    [slot] = parse["slots"]
    assert slot.pop("score") > 0.8
    assert slot == {"name": "destination", "start": 7, "end": 11, "text": "Oslo", "value": "OSL"}


def test_it_knows_its_examples_and_composes_longer_sentences(parser, sample):
    assert evaluate(parser, sample / "train.yml").summary()["frame_accuracy"] >= 0.99
    scores = evaluate(parser, sample / "test.yml").summary()
    assert scores["intent_accuracy"] >= 0.9
    assert scores["slot_f1"] >= 0.75


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("add rice lemons and soap", [("item", "rice"), ("item", "lemons"), ("item", "soap")]),
        ("add sugar, mint, parsley", [("item", "sugar"), ("item", "mint"), ("item", "parsley")]),
        ("deliver it to 3 Ash Rd., Flat 8, Hull", [("address", "3 Ash Rd., Flat 8, Hull")]),
        ("wake me at 7 a.m.", [("time", "7 a.m.")]),
        ("this is Helena", [("contact", "Helena")]),
        ("this is Helena.", [("contact", "Helena")]),
        ("THIS IS HELENA", [("contact", "HELENA")]),
        ("fly  to\tLisbon ,\tplease 🙂", [("destination", "Lisbon")]),
        ("🙂 fly to Ouagadougou", [("destination", "Ouagadougou")]),
        ("fly to Bogotá", [("destination", "Bogotá")]),
        (unicodedata.normalize("NFD", "fly to Bogotá"), [("destination", "Bogota\u0301")]),
    ],
)
def test_ordinary_inputs(parser, text, expected):
    assert slots(parser.parse(text)) == expected


def test_a_blank_text_gets_an_empty_parse_in_its_place(parser):
    parses = parser.parse_batch(["", "stop", " \t"])
    assert [parse["intent"] for parse in parses] == [None, "cancel", None]
    assert parses[2] == {"text": " \t", "intent": None, "score": 0.0, "slots": [], "ranking": []}


def test_the_batch_does_not_change_a_parse(parser, sample):
    texts = [utterance.text for utterance in load(sample / "test.yml", "test").utterances]
    for text, forward, backward in zip(
        texts, parser.parse_batch(texts), parser.parse_batch(texts[::-1])[::-1], strict=True
    ):
        alone = parser.parse(text)
        assert (
            (alone["intent"], slots(alone))
            == (forward["intent"], slots(forward))
            == (backward["intent"], slots(backward))
        )


@pytest.mark.parametrize(("text", "limit"), [("go " * 600, "512"), ("x" * 10_001, "10,000")])
def test_a_long_text_is_refused_with_the_limit(parser, text, limit):
    with pytest.raises(CompSLUError, match=f"limit is {limit}"):
        parser.parse(text)


def test_an_unrelated_request_has_no_intent_but_keeps_its_ranking(parser):
    text = "explain the causes of inflation in ancient Rome"
    parse = parser.parse(text)
    assert parse["intent"] is None
    assert parser.configured(threshold=0).parse(text)["intent"] == parse["ranking"][0]["intent"]


def test_the_caller_may_give_or_restrict_the_intent(parser):
    assert parser.parse("Oslo tomorrow", intent="check_weather")["ranking"] == [{"intent": "check_weather", "score": 1}]
    parse = parser.parse("fly to Oslo", intents=["cancel", "greet"])
    assert {ranked["intent"] for ranked in parse["ranking"]} == {"cancel", "greet"}
    assert parse["intent"] is None


@pytest.mark.parametrize(
    ("text", "expect", "expected"),
    [
        ("Oslo", "destination", [("destination", "Oslo")]),
        ("Oslo.", "origin", [("origin", "Oslo")]),
        ("Kuala Lumpur", "place", [("place", "Kuala Lumpur")]),
        ("from Leeds", "destination", [("origin", "Leeds")]),
        ("tomorrow", "destination", [("time", "tomorrow")]),
        ("never mind", "destination", []),
    ],
)
def test_a_bare_answer_fills_the_slot_that_was_asked_for(parser, text, expect, expected):
    assert slots(parser.parse(text, expect=expect)) == expected


def test_values_given_at_run_time_are_found_but_not_where_they_are_ordinary_words(parser):
    listing = parser.with_schema({"slots": {"contact": {"values": ["the night shift", "Will", "Like"]}}})
    assert ("contact", "the night shift") in slots(listing.parse("tell the night shift the van is here"))
    assert slots(listing.parse("text Will")) == [("contact", "Will")]
    assert slots(listing.parse("what will the weather be like")) == []
    assert parser.schema.slots["contact"].values == {}


def test_dates_count_from_the_given_time(parser):
    [slot] = parser.parse("fly tomorrow", now=datetime(2030, 12, 31, 9), timezone="Asia/Tokyo")["slots"]
    assert slot["value"].startswith("2031-01-01")


def test_the_machines_zone_keeps_its_summer_time(parser, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        [slot] = parser.parse("wake me at 7 am", now=datetime(2026, 3, 28, 23))["slots"]
    time.tzset()
    assert slot["value"] == "2026-03-29T07:00:00+02:00"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"intent": "dance"}, "no intent 'dance'"),
        ({"intents": []}, "at least one"),
        ({"expect": "shoe"}, "no slot 'shoe'"),
        ({"timezone": "Mars/Olympus"}, "no time zone"),
        ({"now": datetime.min, "timezone": "Asia/Tokyo"}, "edge of the calendar"),
    ],
)
def test_a_wrong_option_is_named(parser, options, cause):
    with pytest.raises(CompSLUError, match=cause):
        parser.parse("hello", **options)


def test_a_new_slot_needs_training(parser):
    with pytest.raises(CompSLUError, match="not trained on the slot 'airline'"):
        parser.with_schema({"slots": {"airline": {}}})


def test_attention_is_given_by_unit(parser):
    units, weights = parser.attention("fly to Ouagadougou")
    assert units == ["fly", "to", "Ouagadougou"]
    assert weights.sum(1) == pytest.approx([1, 1, 1], abs=1e-5)


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("config.json", lambda data: data[:100], "config.json is damaged"),
        ("config.json", lambda data: data.replace(b'"format_version": 1', b'"format_version": 9'), "upgrade"),
        ("model.safetensors", lambda data: data[:100_000], "cannot read the weights"),
        ("tokenizer.json", lambda data: b"", "cannot read .*tokenizer.json"),
    ],
)
def test_a_damaged_model_is_named(trained_model, tmp_path, name, damage, cause):
    shutil.copytree(trained_model, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_bytes(damage((trained_model / name).read_bytes()))
    with pytest.raises(CompSLUError, match=cause):
        Parser.load(tmp_path)


def test_a_wrong_path_is_named(tmp_path, tiny_encoder):
    for path, cause in ((tmp_path / "typo", "not a folder"), (tmp_path, "no model"), (tiny_encoder, "not one of")):
        with pytest.raises(CompSLUError, match=cause):
            Parser.load(str(path))
