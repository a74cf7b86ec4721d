from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_compslu.core.schema import Schema
from hf_compslu.parsing.values import ValueResolver

# A Wednesday. The clocks go forward on 29 March.
NOW = datetime(2026, 3, 4, 10, 30, 15, 999, tzinfo=ZoneInfo("Europe/Oslo"))


def resolve(kind, text, *, seen=(), now=NOW):
    schema = Schema.from_dict({"slots": {"slot": {"type": kind, "seen": list(seen)}}})
    return ValueResolver(schema).resolve("slot", text, now)


NUMBERS = {
    "22": 22,
    "twenty two": 22,
    "Twenty-Two": 22,
    "zero": 0,
    "0": 0,
    "a hundred": 100,
    "a thousand and one": 1001,
    "one hundred and five": 105,
    "twelve hundred": 1200,
    "two point five": 2.5,
    "one point oh five": 1.05,
    "two and a half": 2.5,
    "three quarters": 0.75,
    "half": 0.5,
    "1 1/2": 1.5,
    "½": 0.5,
    "1½": 1.5,
    "minus three": -3,
    "-4.5": -4.5,
    "1,250": 1250,
    "1,250.50": 1250.5,
    "2.3 million": 2_300_000,
    "half a million": 500_000,
    "5k": 5000,
    "a dozen": 12,
    "half a dozen": 6,
    "two dozen": 24,
    "third": 3,
    "the 21st": 21,
    "１２": 12,
}


@pytest.mark.parametrize(("text", "number"), NUMBERS.items())
def test_numbers(text, number):
    value = resolve("number", text)
    assert value == number
    assert type(value) is type(number)


@pytest.mark.parametrize(
    "text",
    [
        *("a few", "once", "to", "one two three", "nineteen eighty four", "2 or 3", "2-3", "4,5", "007", "4/5"),
        *("1e9", "nan", "inf", "k", "oh", "a third", "2a", "5 apples", "12345678901234567890", "10²", "10:30", "--5"),
        *(" ",),
    ],
)
def test_what_is_not_one_number_keeps_its_text(text):
    assert resolve("number", text) == text


DURATIONS = {
    "half an hour": 1800,
    "a half hour": 1800,
    "an hour": 3600,
    "an hour and a half": 5400,
    "one and a half hours": 5400,
    "1.5 hours": 5400,
    "a quarter of an hour": 900,
    "three quarters of an hour": 2700,
    "twenty five minutes": 1500,
    "forty-five-minute": 2700,
    "10-minute": 600,
    "for 10 mins": 600,
    "1h30m": 5400,
    "1h 30": 5400,
    "two hours thirty": 9000,
    "2 hours and 15 minutes": 8100,
    "1 hour, 2 minutes and 3 seconds": 3723,
    "one second": 1,
    "twenty second": 20,
    "90 sec": 90,
    "half a second": 0.5,
    "a couple of days": 172_800,
    "two weeks": 1_209_600,
}


@pytest.mark.parametrize(("text", "seconds"), DURATIONS.items())
def test_durations(text, seconds):
    assert resolve("duration", text) == seconds


@pytest.mark.parametrize(
    "text",
    [
        *("a while", "a few minutes", "5", "2 months", "a year", "5 to 10 minutes", "5-10 minutes"),
        *("2 hours or 3 hours", "minutes", "10 miles", "-5 minutes", "the third day", "5 minutes ago"),
        *("every 5 minutes", "1:30", "3 days 4"),
    ],
)
def test_what_is_not_one_duration_keeps_its_text(text):
    assert resolve("duration", text) == text


