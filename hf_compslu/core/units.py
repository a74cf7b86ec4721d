"""The tagging units of a text, which do not depend on the encoder."""

import regex

Span = tuple[int, int]

# No space marks where a value ends in these scripts, so each character is a unit.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_LETTER = rf"[\p{{L}}--[{UNSPACED}]]"
_UNIT = regex.compile(
    rf"""
    {_LETTER} (?: {_LETTER} | \p{{M}} | [\u00ad\u200c\u200d](?={_LETTER}) )*  # a word, with accents and joiners
    | \p{{Nd}} [\p{{Nd}}\p{{M}}]*
    | (?![\s\p{{Cc}}\p{{Cf}}]) \X  # anything else that is visible, such as a comma or a whole emoji
    """,
    regex.VERBOSE | regex.VERSION1,
)


def split_units(text: str) -> list[Span]:
    """Cut at spaces, around punctuation, between digits and letters and around each CJK character."""
    return [match.span() for match in _UNIT.finditer(text)]
