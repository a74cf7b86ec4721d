import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.formats.draft import Draft
from hf_compslu.formats.markup import parse_massive, parse_rasa, parse_snips

HERE = Location("file", 1)
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)

names = st.text("abZ_-é城", min_size=1, max_size=6)
values = st.text("ab 4,.:'\"{}é城😀", min_size=1, max_size=8).filter(lambda text: text == text.strip())
gaps = st.text("ab .:)}é城😀", max_size=5)
sentences = st.lists(st.tuples(gaps, names, values), max_size=4)
pieces = ["[", "]", "(", ")", "{", "}", ":", '"', " ", "a", "城", ",", '"entity"', '{"entity": "x"}', "](", "\\", "1"]
noise = st.lists(st.sampled_from(pieces), max_size=16).map("".join)


def as_spans(markup, draft, location):
    text, slots = "", []
    for chunk in parse_snips(markup, draft, location):
        if chunk.slot:
            slots.append((chunk.slot, len(text), len(text) + len(chunk.text or "")))
        text += chunk.text or ""
    return text, slots


FORMS = {
    "rasa": (parse_rasa, lambda name, value: f"[{value}]({name})"),
    "rasa synonym": (parse_rasa, lambda name, value: f"[{value}]({name}:other (one))"),
    "rasa json": (parse_rasa, lambda name, value: f"[{value}]{json.dumps({'entity': name, 'value': '[x](y)}'})}"),
    "rasa list": (parse_rasa, lambda name, value: f"[{value}]{json.dumps([{'entity': name}])}"),
    "snips": (as_spans, lambda name, value: f"[{name}]({value})"),
    "snips entity": (as_spans, lambda name, value: f"[{name}:snips/number]({value})"),
    "massive": (parse_massive, lambda name, value: f"[{name} : {value}]"),
}


@pytest.mark.parametrize("form", FORMS)
@seeded
@given(sentence=sentences, end=gaps)
def test_what_is_marked_up_is_read_back(form, sentence, end):
    parse, mark = FORMS[form]
    markup, text, slots = "", "", []
    for gap, name, value in sentence:
        markup += gap + mark(name, value)
        text += gap + value
        slots.append((name, len(text) - len(value), len(text)))
    draft = Draft()
    assert parse(markup + end, draft, HERE) == (text + end, slots)
    assert draft.findings == []


@pytest.mark.parametrize("parse", [parse_rasa, as_spans, parse_massive])
@settings(seeded, max_examples=400)
@given(markup=noise)
def test_noise_gives_spans_inside_its_text_or_is_left_as_typed(parse, markup):
    try:
        text, slots = parse(markup, Draft(), HERE)
    except CompSLUError as error:
        assert error.location == HERE and "empty" in error.cause
        return
    assert all(name and 0 <= start <= end <= len(text) for name, start, end in slots)
    remaining = iter(markup)
    assert all(character in remaining for character in text)
    assert slots or text == markup


@pytest.mark.parametrize(
    "markup",
    [
        "[help](topic",
        "[help(topic)",
        "help](topic)",
        "[help] (topic)",
        "[help]()",
        "[help]（topic）",
        '[help]{"entity": topic}',
        '[help]{"role": "to"}',
        '[help][{"entity": "topic"}',
        "[help]{“entity”: “topic”}",
    ],
)
def test_a_broken_annotation_stays_as_typed_and_spares_the_next(markup):
    draft = Draft()
    text, slots = parse_rasa(f"{markup} in [Oslo](city)", draft, HERE)
    assert text == f"{markup} in Oslo"
    assert slots == [("city", len(text) - 4, len(text))]
    assert [finding.severity for finding in draft.findings] == ["warning"]


@pytest.mark.parametrize("text", ["a[0] and b[1][2]", "[sic] (he said so)", "smile :) [", "[call f(x) now]"])
def test_other_brackets_raise_no_warning(text):
    draft = Draft()
    assert parse_rasa(text, draft, HERE) == (text, [])
    assert draft.findings == []


@pytest.mark.parametrize("separator", [", ", ""])
def test_several_entities_on_one_span(separator):
    markup = f'my [phone][{{"entity": "device"}}{separator}{{"entity": "product", "role": "old", "group": 2}}]!'
    assert parse_rasa(markup, Draft(), HERE) == ("my phone!", [("device", 3, 8), ("product.old.2", 3, 8)])


@pytest.mark.parametrize(("parse", "markup"), [(as_spans, "to [city](Oslo"), (parse_massive, "at [time five]")])
def test_broken_annotations_of_the_other_forms(parse, markup):
    draft = Draft()
    assert parse(markup, draft, HERE) == (markup, [])
    assert [finding.severity for finding in draft.findings] == ["warning"]
