"""Ordinary training data that has broken similar tools."""

import json

import pytest

import hf_compslu
from hf_compslu import formats
from hf_compslu.core.errors import Location
from hf_compslu.core.tags import slots_to_tags, tags_to_slots
from hf_compslu.core.units import split_units
from tests.formats.helpers import found, lines, rasa, refusal, rows, warnings, write


@pytest.fixture
def read(tmp_path):
    return lambda *examples: formats.read(write(tmp_path / "nlu.yml", rasa(*examples)))


@pytest.mark.parametrize(
    ("markup", "text", "slots"),
    [
        (
            "is the [art](topic) part ready, [art](topic) only",
            "is the art part ready, art only",
            [("topic", 7, 10), ("topic", 23, 26)],
        ),
        ("ring [St.](title) Clair", "ring St. Clair", [("title", 5, 8)]),
        ("grade [b](mark). is that good", "grade b. is that good", [("mark", 6, 7)]),
        ("[two](count)[kg](unit) of rice", "twokg of rice", [("count", 0, 3), ("unit", 3, 5)]),
        ("明天去[成都](city)的票", "明天去成都的票", [("city", 3, 5)]),
        ("it weighs [4,5](amount) kilos", "it weighs 4,5 kilos", [("amount", 10, 13)]),
        ("fly to[ Oslo ](city)now", "fly to Oslo now", [("city", 7, 11)]),
    ],
)
def test_spans_are_where_the_brackets_were(read, markup, text, slots):
    corpus = read(markup)
    assert [(u.text, list(u.slots)) for u in corpus.utterances] == [(text, slots)]
    assert corpus.findings == []


@pytest.mark.parametrize(
    "markup",
    ["ring [St.](title) Clair", "grade [b](mark). is it", "[2](count)[kg](unit)", "去[成都](city)的票", "[4,5](n) kg"],
)
def test_spans_without_spaces_survive_tagging_and_raise_no_warning(read, markup):
    corpus = read(markup)
    [utterance] = corpus.utterances
    units = split_units(utterance.text)
    assert tags_to_slots(slots_to_tags(utterance.slots, units), units) == utterance.slots
    assert found(corpus, "inside-word") == []


def test_two_slots_that_make_up_a_word_raise_no_warning(read):
    corpus = read("[two](count)[kg](unit) of rice", "[ten](count)[kilo](unit)s")
    assert [lines(finding) for finding in found(corpus, "inside-word")] == [[5], [5]]


def test_an_edge_inside_a_word_is_kept_and_listed(read):
    corpus = read("is it [sun](weather)ny")
    assert rows(corpus) == [("is it sunny", "ask", [("weather", "sun")])]
    [finding] = found(corpus, "inside-word")
    assert "'sunny'" in finding.message and lines(finding) == [4]


def test_quotes_in_a_slots_name(read, tmp_path):
    corpus = read("hello", '[gold]("tier")')
    [finding] = warnings(corpus)
    assert finding.locations == (Location(str(tmp_path / "nlu.yml"), 5),)
    assert '"tier"' in finding.message and "quotes" in finding.message
    assert rows(corpus)[1] == ("gold", "ask", [("tier", "gold")])


def test_brackets_and_links_are_plain_text(read):
    text = "see [1] or (maybe) [docs](http://example.org)"
    corpus = read(text)
    assert rows(corpus) == [(text, "ask", [])]
    assert [finding.severity for finding in corpus.findings] == ["note"]


def test_one_unfinished_annotation_in_a_long_file(read):
    corpus = read(*["fly to [Oslo](city)"] * 300, "[help](topic", *["fly to [Rome](city)"] * 300)
    assert len(corpus.utterances) == 601
    assert rows(corpus)[300] == ("[help](topic", "ask", [])
    assert [lines(finding) for finding in warnings(corpus)] == [[304]]


def test_roles_groups_and_inline_synonyms(read):
    corpus = read(
        'to [Rome]{"entity": "city", "role": "to"}', '[Rome]{"entity": "city", "group": "1"}', "[NYC](city:New York)"
    )
    assert [row[2] for row in rows(corpus)] == [[("city.to", "Rome")], [("city.1", "Rome")], [("city", "NYC")]]
    assert corpus.schema.slots["city"].values == {"New York": ("NYC",)}
    assert corpus.schema.rasa_parts("city.to") == ("city", "to", None)
    assert corpus.schema.rasa_parts("city.1") == ("city", None, "1")


