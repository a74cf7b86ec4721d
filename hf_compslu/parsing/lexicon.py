"""Where a text matches a slot's known values or patterns. The model reads these matches as hints."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.schema import Schema
from hf_compslu.core.tags import covering_units
from hf_compslu.core.units import Span, split_units
from hf_compslu.parsing.encoding import Encoded

# A match marks each unit as its beginning or its inside, and its last unit as its end too.
MATCH_KINDS = 3
_PATTERN_SECONDS = 1.0


class Match(NamedTuple):
    slot: int  # its index in the schema
    start: int  # in units
    end: int


@lru_cache(50_000)
def _fold(unit: str) -> str:
    return unicodedata.normalize("NFKC", unit).casefold() + " "


def _words(text: str, units: Sequence[Span]) -> list[str]:
    return [_fold(text[start:end]) for start, end in units]


class Lexicon:
    """Finds values whatever their case and spacing, in a time that does not depend on how many there are."""

    def __init__(self, schema: Schema) -> None:
        self.slot_count = len(schema.slots)
        # Every prefix of a value is a key, so that a search stops at the first word that leads nowhere.
        self._slots: dict[str, tuple[int, ...]] = {}
        self._patterns = []
        specs = schema.slots.values()
        self.has_lists = any(spec.values or spec.patterns for spec in specs)
        self._seen: list[set[str]] = []
        for index, spec in enumerate(specs):
            self._patterns += [(index, regex.compile(pattern)) for pattern in spec.patterns]
            for value in spec.listed:
                self._add(value, index)
            self._seen.append({self._add(value, index) for value in spec.seen})

    def _add(self, value: str, slot: int) -> str:
        """Index a value under a slot, and return its key."""
        key = ""
        for word in _words(value, split_units(value)):
            key += word
            slots = self._slots.setdefault(key, ())
        if key and slot not in slots:
            self._slots[key] = (*slots, slot)
        return key

    def find(self, text: str, units: Sequence[Span]) -> list[Match]:
        """The matches that lie in no longer match of the same slot."""
        words = _words(text, units)
        matches = []
        for start, key in enumerate(words):
            end = start + 1
            while (slots := self._slots.get(key)) is not None:
                matches += [Match(slot, start, end) for slot in slots]
                if end == len(words):
                    break
                key += words[end]
                end += 1
        if self._patterns:
            matches += self._find_patterns(text, units)
        longest: list[Match] = []
        for match in sorted(matches, key=lambda match: (match.slot, match.start, -match.end)):
            if not longest or longest[-1].slot != match.slot or longest[-1].end < match.end:
                longest.append(match)
        return longest

    def only_listed(self, matches: Sequence[Match], encoded: Encoded) -> list[Match]:
        """The matches that are known from a list or a pattern, and not from the examples."""
        if not self.has_lists:
            return []
        words = _words(encoded.text, encoded.units)
        return [match for match in matches if "".join(words[match.start : match.end]) not in self._seen[match.slot]]

    def _find_patterns(self, text: str, units: Sequence[Span]) -> list[Match]:
        matches = []
        for slot, pattern in self._patterns:
            try:
                spans = [found.span() for found in pattern.finditer(text, timeout=_PATTERN_SECONDS)]
            except TimeoutError:
                raise CompSLUError(
                    f"the pattern {pattern.pattern!r} took over {_PATTERN_SECONDS:g} s on one text; simplify it"
                ) from None
            for start, end in spans:
                covered = covering_units(units, start, end)
                if covered and start <= units[covered[0]][0] and units[covered[-1]][1] <= end:
                    matches.append(Match(slot, covered.start, covered.stop))
        return matches


def match_features(
    batch: Sequence[Encoded], matches: Sequence[Sequence[Match]], slot_count: int
) -> NDArray[np.float32]:
    """(batch, tokens, slots, 3): 1 at the first subword of each unit that begins, continues or ends a match."""
    features = np.zeros((len(batch), max(len(encoded.ids) for encoded in batch), slot_count, MATCH_KINDS), np.float32)
    for row, encoded, found in zip(features, batch, matches, strict=True):
        firsts = encoded.firsts
        for slot, start, end in found:
            row[firsts[start], slot, 0] = row[firsts[end - 1], slot, 2] = 1
            for first in firsts[start + 1 : end]:
                row[first, slot, 1] = 1
    return features
