import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_compslu.core.tags import slots_to_tags, tag_names, tags_to_slots
from hf_compslu.core.units import split_units
from hf_compslu.core.utterance import Slot


def units_of(text):
    return [text[start:end] for start, end in split_units(text)]


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("book  it ,\tplease", ["book", "it", ",", "please"]),
        ("at 6a.m.", ["at", "6", "a", ".", "m", "."]),
        ("4,5kg", ["4", ",", "5", "kg"]),
        ("明天去Oslo的票", ["明", "天", "去", "Oslo", "的", "票"]),
        ("서울에서", ["서", "울", "에", "서"]),
        ("नमस्ते दुनिया", ["नमस्ते", "दुनिया"]),
        ("hi👨‍👩‍👧!", ["hi", "👨‍👩‍👧", "!"]),
        ("\ufeffa\u200bb\x00", ["a", "b"]),
        (" \n", []),
    ],
)
def test_units(text, units):
    assert units_of(text) == units


def test_a_decomposed_accent_stays_in_its_word():
    text = unicodedata.normalize("NFD", "café crème")
    assert units_of(text) == text.split()


@settings(derandomize=True)
@given(st.text())
def test_units_are_in_order_and_hold_every_letter_and_digit(text):
    units = split_units(text)
    edges = [edge for unit in units for edge in unit]
    assert edges == sorted(edges)
    assert all(start < end for start, end in units)
    covered = {index for start, end in units for index in range(start, end)}
    assert covered >= {index for index, character in enumerate(text) if character.isalnum()}


@settings(derandomize=True)
@given(st.lists(st.sampled_from(tag_names(["a", "to-city"])), max_size=12))
def test_spans_survive_a_round_trip_through_tags(tags):
    units = [(3 * index, 3 * index + 2) for index in range(len(tags))]
    slots = tags_to_slots(tags, units)
    again = slots_to_tags(slots, units)
    assert tags_to_slots(again, units) == slots
    assert [tag[2:] for tag in again] == [tag[2:] for tag in tags]


def test_an_edge_inside_a_unit_is_widened():
    assert slots_to_tags([Slot("weather", 2, 5)], split_units("a sunny day")) == ["O", "B-weather", "O"]


def test_of_overlapping_slots_the_longer_wins():
    slots = [Slot("city", 0, 3), Slot("airport", 0, 12)]
    assert slots_to_tags(slots, split_units("Rio del Mare")) == ["B-airport", "I-airport", "I-airport"]
