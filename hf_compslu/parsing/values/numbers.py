"""Numbers, in digits or in words."""

import re

from text_to_num import alpha2digit

from hf_compslu.parsing.values.lists import fold

_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "k": 10**3, "million": 10**6, "billion": 10**9}
_FRACTIONS = {"a half": 0.5, "a quarter": 0.25, "3 quarters": 0.75}
_FRACTION = "|".join(_FRACTIONS)
_ORDINAL = re.compile(r"(?:the )?(\d{1,9})(?:st|nd|rd|th|er|ère|ème|e|\.?o|\.)")
# Up to 15 digits are exact in a JSON reader that has only doubles. A leading zero marks a code, which needs it.
_POINT_DECIMAL = re.compile(r"(?:0|[1-9]\d{0,14}|[1-9]\d{0,2}(?:,\d{3}){1,4})(?:\.\d{1,15})?|\.\d{1,15}")
_COMMA_DECIMAL = re.compile(r"(?:0|[1-9]\d{0,14}|[1-9]\d{0,2}(?:[. ]\d{3}){1,4})(?:,\d{1,15})?")
_SIGN = re.compile(r"(?:[-−] ?|(?:minus|negative|moins|menos|meno|min) )")


def in_digits(text: str, language: str) -> str:
    """The folded text, with digits for its number words."""
    text = re.sub(r"(?<=[^\W\d])-(?=(?:second|minute|hour|day|week))", " ", fold(text))
    if language == "en":
        text = re.sub(r"(?:^|(?<= ))a (?=hundred|thousand|million|billion)", "one ", text)
        text = re.sub(r"(?<= )oh\b", "zero", text)
    return alpha2digit(text, language, 0)


def tidy(number: float) -> int | float:
    """A whole number as an int, and any other without the noise of binary arithmetic."""
    number = float(f"{number:.15g}")
    return int(number) if number.is_integer() else number


def read_number(text: str, language: str) -> int | float | None:
    """The number that the whole text is. An ordinal gives its number."""
    text = fold(text).removeprefix("+")
    sign = _SIGN.match(text)
    text = text[sign.end() :] if sign else text
    number = _plain(in_digits(text, language), language)
    if number is None and language == "en":
        number = _english(text)
    return None if number is None else tidy(-number if sign else number)


def _plain(digits: str, language: str) -> float | None:
    if ordinal := _ORDINAL.fullmatch(digits):
        return int(ordinal[1])
    if language == "en":
        return float(digits.replace(",", "")) if _POINT_DECIMAL.fullmatch(digits) else None
    return float(re.sub("[. ]", "", digits).replace(",", ".")) if _COMMA_DECIMAL.fullmatch(digits) else None


def _english(text: str) -> float | None:
    """What text2num leaves: "2.5 million", "a dozen", "two and a half", "3/4"."""
    if scaled := re.fullmatch(rf"(?:(.*?) ?)?(?:\ba )?({'|'.join(_SCALES)})", text):
        count = _fractional(in_digits(scaled[1], "en")) if scaled[1] else 1
        return None if count is None or text == "k" else count * _SCALES[scaled[2]]
    return _fractional(in_digits(text, "en"))


def _fractional(digits: str) -> float | None:
    if digits in ("half", *_FRACTIONS):
        return _FRACTIONS.get(digits, 0.5)
    if mixed := re.fullmatch(rf"(\d{{1,9}}) and ({_FRACTION})", digits):
        return int(mixed[1]) + _FRACTIONS[mixed[2]]
    # Only the fractions of recipes and measures: 4/5 is more often a rating, and 5/12 a date.
    if ratio := re.fullmatch(r"(?:(\d{1,9}) )?(1[/⁄][2348]|2[/⁄]3|3[/⁄]4)", digits):
        return int(ratio[1] or 0) + int(ratio[2][0]) / int(ratio[2][2])
    return _plain(digits, "en")
