import json

from hf_compslu import formats
from tests.formats.helpers import lines, refusal, rows, texts, warnings, write

INTENT = """\
    type: intent
    name: book
    slots:
    - {name: origin, entity: city}
    - {name: destination, entity: city}
    - {name: seats, entity: snips/number}
    utterances:
    - from [origin](Quito) to [destination] [day:snips/datetime](on Monday)
    - "[origin] to [destination] [day]"
    - to [destination]
    """
CITY = """\
    type: entity
    name: city
    automatically_extensible: no
    values:
    - [Oslo, OSL]
    - Lima
    """


def test_blanks_take_the_entitys_values_in_turn_across_files(tmp_path):
    corpus = formats.read(write(tmp_path / "intent.yaml", INTENT), write(tmp_path / "city.yaml", CITY))
    assert rows(corpus) == [
        ("from Quito to Oslo on Monday", "book", [("origin", "Quito"), ("destination", "Oslo"), ("day", "on Monday")]),
        ("OSL to Lima on Monday", "book", [("origin", "OSL"), ("destination", "Lima"), ("day", "on Monday")]),
        ("to Quito", "book", [("destination", "Quito")]),
    ]
    assert lines(corpus) == [8, 9, 10]
    assert corpus.findings == []


def test_entities_become_the_slots_specs(tmp_path):
    schema = formats.read(write(tmp_path / "intent.yaml", INTENT), write(tmp_path / "city.yaml", CITY)).schema
    assert schema.slots["destination"].closed
    assert schema.slots["destination"].values == {"Oslo": ("OSL",), "Lima": (), "Quito": ()}
    assert (schema.slots["day"].type, schema.slots["seats"].type) == ("datetime", "number")
    assert set(schema.intents["book"]) == {"origin", "destination", "day", "seats"}


def test_synonyms_that_are_turned_off_are_values_of_their_own(tmp_path):
    city = write(tmp_path / "city.yaml", CITY.replace("automatically_extensible", "use_synonyms"))
    spec = formats.read(write(tmp_path / "intent.yaml", INTENT), city).schema.slots["origin"]
    assert (spec.values, spec.closed) == ({"Oslo": (), "OSL": (), "Lima": ()}, None)


def test_a_built_in_entity_without_values_is_filled_and_reported(tmp_path):
    corpus = formats.read(write(tmp_path / "a.yaml", "type: intent\nname: a\nutterances:\n- buy [n:snips/number]\n"))
    assert corpus.schema.slots["n"].seen[0].isdigit()
    assert [lines(finding) for finding in warnings(corpus)] == [[4]]


def test_a_blank_that_nothing_can_fill(tmp_path):
    path = write(tmp_path / "a.yaml", "type: intent\nname: a\nutterances:\n- hello\n- buy [thing]\n")
    assert refusal(path).startswith(f"{path}:5: the entity 'thing' has no value")


def test_one_slot_name_with_unlike_entities_is_left_open(tmp_path):
    other = "type: intent\nname: count\nutterances:\n- say [origin:snips/number](two)\n"
    files = [write(tmp_path / f"{i}.yaml", text) for i, text in enumerate([INTENT, CITY, other])]
    corpus = formats.read(*files)
    assert (corpus.schema.slots["origin"].closed, corpus.schema.slots["origin"].type) == (None, None)
    assert len(warnings(corpus)[0].locations) == 2


def test_json(tmp_path):
    chunks = [
        {"text": "make "},
        {"text": "two ", "slot_name": "cups", "entity": "snips/number"},
        {"text": "[hot] tea", "slot_name": "drink", "entity": "beverage"},
    ]
    beverage = {"data": [{"value": "tea", "synonyms": ["chai"]}], "automatically_extensible": False}
    dataset = {
        "intents": {"brew": {"utterances": [{"data": chunks}]}},
        "entities": {"beverage": beverage, "snips/number": {}, "colour": {"data": []}},
    }
    corpus = formats.read(write(tmp_path / "a.json", json.dumps(dataset, indent=1)))
    assert texts(corpus) == ["make two [hot] tea"] and lines(corpus) == [5]
    assert corpus.utterances[0].slots == (("cups", 5, 8), ("drink", 9, 18))
    assert corpus.schema.slots["drink"].values == {"tea": ("chai",), "[hot] tea": ()}
    assert corpus.schema.slots["drink"].closed and corpus.schema.slots["cups"].type == "number"
    assert ["'colour'" in finding.message for finding in corpus.findings] == [True]
