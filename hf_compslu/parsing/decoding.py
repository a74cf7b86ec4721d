"""Tag scores to the best spans that make a valid BIO sequence."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from hf_compslu.parsing.calibration import Floats, softmax


class Found(NamedTuple):
    slot: int  # its index in the schema
    start: int  # in units
    end: int
    weakest: float  # the lowest probability among its tags and its not going on


def best_valid_tags(logits: Floats) -> list[int]:
    """Viterbi over (units, tags), in a time linear in the tags: an `I-` follows only its own `B-` or `I-`."""
    totals = logits.astype(np.float64)
    totals[0, 2::2] = -np.inf
    for before, here in pairwise(totals):
        inside = here[2::2] + np.maximum(before[1::2], before[2::2])
        here += before.max()
        here[2::2] = inside
    tags = [int(totals[-1].argmax())]
    for before in totals[-2::-1]:
        tag = tags[-1]
        tags.append(tag - int(before[tag - 1] >= before[tag]) if _is_inside(tag) else int(before.argmax()))
    return tags[::-1]


def _is_inside(tag: int) -> bool:
    return tag > 0 and tag % 2 == 0


def decode_spans(logits: Floats, lengths: Sequence[int]) -> list[list[Found]]:
    """The spans of each text, from (units, tags) logits in which one text's units follow another's."""
    probabilities = softmax(logits)
    likeliest = logits.argmax(1).tolist()
    decoded = []
    for start, end in pairwise(accumulate(lengths, initial=0)):
        # Each unit's best tag is nearly always valid as it is, and then it is also the best path.
        spans = _read_spans(likeliest[start:end], probabilities[start:end])
        if spans is None:
            spans = _read_spans(best_valid_tags(logits[start:end]), probabilities[start:end])
        decoded.append(spans or [])
    return decoded


def _read_spans(tags: list[int], probabilities: Floats) -> list[Found] | None:
    """None if the tags are not valid BIO."""
    spans = []
    unit = 0
    while unit < len(tags):
        tag, start = tags[unit], unit
        unit += 1
        if tag == 0:
            continue
        if tag % 2 == 0:
            return None
        weakest = probabilities.item(start, tag)
        while unit < len(tags):
            goes_on = probabilities.item(unit, tag + 1)
            if tags[unit] != tag + 1:
                weakest = min(weakest, 1 - goes_on)
                break
            weakest = min(weakest, goes_on)
            unit += 1
        spans.append(Found(tag // 2, start, unit, weakest))
    return spans
