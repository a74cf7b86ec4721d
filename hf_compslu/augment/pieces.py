"""An utterance as words and slot values that can be moved about without losing track of offsets."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import regex

from hf_compslu.core.units import UNSPACED, split_units
from hf_compslu.core.utterance import Slot, Utterance

_WORD = regex.compile(rf"[{UNSPACED}]\p{{M}}*|[^\s{UNSPACED}]+")
_STARTS_UNSPACED = regex.compile(rf"[{UNSPACED}]")


class Piece(NamedTuple):
    text: str
    slot: str | None = None  # None for a word of context
    spaced: bool = True  # whether a space comes before it


def split_words(text: str) -> list[str]:
    return _WORD.findall(text)


def cut(utterance: Utterance) -> list[Piece]:
    """Each slot whole, and the words between them. Of overlapping slots, the earlier and longer one is kept."""
    text = utterance.text
    spans: list[tuple[int, int, str | None]] = []
    position = 0
    for slot in sorted(utterance.slots, key=lambda slot: (slot.start, -slot.end)):
        if slot.start >= position:
            spans += [(word.start(), word.end(), None) for word in _WORD.finditer(text, position, slot.start)]
            spans.append((slot.start, slot.end, slot.name))
            position = slot.end
    spans += [(word.start(), word.end(), None) for word in _WORD.finditer(text, position)]
    return [
        Piece(text[start:end], name, text[start - 1].isspace() if start else not _STARTS_UNSPACED.match(text))
        for start, end, name in spans
    ]


def join(pieces: Iterable[Piece], intent: str | None) -> Utterance:
    text, slots = "", []
    for piece in pieces:
        if text and (piece.spaced or _would_fuse(text[-1], piece.text[0])):
            text += " "
        if piece.slot is not None:
            slots.append(Slot(piece.slot, len(text), len(text) + len(piece.text)))
        text += piece.text
    return Utterance(text, intent, tuple(slots))


@lru_cache(4096)
def _would_fuse(last: str, first: str) -> bool:
    return len(split_units(last + first)) < 2