@pytest.mark.parametrize(("plain", "annotated"), [("utt", "annot_utt"), ("sentence", "sentence_annotation")])
def test_massive_and_slurp(tmp_path, plain, annotated):
    record = {plain: "wake me at five am", annotated: "wake me at [time : five am]", "intent": "alarm_set"}
    corpus = formats.read(write(tmp_path / "a.jsonl", json.dumps(record)))
    assert rows(corpus) == [("wake me at five am", "alarm_set", [("time", "five am")])]


@pytest.mark.parametrize("word", ["no", "on", "007", "null", "1e3", "1:30", "2024-01-02", "~"])
def test_unquoted_yaml_stays_as_typed(tmp_path, word):
    text = f"""\
        nlu:
        - intent: {word}
          examples:
          - text: {word}
          - {word}
        - synonym: {word}
          examples: |
            - other
        ---
        type: intent
        name: {word}
        utterances:
        - {word}
        - pick [option]
        ---
        type: entity
        name: option
        values:
        - {word}
        """
    corpus = formats.read(write(tmp_path / "data.yml", text))
    assert rows(corpus) == [(word, word, [])] * 3 + [(f"pick {word}", word, [("option", word)])]
    assert corpus.schema.synonyms == {word: ("other",)}


def test_a_type_is_everything_after_the_first_hyphen(tmp_path):
    path = write(tmp_path / "a.conll", "Oslo B-to-city\nRome B-fromloc.city_name\nnow B-timeRange\n")
    assert rows(formats.read(path))[0][2] == [("to-city", "Oslo"), ("fromloc.city_name", "Rome"), ("timeRange", "now")]


@pytest.mark.parametrize("name", ["a.conll", "a.txt"])
def test_a_tag_without_a_prefix(tmp_path, name):
    path = write(tmp_path / name, "call O\nMaria PERSON\n")
    assert refusal(path).startswith(f"{path}:2: the tag 'PERSON'")


@pytest.mark.parametrize(("tags", "cause"), [("O B-name O", "there are 3 tags for 2 words"), ("O PERSON", "the tag")])
def test_bad_tags_in_seq_out(tmp_path, tags, cause):
    write(tmp_path / "seq.in", "hi\ncall Maria\n")
    path = write(tmp_path / "seq.out", f"O\n{tags}\n")
    assert refusal(tmp_path).startswith(f"{path}:2: {cause}")


def test_a_span_with_a_space_at_its_edge(tmp_path):
    line = '{"text": "to Oslo now", "slots": [{"name": "city", "start": 2, "end": 8}]}'
    assert formats.read(write(tmp_path / "a.jsonl", line)).utterances[0].slots == (("city", 3, 7),)


def test_one_sentence_under_two_intents(tmp_path):
    path = write(tmp_path / "a.csv", "text,intent\nstop it,cancel\nhello,greet\nStop it!,pause\n")
    [finding] = found(formats.read(path), "conflict")
    assert lines(finding) == [2, 4] and "'cancel' and 'pause'" in finding.message


def test_overlapping_spans(tmp_path):
    slots = [{"name": "city", "start": 0, "end": 8}, {"name": "team", "start": 4, "end": 13}]
    corpus = formats.read(write(tmp_path / "a.jsonl", json.dumps({"text": "New York Jets", "slots": slots})))
    [finding] = found(corpus, "overlapping-spans")
    assert "[New York](city) at 0-8 overlaps [York Jets](team) at 4-13" in finding.message and lines(finding) == [1]


@pytest.mark.parametrize(
    "table",
    [
        "text,intent\nto [Oslo](city),book\nto [Rome](city),book\n",
        "text,intent\nhello,greet\nbye,leave\n",
        "text\nto [Oslo](city)\nnowhere\n",
    ],
    ids=["one intent", "no slots, one example each", "no intents"],
)
def test_small_or_partial_data_trains_and_predicts(tmp_path, tiny_encoder, table):
    corpus = formats.read(write(tmp_path / "a.csv", table))
    assert len(corpus.utterances) == 2
    assert {finding.kind for finding in formats.check(corpus)} <= {"thin-intent", "thin-slot"}
    parse = hf_compslu.train(tmp_path / "a.csv", tmp_path / "model", encoder=tiny_encoder, max_steps=2).parse("to Oslo")
    assert {ranked["intent"] for ranked in parse["ranking"]} == set(corpus.schema.intents)
    assert {slot["name"] for slot in parse["slots"]} <= set(corpus.schema.slots)
