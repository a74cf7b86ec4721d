"""Dates and times, in ISO 8601 and no more exact than the text."""

import re
from datetime import UTC, date, datetime, time, timedelta

from hf_compslu.parsing.values.clock import DAY_PARTS, Reading, cut_clock
from hf_compslu.parsing.values.days import read_day, read_day_of_month, read_numeric_day, read_period
from hf_compslu.parsing.values.durations import read_duration
from hf_compslu.parsing.values.lists import fold
from hf_compslu.parsing.values.numbers import in_digits
from hf_compslu.parsing.values.translation import to_plain_english

_LONGEST_DATE = 100
_FROM_NOW = re.compile(r"in (.+?)(?: from now|['’]? time)?|(.+) (?:from now|from today)|(.+) ago")
_DAY_PART = re.compile(rf"(?:\b(?:in the|at) )?\b({'|'.join(DAY_PARTS)})\b")
# "March 5 11 am" is not at 5:11.
_MONTH_DAY_BEFORE_HOUR = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\S* \d\d?(?= \d\d?(?!\d))")
_REWORDED = {
    r"\btonight\b": "today night",
    r"\blast night\b": "yesterday night",
    rf"\bthis (?={'|'.join(DAY_PARTS)})": "today ",
    r"\bo ?clock\b": "o'clock",
    r"\bweek-end\b": "weekend",
    r"^right now$": "now",
    r"\bthurs?\b": "thursday",
}


def read_datetime(text: str, now: datetime, language: str) -> str | None:
    """A day as `2026-03-06`, a moment with its offset, a longer period as `2026-03`, a part of a day as `start/end`."""
    # dateparser would take "we" for Wednesday.
    if len(text) > _LONGEST_DATE or (len(text) < 3 and text.isalpha()):
        return None
    try:
        return _read(fold(text), now.replace(microsecond=0), language)
    except (OverflowError, ValueError):  # Beyond the calendar's last year.
        return None


def _read(text: str, now: datetime, language: str) -> str | None:
    if re.match(r"\d{4}-\d\d-\d\dt\d", text):
        moment = datetime.fromisoformat(text.upper())
        return (moment if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)).isoformat()
    for pattern, words in _REWORDED.items():
        text = re.sub(pattern, words, text)
    if (moment_text := _from_now(text, now, language)) is not None:
        return moment_text
    digits = _MONTH_DAY_BEFORE_HOUR.sub(r"\g<0>,", in_digits(text, language))
    day_part = None
    if match := _DAY_PART.search(digits):
        day_part, digits = match[1], " ".join(_DAY_PART.sub("", digits, count=1).split())
    readings, rest = cut_clock(digits, language, day_part) or (None, digits)
    day = _day(rest, now.date(), language) if rest else None
    # "Next month" is a month, and "in 1 month" a day, but they translate alike.
    if not (day and re.search(r"\d|\ban?\b", rest)) and (period := read_period(_words(rest, language), now.date())):
        return period if readings is None and not day_part else None
    if readings is not None:
        return _moment(readings, day, now) if day or not rest else None
    if day_part and day:
        midnight = datetime.combine(day, time(), now.tzinfo)
        return "/".join((midnight + timedelta(hours=hour)).isoformat() for hour in DAY_PARTS[day_part])
    return day.isoformat() if day else None


def _from_now(text: str, now: datetime, language: str) -> str | None:
    """A moment such as "in half an hour". Whole days are left to the calendar."""
    words = to_plain_english(text, language)
    if words == "0 second ago":
        return now.isoformat()
    match = _FROM_NOW.fullmatch(text if language == "en" else words)
    length = match[match.lastindex or 0] if match else ""
    seconds = read_duration(length, "en")
    if not match or seconds is None or not re.search(r"(?<![a-z])(?:h(?:ou)?r|min|sec)|\d ?[hms]\b", length):
        return None
    # In UTC, since an hour from now is an hour even when the clocks change.
    moment = now.astimezone(UTC) + timedelta(seconds=round(-seconds if match[3] else seconds))
    return moment.astimezone(now.tzinfo).isoformat()


def _day(text: str, today: date, language: str) -> date | None:
    if match := re.fullmatch(r"(?:on )?(?:the )?(\d\d?)(?:st|nd|rd|th)", text):
        return read_day_of_month(int(match[1]), today)
    return read_numeric_day(re.sub("^(?:on|am|le|el) ", "", text), language) or read_day(_words(text, language), today)


def _words(text: str, language: str) -> str:
    text = re.sub(r"^(.+) from (?:now|today)$", r"in \1", text)
    # dateparser leaves these articles, and the full stops of "Sept." and "3. Mai".
    words = re.sub(r"^(?:am|el|il) |(?<=[a-z])\.|\.(?= |$)", "", to_plain_english(text, language))
    return words.strip()


def _moment(readings: list[Reading], day: date | None, now: datetime) -> str | None:
    """With no day, the next time that the clock shows. With a day, "at 7" counts only if just one 7 is left of it."""
    days = [day] if day else [now.date() + timedelta(ahead) for ahead in (-1, 0, 1)]
    moments = [
        datetime.combine(each + timedelta(later), clock, now.tzinfo) for each in days for clock, later in readings
    ]
    to_come = sorted(moment for moment in moments if moment >= now.replace(second=0))
    choices = to_come[:1] if day is None else to_come if day == now.date() and len(moments) > 1 else moments
    # Going through UTC moves a time that the clocks skip to one that exists.
    return choices[0].astimezone(UTC).astimezone(now.tzinfo).isoformat() if len(choices) == 1 else None