DAYS = {
    "today": "2026-03-04",
    "Tomorrow": "2026-03-05",
    "the day after tomorrow": "2026-03-06",
    "yesterday": "2026-03-03",
    "friday": "2026-03-06",
    "on Thurs": "2026-03-05",
    "next friday": "2026-03-06",
    "last friday": "2026-02-27",
    "wednesday": "2026-03-11",
    "this wednesday": "2026-03-04",
    "last wednesday": "2026-02-25",
    "friday next week": "2026-03-13",
    "in three days": "2026-03-07",
    "in a week": "2026-03-11",
    "two weeks from today": "2026-03-18",
    "3 days ago": "2026-03-01",
    "in 2 months": "2026-05-04",
    "march 4": "2026-03-04",
    "march 3rd": "2027-03-03",
    "the twenty first of May": "2026-05-21",
    "may second": "2026-05-02",
    "Sept. 5": "2026-09-05",
    "Tue, May 5, 2026": "2026-05-05",
    "february 29": "2028-02-29",
    "the 5th": "2026-03-05",
    "the third": "2026-04-03",
    "2026-05-01": "2026-05-01",
    "31/12/2026": "2026-12-31",
    "12/31/2026": "2026-12-31",
    "next week": "2026-W11",
    "this weekend": "2026-03-07/2026-03-08",
    "next month": "2026-04",
    "in january": "2027-01",
    "next march": "2027-03",
    "last february": "2026-02",
    "fifteenth": "2026-03-15",
    "june 2028": "2028-06",
    "next year": "2027",
}
MOMENTS = {
    "now": "03-04T10:30:15",
    "next friday at 7pm": "03-06T19:00:00",
    "7 p.m. on Friday": "03-06T19:00:00",
    "seven thirty pm tomorrow": "03-05T19:30:00",
    "seven oh five am": "03-05T07:05:00",
    "6 a.m.": "03-05T06:00:00",
    "7.45pm": "03-04T19:45:00",
    "12 am": "03-05T00:00:00",
    "12pm": "03-04T12:00:00",
    "noon": "03-04T12:00:00",
    "midnight": "03-05T00:00:00",
    "19:30": "03-04T19:30:00",
    "tomorrow at 07:30": "03-05T07:30:00",
    "at 11": "03-04T11:00:00",
    "at 7": "03-04T19:00:00",
    "today at 7": "03-04T19:00:00",
    "five o'clock": "03-04T17:00:00",
    "five o clock": "03-04T17:00:00",
    "in 1h30m": "03-04T12:00:15",
    "half past six": "03-04T18:30:00",
    "a quarter to eight in the morning": "03-05T07:45:00",
    "ten past five pm": "03-04T17:10:00",
    "tomorrow morning at 7": "03-05T07:00:00",
    "seven in the evening": "03-04T19:00:00",
    "8 tonight": "03-04T20:00:00",
    "tonight at 1": "03-05T01:00:00",
    "march 20 at 3 in the afternoon": "03-20T15:00:00",
    "march 20 3pm": "03-20T15:00:00",
    "march 20 11 am": "03-20T11:00:00",
    "2026-03-20 14:00": "03-20T14:00:00",
    "2026-03-20T14:00": "03-20T14:00:00",
    "in half an hour": "03-04T11:00:15",
    "twenty minutes from now": "03-04T10:50:15",
    "in 24 hours": "03-05T10:30:15",
    "2 hours ago": "03-04T08:30:15",
    "in 3 days at noon": "03-07T12:00:00",
}


@pytest.mark.parametrize(("text", "day"), DAYS.items())
def test_days_and_periods(text, day):
    assert resolve("datetime", text) == day


@pytest.mark.parametrize(("text", "moment"), MOMENTS.items())
def test_moments(text, moment):
    assert resolve("datetime", text) == f"2026-{moment}+01:00"


def test_a_part_of_a_day_is_an_interval():
    assert resolve("datetime", "tonight") == "2026-03-04T18:00:00+01:00/2026-03-05T00:00:00+01:00"
    assert resolve("datetime", "friday morning") == "2026-03-06T06:00:00+01:00/2026-03-06T12:00:00+01:00"


@pytest.mark.parametrize(
    "text",
    [
        *("7", "a", "soon", "christmas", "tomorrow at 7", "3/4/2026", "3/4", "february 30", "friday may 5"),
        *("every friday", "before friday", "after 7pm", "monday or tuesday", "a week from friday", "5 to 7 pm"),
        *("5-7pm", "25:00", "7:75", "13 am", "7pm EST", "2 hours", "next week at 7pm", "in 9999 years", "morning"),
        *("1930", "we", "in a week and a half", "tomorrow night at 7 or 8"),
    ],
)
def test_what_is_not_one_date_keeps_its_text(text):
    assert resolve("datetime", text) == text


def test_the_clocks_change():
    eve = datetime(2026, 3, 28, 23, 0, tzinfo=ZoneInfo("Europe/Oslo"))
    assert resolve("datetime", "in 5 hours", now=eve) == "2026-03-29T05:00:00+02:00"
    assert resolve("datetime", "tomorrow at 9am", now=eve) == "2026-03-29T09:00:00+02:00"
    assert resolve("datetime", "tomorrow at 2:30 am", now=eve) == "2026-03-29T03:30:00+02:00"


@pytest.mark.parametrize(
    ("kind", "seen", "text", "value"),
    [
        ("number", ["zwei", "drei"], "zweiundzwanzig", 22),
        ("number", ["zwei", "drei"], "1.250,5", 1250.5),
        ("number", ["dos", "siete"], "once", 11),
        ("duration", ["zehn Minuten"], "1,5 Stunden", 5400),
        ("duration", ["zehn Minuten"], "morgen", "morgen"),
        ("datetime", ["übermorgen"], "morgen um 19 Uhr", "2026-03-05T19:00:00+01:00"),
        ("datetime", ["übermorgen"], "am dritten Mai", "2026-05-03"),
        ("datetime", ["übermorgen"], "3.4.2026", "2026-04-03"),
        ("datetime", ["übermorgen"], "heute Morgen", "heute Morgen"),
        ("datetime", ["demain"], "vendredi à 19h30", "2026-03-06T19:30:00+01:00"),
        ("datetime", ["demain"], "dans deux heures", "2026-03-04T12:30:15+01:00"),
    ],
)
def test_the_examples_tell_the_language(kind, seen, text, value):
    assert resolve(kind, text, seen=seen) == value


WORDS = "in at a half quarter to past and 0 7 12 31 99 2026 9999999 pm : . / - may friday next tomorrow night hours ago"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=6).map(" ".join) | st.text(max_size=12))
def test_any_text_gives_itself_or_a_value_of_the_type(text):
    for kind in ("number", "duration"):
        value = resolve(kind, text)
        assert value == text or isinstance(value, int | float)
    value = resolve("datetime", text)
    assert value == text or value[:4].isdigit()
