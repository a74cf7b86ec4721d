"""Matching a text to a slot's listed values and their synonyms."""

import unicodedata

import regex
from rapidfuzz import process
from rapidfuzz.distance import OSA, Hamming

from hf_compslu.core.schema import SlotSpec

# Short words lie one letter apart (Maria, Marina), so on an open slot they are never taken for slips.
_SHORTEST_MISSPELT_WORD = 8
_SHORTEST_MISSPELT_WORD_IF_CLOSED = 4

_LATIN_ACCENTS = regex.compile(r"(?<=[a-z])\p{Mn}+")
_SEPARATORS = regex.compile(r"(?<=\p{L})[\s\p{Pd}_.,'’]+|(?<=\d)[\s\p{Pd}]+(?=\p{L})")
_SPACES = regex.compile(r"(?<!\d) | (?!\d)")


def fold(text: str) -> str:
    """The text without its differences of case, spacing and Unicode form."""
    if not text.isascii():
        # The space keeps 1½ from becoming 11/2.
        text = unicodedata.normalize("NFKC", regex.sub(r"(?=\p{No})", " ", text))
    return " ".join(text.casefold().split())


def _words(text: str) -> str:
    """A folded text without accents, and with a space for the punctuation after a word. `C++` and `1.5` stay."""
    if text.isascii() and text.isalpha():
        return text
    if not text.isascii():
        text = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", text))
    return _SEPARATORS.sub(" ", text).rstrip()


def _joined(words: str) -> str:
    return _SPACES.sub("", words) if " " in words else words


class ValueList:
    """A slot's list, indexed from the strictest reading to the loosest."""

    def __init__(self, spec: SlotSpec) -> None:
        self._closed = bool(spec.closed)
        synonyms = {text: value for value, texts in spec.values.items() for text in texts}
        # A lookup table often lists a synonym too, which must still lead to its value.
        self._exact = {value: value for value in spec.values} | synonyms
        # None marks a key that two values share.
        self._folded: dict[str, str | None] = {}
        self._joined: dict[str, str | None] = {}
        # Spellings by first letter and length, so that a search for slips reads a small part of a long list.
        self._shelves: dict[tuple[str, int], list[str]] = {}
        for text, value in self._exact.items():
            folded = fold(text)
            words = _words(folded)
            for index, key in ((self._folded, folded), (self._joined, _joined(words))):
                if index.setdefault(key, value) != value:
                    index[key] = None
            self._shelves.setdefault((words[:1], len(words)), []).append(words)

    def find(self, text: str) -> str | None:
        """The value that the text spells, whatever its case, accents, spaces and hyphens."""
        folded = fold(text)
        return self._exact.get(text) or self._folded.get(folded) or self._joined.get(_joined(_words(folded)))

    def find_misspelt(self, text: str) -> str | None:
        """The one value of which the text is a slip of the keyboard."""
        typed = _words(fold(text))
        near = [
            spelling
            for length in (len(typed) - 1, len(typed), len(typed) + 1)
            for spelling, _, _ in process.extract(
                typed, self._shelves.get((typed[:1], length), ()), scorer=OSA.distance, score_cutoff=1, limit=None
            )
        ]
        values = {self._joined[_joined(spelling)] for spelling in near}
        if len(values) == 1 and any(_is_slip(typed, spelling, closed=self._closed) for spelling in near):
            return values.pop()
        return None


def _is_slip(typed: str, listed: str, *, closed: bool) -> bool:
    """Whether texts one edit apart differ as a slip does, and not as two names do (Mario, Maria; Ireland, Iceland)."""
    changed = [pair for pair in zip(typed.split(), listed.split(), strict=False) if pair[0] != pair[1]]
    if len(changed) != 1 or typed.count(" ") != listed.count(" "):
        return False
    short, long = sorted(changed[0], key=len)
    shortest = _SHORTEST_MISSPELT_WORD_IF_CLOSED if closed else _SHORTEST_MISSPELT_WORD
    if len(short) < shortest or not (short + long).isalpha() or short[0] != long[0]:
        return False
    if long in (short + "s", short + short[-1]):
        return True
    if short[-1] != long[-1]:
        return False
    replaced = len(short) == len(long) and Hamming.distance(short, long) == 1
    return not replaced or (closed and len(short) >= _SHORTEST_MISSPELT_WORD)
