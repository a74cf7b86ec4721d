"""Days, weeks, months and years, from the vocabulary of `to_plain_english`.

dateparser's own reading is not used on words: it skips what it cannot place, and makes July of "at 7".
"""

import re
from contextlib import suppress
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_MONTHS = [
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
]
_WEEKDAY, _MONTH = "|".join(_WEEKDAYS), "|".join(_MONTHS)
_SHIFT = r"(?:in (\d{1,4}) (day|week|month|year)|(\d{1,4}) (day|week|month|year) ago)"
_CALENDAR_DATE = re.compile(
    rf"""(?:(?P<weekday>{_WEEKDAY})[ ])?
    (?: (?P<day>\d\d?)[ ](?P<month>{_MONTH}) | (?P<month_first>{_MONTH})[ ](?P<day_last>\d\d?) )
    (?:[ ](?P<year>\d{{4}}))?""",
    re.VERBOSE,
)


def read_day(words: str, today: date) -> date | None:
    """The day that all of the words name. One that could be past or to come is taken to come."""
    if match := re.fullmatch(_SHIFT, words):
        count, unit = (int(match[1]), match[2]) if match[1] else (-int(match[3]), match[4])
        return today + relativedelta(**{f"{unit}s": count})
    if match := re.fullmatch(rf"(?:(this|next|last|coming|this coming) )?({_WEEKDAY})", words):
        ahead = (_WEEKDAYS.index(match[2]) - today.weekday()) % 7
        return today + timedelta(ahead - 7 if match[1] == "last" else ahead if match[1] == "this" else ahead or 7)
    if match := re.fullmatch(rf"({_WEEKDAY}) (in 1 week|[01] week ago)", words):
        weeks = 1 if match[2] == "in 1 week" else -int(match[2][0])
        return today + timedelta(_WEEKDAYS.index(match[1]) - today.weekday(), weeks=weeks)
    if match := _CALENDAR_DATE.fullmatch(words):
        month = _MONTHS.index(match["month"] or match["month_first"]) + 1
        # The 29th of February may be eight years off.
        years = [int(match["year"])] if match["year"] else range(today.year, today.year + 9)
        days = _existing([(year, month, int(match["day"] or match["day_last"])) for year in years])
        day = next((day for day in days if match["year"] or day >= today), None)
        return day if day and match["weekday"] in (None, _WEEKDAYS[day.weekday()]) else None
    return None


def read_day_of_month(number: int, today: date) -> date | None:
    months = (today + relativedelta(months=ahead) for ahead in range(3))
    return next((day for day in _existing([(m.year, m.month, number) for m in months]) if day >= today), None)


def read_numeric_day(text: str, language: str) -> date | None:
    """A date such as 2026-05-01 or 31/12/2026. English writes 3/4/2026 for both March and April, so that is left."""
    if match := re.fullmatch(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)", text):
        return next(iter(_existing([(int(match[1]), int(match[3]), int(match[4]))])), None)
    if match := re.fullmatch(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})", text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        days = set(_existing([(year, second, first)] + [(year, first, second)] * (language == "en")))
        return days.pop() if len(days) == 1 else None
    return None


def read_period(words: str, today: date) -> str | None:
    """A week, a weekend, a month or a year, in ISO 8601."""
    if match := re.fullmatch(r"(?:(this|last) )?weekend", words):
        saturday = today + timedelta(5 - today.weekday() - 7 * (match[1] == "last"))
        return f"{saturday}/{saturday + timedelta(1)}"
    if match := re.fullmatch(rf"(?:in )?({_MONTH})(?: (\d{{4}}))?", words):
        month = _MONTHS.index(match[1]) + 1
        return f"{match[2] or today.year + (month < today.month)}-{month:02}"
    if match := re.fullmatch(rf"(next|last) ({_MONTH})", words):
        month = _MONTHS.index(match[2]) + 1
        year = today.year + (month <= today.month) if match[1] == "next" else today.year - (month >= today.month)
        return f"{year}-{month:02}"
    if match := re.fullmatch(r"(?:in )?(19\d\d|20\d\d)", words):
        return match[1]
    if (match := re.fullmatch(_SHIFT, words)) and (day := read_day(words, today)):
        return {"week": f"{day:%G-W%V}", "month": f"{day:%Y-%m}", "year": f"{day:%Y}"}.get(match[2] or match[4])
    return None


def _existing(dates: list[tuple[int, int, int]]) -> list[date]:
    days = []
    for parts in dates:
        with suppress(ValueError):
            days.append(date(*parts))
    return days
