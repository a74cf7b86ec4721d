import json

import pytest

from hf_compslu import formats
from tests.formats.helpers import lines, rasa, refusal, rows, texts, warnings, write

NLU = """\
    version: "3.1"
    nlu:
    - intent: book
      metadata: {team: travel}
      examples: |
        - from [Oslo]{"entity": "city", "role": "from"} to [NYC]{"entity": "city", "role": "to", "value": "New York"}

        - it is [AB12](booking.code) # really
    - intent: faq/ask_name
      examples:
      - text: |
          who are you
        metadata: {tone: neutral}
    - intent: nlu_fallback
      examples: |
        - purple
    - intent: out_of_scope
      examples: |
        - order a pizza
    - synonym: New York
      examples: |
        - big apple
    - lookup: city
      examples: |
        - Lima
    - regex: booking.code
      examples: |
        - [A-Z]{2}\\d+
    - lookup: airline
      examples: |
        - Aurora
    stories: []
    """


@pytest.fixture
def corpus(tmp_path):
    return formats.read(write(tmp_path / "nlu.yml", NLU))


def test_examples_and_their_lines(corpus):
    assert rows(corpus) == [
        ("from Oslo to NYC", "book", [("city.from", "Oslo"), ("city.to", "NYC")]),
        ("it is AB12 # really", "book", [("booking.code", "AB12")]),
        ("who are you", "faq/ask_name", []),
        ("purple", None, []),
        ("order a pizza", "out_of_scope", []),
    ]
    assert lines(corpus) == [6, 8, 12, 16, 19]


def test_lookups_and_regexes_go_to_the_slots_of_their_entity(corpus):
    slots = corpus.schema.slots
    assert list(slots) == ["booking.code", "city.from", "city.to"]
    assert slots["city.from"].values == {"Lima": ()}
    assert slots["city.to"].values == {"New York": ("NYC",), "Lima": ()}
    assert slots["booking.code"].patterns == (r"[A-Z]{2}\d+",)
    assert corpus.schema.rasa_parts("booking.code") == ("booking.code", None, None)
    assert corpus.schema.synonyms == {"New York": ("big apple",)}


def test_what_is_not_used_is_listed(corpus):
    assert {finding.message: lines(finding) for finding in corpus.findings} == {
        "the section 'stories' is not used": [32],
        "the field 'metadata' is not used": [3, 11],
        "the lookup 'airline' names no annotated entity and is not used": [29],
    }


def test_a_lookup_finds_its_entity_in_another_file(tmp_path):
    lookup = write(tmp_path / "a.yml", "nlu:\n- lookup: city\n  examples: |\n    - Lima\n")
    corpus = formats.read(lookup, write(tmp_path / "b.yml", rasa("to [Oslo](city)")))
    assert corpus.schema.slots["city"].values == {"Lima": ()}


def test_a_line_without_a_dash_and_a_bad_regex_are_listed(tmp_path):
    text = rasa("[a](code)") + "    forgot the dash\n- regex: code\n  examples: |\n    - (a\n"
    corpus = formats.read(write(tmp_path / "a.yml", text))
    assert [lines(finding) for finding in warnings(corpus)] == [[5], [8]]
    assert corpus.schema.slots["code"].patterns == ()


def test_examples_in_a_quoted_string_as_a_program_dumps_them(tmp_path):
    path = write(tmp_path / "a.yml", 'nlu:\n- intent: a\n  examples: "- one - two\\n- three\\n"\n')
    assert texts(formats.read(path)) == ["one - two", "three"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nlu:\n- intent: a\n  examples: >\n    - one\n    - two\n", ":4: the examples run together"),
        ("nlu:\n- intent: a\n  examples:\n  - note: this\n", ":4: YAML doesn't read this example as text"),
        ("nlu:\n- intnet: a\n", ":2: an item of `nlu` needs"),
        ("nlu:\n- intent:\n  examples: |\n    - one\n", ":2: the name of the intent is empty"),
        (rasa("one") + rasa("two"), ":5: the key 'nlu' occurs twice"),
    ],
)
def test_mistakes_that_would_lose_examples(tmp_path, text, message):
    assert f"a.yml{message}" in refusal(write(tmp_path / "a.yml", text))


def json_file(tmp_path, **data):
    return write(tmp_path / "nlu.json", json.dumps({"rasa_nlu_data": data}, indent=1))


def test_json(tmp_path):
    entity = {"start": 3, "end": 6, "entity": "city", "role": "to", "value": "New York"}
    path = json_file(
        tmp_path,
        common_examples=[
            {"text": 'a {b} "c"', "intent": "x"},
            {"text": "to NYC", "intent": "go", "entities": [entity]},
        ],
        entity_examples=[{"text": "two", "entities": [{"start": 0, "end": 3, "entity": "count", "value": 2}]}],
        entity_synonyms=[{"value": "Oslo", "synonyms": ["OSL"]}],
        regex_features=[{"name": "count", "pattern": "[0-9]+"}],
        lookup_tables=[{"name": "city", "elements": ["Lima"]}, {"name": "city", "elements": "lists/cities.txt"}],
    )
    write(tmp_path / "lists/cities.txt", "Quito\n\nLa Paz\n")
    corpus = formats.read(path)
    assert rows(corpus)[1:] == [("to NYC", "go", [("city.to", "NYC")]), ("two", None, [("count", "two")])]
    assert lines(corpus) == [4, 8, 23]
    assert corpus.schema.slots["city.to"].listed == ["New York", "NYC", "Lima", "Quito", "La Paz"]
    assert corpus.schema.slots["count"].values == {"2": ("two",)}
    assert corpus.schema.slots["count"].patterns == ("[0-9]+",)
    assert corpus.schema.synonyms == {"Oslo": ("OSL",)}
    assert corpus.findings == []


@pytest.mark.parametrize("absolute", [True, False])
def test_a_lookup_cannot_name_a_file_elsewhere(tmp_path, absolute):
    private = write(tmp_path / "private.txt", "secret")
    example = {"text": "a", "entities": [{"start": 0, "end": 1, "entity": "x"}]}
    lookup = {"name": "x", "elements": str(private) if absolute else "../private.txt"}
    corpus = formats.read(json_file(tmp_path / "bot", common_examples=[example], lookup_tables=[lookup]))
    assert corpus.schema.slots["x"].values == {}
    assert "is not used" in warnings(corpus)[0].message


def test_offsets_outside_the_text(tmp_path):
    path = json_file(tmp_path, common_examples=[{"text": "a", "entities": [{"start": 0, "end": 5, "entity": "x"}]}])
    assert refusal(path) == f"{path}:4: the slot 'x' spans 0 to 5, but the text has 1 characters"
