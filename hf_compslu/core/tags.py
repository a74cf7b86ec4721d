"""Slots as BIO tags, and back."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from operator import itemgetter

from hf_compslu.core.units import Span
from hf_compslu.core.utterance import Slot, Utterance

OUTSIDE = "O"


def tag_names(slot_names: Iterable[str]) -> list[str]:
    """`O`, then `B-` and `I-` of each slot: slot `i` begins with tag `2i + 1` and goes on with tag `2i + 2`."""
    return [OUTSIDE, *(f"{prefix}-{name}" for name in slot_names for prefix in "BI")]


def covering_units(units: Sequence[Span], start: int, end: int) -> range:
    """The indices of the units that a span of characters touches."""
    return range(bisect_right(units, start, key=itemgetter(1)), bisect_left(units, end, key=itemgetter(0)))


def slots_to_tags(slots: Iterable[Slot], units: Sequence[Span]) -> list[str]:
    """A tag for each unit. An edge inside a unit is widened; where slots overlap, the earlier and longer one wins."""
    tags = [OUTSIDE] * len(units)
    taken = 0
    for slot in sorted(slots, key=lambda slot: (slot.start, -slot.end)):
        covered = covering_units(units, slot.start, slot.end)
        first = max(covered.start, taken)
        if first < covered.stop:
            tags[first : covered.stop] = [f"B-{slot.name}"] + [f"I-{slot.name}"] * (covered.stop - first - 1)
            taken = covered.stop
    return tags


def tags_to_slots(tags: Sequence[str], units: Sequence[Span]) -> tuple[Slot, ...]:
    """The spans of BIO tags. As in seqeval's default mode, an `I-` that continues nothing opens a span."""
    slots: list[Slot] = []
    previous = None
    for tag, (start, end) in zip(tags, units, strict=True):
        name = None if tag == OUTSIDE else tag[2:]
        if name is not None and name == previous and tag[0] == "I":
            slots[-1] = Slot(name, slots[-1].start, end)
        elif name is not None:
            slots.append(Slot(name, start, end))
        previous = name
    return tuple(slots)


def join_tokens(tokens: Sequence[str]) -> tuple[str, list[Span]]:
    """The tokens with spaces between them, and the span of each."""
    spans = []
    start = 0
    for token in tokens:
        spans.append((start, start + len(token)))
        start += len(token) + 1
    return " ".join(tokens), spans


def utterance_from_tags(tokens: Sequence[str], tags: Sequence[str], intent: str | None = None) -> Utterance:
    text, spans = join_tokens(tokens)
    return Utterance(text, intent, tags_to_slots(tags, spans))
