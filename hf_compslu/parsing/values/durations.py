"""Lengths of time, in seconds."""

import re

from hf_compslu.parsing.values.lists import fold
from hf_compslu.parsing.values.numbers import read_number, tidy
from hf_compslu.parsing.values.translation import to_plain_english

# Months and years have no fixed length, so they keep their text.
_UNITS = {
    r"s|secs?|seconds?": 1,
    r"m|mins?|minutes?": 60,
    r"h|hrs?|hours?": 3600,
    r"d|days?": 86_400,
    r"wks?|weeks?": 7 * 86_400,
    r"fortnights?": 14 * 86_400,
}
_UNIT = re.compile(rf"(?<![^\W\d])(?:{'|'.join(f'({names})' for names in _UNITS)})(?![^\W\d])\.?")
_SECONDS = list(_UNITS.values())


def read_duration(text: str, language: str) -> int | float | None:
    """The seconds in a text such as "half an hour" or "1h 30m", if all of it is a duration."""
    text = fold(text) if language == "en" else to_plain_english(text, language)
    text = re.sub(r"^(?:for )?(?:about |around |the next )?| long$", "", text)
    total, position, unit = 0.0, 0, None
    for match in _UNIT.finditer(text):
        larger, unit = unit, _SECONDS[(match.lastindex or 0) - 1]
        count = _count(re.sub(r"^,? ?(?:and )?" if larger else "^", "", text[position : match.start()]).rstrip(" -"))
        if count is None or (larger and larger <= unit):
            return None
        total += count * unit
        position = match.end()
    if unit is None:
        return None
    rest = _rest(text[position:].strip(), unit)
    return None if rest is None else tidy(total + rest)


def _count(words: str) -> float | None:
    """The quantity before a unit: "an", "half an", "a quarter of an", "twenty five"."""
    if words in ("a", "an"):
        return 1
    words = re.sub(r"(?: of)? an?$| of$", "", words)
    count = {"quarter": 0.25, "a couple": 2}.get(words) or read_number(words, "en")
    return count if count is not None and count >= 0 and not words.endswith(("th", "rd", "st")) else None


def _rest(words: str, unit: int) -> float | None:
    """The seconds in what follows the last unit: "an hour (and a half)", "2 hours (30)"."""
    if not words:
        return 0
    count = read_number(words.removeprefix("and "), "en")
    if count is None:
        return None
    if words.startswith("and ") and 0 < count < 1:
        return count * unit
    return count * unit / 60 if unit in (60, 3600) and 1 <= count < 60 else None
