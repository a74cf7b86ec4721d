"""Times of day."""

import re
from datetime import time

# The hours at which each part of the day begins and ends.
DAY_PARTS = {"morning": (6, 12), "afternoon": (12, 18), "evening": (18, 24), "night": (18, 24)}

_NAMED_HOURS = {"noon": 12, "midday": 12, "midnight": 24}
_MINUTE_WORDS = {"half": 30, "quarter": 15}
_ENGLISH = re.compile(
    r"""
    (?:^|(?<=[ ])) (?P<at> (?:at|@|by|for)[ ] )? (?:(?:around|about)[ ])?
    (?: (?:a[ ])? (?P<offset> half|quarter|\d\d? ) (?:[ ]min(?:ute)?s?)? [ ] (?P<direction> past|after|to|till ) [ ] )?
    (?: (?:12[ ])? (?P<named> noon|midday|midnight )
      | (?P<hour> \d\d? ) (?: (?P<mark> [:. -] ) (?P<minute> \d\d ) (?: :(?P<second> \d\d ) )? )?
        (?P<oclock> [ ]o['’ ]?clock )? (?: [ ]? (?P<half> [ap] ) \.?[ ]?m\.? )? )
    (?=$|[ ,])
    """,
    re.VERBOSE,
)
# The other languages count 24 hours, and mark a time by a colon or by a word for "hour".
_OTHER = re.compile(
    r"""
    (?:^|(?<=[ ])) (?:(?:um|à|a[ ]las?|alle|às|om|kl\.?)[ ])?
    (?P<hour> \d\d? ) (?: : | [ ]?(?:uhr|heures?|h|uur)[ ]? | \.(?=\d\d[ ](?:uhr|uur)) ) (?P<minute> \d\d )?
    (?:[ ](?:uhr|uur))? (?=$|[ ,]|(?<=[ ]))
    """,
    re.VERBOSE,
)

# A time of day, and the days after the one named on which it falls: "midnight" ends a day.
Reading = tuple[time, int]


def cut_clock(digits: str, language: str, day_part: str | None) -> tuple[list[Reading], str] | None:
    """The times that a text's clock time may mean, and the rest of the text. None if it has no clock time."""
    for match in (_ENGLISH if language == "en" else _OTHER).finditer(digits):
        rest = f"{digits[: match.start()]} {digits[match.end() :]}".strip(" ,")
        if language != "en":
            hour = int(match["hour"])
            return _readings([hour] if hour <= 24 else [], int(match["minute"] or 0)), rest
        marked = any(match[name] for name in ("at", "named", "oclock", "half")) or match["mark"] == ":"
        # With no mark, "may 5" is no time, and "5 to 7" may be a range; "7 30" and "7 in the evening" are times.
        if marked or match["offset"] in _MINUTE_WORDS or match["direction"] == "past":
            return _english_readings(match, day_part), rest
        if not match["direction"] and (day_part or match["mark"] == " ") and re.fullmatch(r"(to\w+|this)?", rest):
            return _english_readings(match, day_part), rest
    return None


def _english_readings(match: re.Match[str], day_part: str | None) -> list[Reading]:
    offset = _MINUTE_WORDS.get(match["offset"]) or int(match["offset"] or 0)
    if match["direction"] in ("to", "till"):
        # "5 to 7 pm" is more likely two hours than five minutes.
        if offset == 30 or (match["offset"].isdigit() and offset <= 12 and "min" not in match[0] and not match["at"]):
            return []
        offset = -offset
    if match["mark"] == "-" or abs(offset) >= 60 or (offset and match["minute"]):
        return []
    hours = [_NAMED_HOURS[match["named"]]] if match["named"] else _hours(match["hour"], match["half"], day_part)
    return _readings(hours, int(match["minute"] or 0), offset, int(match["second"] or 0))


def _hours(written: str, half: str | None, day_part: str | None) -> list[int]:
    hour = int(written)
    if hour > 12 or hour == 0:
        return [] if hour > 24 or half == ("a" if hour else "p") else [hour]
    # The small hours of a night fall on the next day.
    if day_part == "night" and (hour == 12 or hour < 5) and half != "p":
        return [24 + hour % 12]
    if half or day_part:
        return [hour % 12 + (12 if half == "p" or (not half and day_part != "morning") else 0)]
    return [hour] if written.startswith("0") else [hour % 12, hour % 12 + 12]


def _readings(hours: list[int], minute: int, offset: int = 0, second: int = 0) -> list[Reading]:
    if minute > 59 or second > 59:
        return []
    days_and_minutes = (divmod(hour * 60 + minute + offset, 24 * 60) for hour in hours)
    return [(time(*divmod(minutes, 60), second), days) for days, minutes in days_and_minutes]
