"""Words of time in any language, in the one small vocabulary of dateparser."""

import re

from hf_compslu.parsing.values.numbers import in_digits


def to_plain_english(text: str, language: str) -> str:
    """Give "in 2 day" for "übermorgen", and "5 may" for "the fifth of May". Unknown words stay."""
    from dateparser.conf import settings
    from dateparser.languages.loader import default_loader

    # dateparser would read a decimal comma as a space.
    digits = re.sub(r"(?<=\d),(?=\d\d?\b)", ".", in_digits(text, language))
    return " ".join(default_loader.get_locale(language).translate(digits, settings=settings).split())
