import subprocess
import sys
from datetime import UTC, datetime

import pytest

from hf_compslu.core.schema import Schema
from hf_compslu.parsing.values import ValueResolver

VALUES = [
    *("Lisbon", "Barcelona", "São Paulo", "St. John's", "Mario", "Marina", "Daniel", "Alexandra", "Ireland"),
    *("Australia", "Kirsten", "Maria Lopez", "mushroom", "olive", "C++", "C#", "iPhone 15", "size 1.5", "Oslo"),
    {"OSL": ["Oslo", "Gardermoen"]},
]


def resolve(text, synonyms=(), **spec):
    schema = Schema.from_dict({"slots": {"slot": spec}, "synonyms": list(synonyms)})
    return ValueResolver(schema).resolve("slot", text, datetime.now(UTC))


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Oslo", "OSL"),
        ("GARDERMOEN", "OSL"),
        ("osl", "OSL"),
        ("sao  paulo", "São Paulo"),
        ("Sa\u0303o-Paulo", "São Paulo"),
        ("st johns", "St. John's"),
        ("c++", "C++"),
        ("iphone15", "iPhone 15"),
        ("Barcelna", "Barcelona"),
        ("barcleona", "Barcelona"),
        ("Gardermoenn", "OSL"),
        ("mushrooms", "mushroom"),
    ],
)
def test_spellings_of_a_listed_value(text, value, closed):
    assert resolve(text, values=VALUES, closed=closed) == value


@pytest.mark.parametrize(
    "text", ["Daniela", "Alexander", "Iceland", "Austria", "Mario Lopez", "C", "iPhone 14", "size 15", "Bergen"]
)
def test_a_different_name_is_never_taken_for_a_listed_one(text):
    assert resolve(text, values=VALUES) == text
    assert resolve(text, values=VALUES, closed=True) is None


@pytest.mark.parametrize("text", ["Maria", "Kristen"])
def test_short_names_are_not_corrected_on_an_open_slot(text):
    assert resolve(text, values=VALUES) == text


def test_a_closed_slot_also_corrects_short_words():
    assert resolve("Lisbn", values=VALUES, closed=True) == "Lisbon"
    assert resolve("olives", values=VALUES, closed=True) == "olive"
    assert resolve("Maria", values=["Mario"], closed=True) is None


def test_a_text_that_fits_two_values_is_given_neither():
    assert resolve("Marianne", values=["Marianna", "Mariannne"]) == "Marianne"
    assert resolve("rene", values=["René", "Renè"]) == "rene"
    assert resolve("RENÉ", values=["René", "Renè"]) == "René"


def test_synonyms_of_the_whole_schema_hold_for_any_slot():
    synonyms = [{"New York": ["NYC"]}]
    assert resolve("nyc", synonyms) == "New York"
    assert resolve("nyc", synonyms, values=["New York"], closed=True) == "New York"
    assert resolve("nyc", synonyms, values=["Lisbon"], closed=True) is None
    assert resolve("nyc", synonyms, values=[{"JFK": ["NYC"]}]) == "JFK"


def test_lists_types_and_patterns_together():
    assert resolve("a pair", type="number", values=[{"2": ["a pair"]}]) == 2
    assert resolve("two", type="number", values=[1, 2], closed=True) == 2
    assert resolve("three", type="number", values=[1, 2], closed=True) is None
    assert resolve("AB12", values=["none"], pattern="[A-Z]{2}[0-9]{2}", closed=True) == "AB12"


def test_a_slot_outside_the_schema_keeps_its_text():
    assert ValueResolver(Schema()).resolve("other", "Oslo", datetime.now(UTC)) == "Oslo"


def test_a_schema_without_types_imports_no_library_for_them():
    code = (
        "import sys; from hf_compslu.core.schema import Schema; from hf_compslu.parsing.values import ValueResolver;"
        "ValueResolver(Schema.from_dict({'slots': {'city': {'values': ['Oslo']}}}));"
        "print(sorted({'dateparser', 'text_to_num'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
