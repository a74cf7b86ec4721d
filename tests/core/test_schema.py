import pytest

from hf_compslu import CompSLUError, Schema, Slot, Utterance

FILE = {
    "intents": {"book": ["to", "day"]},
    "slots": {
        "to": {"description": "city", "values": ["Lisbon", {"OSL": ["Oslo", "Gardermoen"]}], "closed": False},
        "day": {"type": "datetime"},
        "code": {"pattern": "[A-Z]{2}"},
    },
}


def test_a_schema_survives_a_round_trip():
    schema = Schema.from_dict(FILE)
    assert schema.to_dict() == FILE
    assert schema.slots["to"].listed == ["Lisbon", "OSL", "Oslo", "Gardermoen"]


def test_additions_keep_the_order_of_the_tags():
    inferred = Schema.infer([Utterance("fly to Rome", "book", (Slot("to", 7, 11),))])
    merged = inferred.merged(Schema.from_dict({"slots": {"airline": {}, "to": {"values": ["Oslo"]}}}))
    assert merged.tags == ["O", "B-to", "I-to", "B-airline", "I-airline"]
    assert (merged.slots["to"].seen, merged.slots["to"].listed) == (("Rome",), ["Oslo"])


def test_the_values_of_an_entity_go_to_its_roles():
    roles = Schema.from_dict({"slots": {"city.to": {}, "city.from": {}}})
    merged = roles.merged(Schema.from_dict({"slots": {"city": {"values": ["Oslo"]}}}))
    assert {name: spec.listed for name, spec in merged.slots.items()} == {"city.to": ["Oslo"], "city.from": ["Oslo"]}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"slot": {}}, "unknown key 'slot'"),
        ({"slots": {"a": {"type": "colour"}}}, "slots.a.type"),
        ({"slots": {"a": {"pattern": "("}}}, "not a regular expression"),
        ({"slots": {"a": {"closed": "maybe"}}}, "true or false"),
        ({"slots": {"a": {"values": [["x"]]}}}, "must hold text"),
    ],
)
def test_a_mistake_is_named(data, cause):
    with pytest.raises(CompSLUError, match=cause):
        Schema.from_dict(data)


def test_a_description_falls_back_to_the_words_of_the_name():
    assert Schema().description("depart_date.timeRange") == "depart date time range"
