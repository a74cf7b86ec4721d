"""Tag scores to the best spans that make a valid BIO sequence."""

from collections import Counter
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


def decode_spans(logits: Floats, lengths: Sequence[int], repeat_costs: Sequence[float] = ()) -> list[list[Found]]:
    """The spans of each text, from (units, tags) logits in which one text's units follow another's.

    `repeat_costs` has, for each slot, what a second span in one text must gain in log-odds.
    """
    probabilities = softmax(logits)
    likeliest = logits.argmax(1).tolist()
    decoded = []
    for start, end in pairwise(accumulate(lengths, initial=0)):
        # Each unit's best tag is nearly always valid as it is, and then it is also the best path.
        spans = _read_spans(likeliest[start:end], probabilities[start:end])
        if spans is None:
            spans = _read_spans(best_valid_tags(logits[start:end]), probabilities[start:end]) or []
        if repeat_costs and len({span.slot for span in spans}) < len(spans):
            spans = _weigh_repeats(spans, logits[start:end], probabilities[start:end], repeat_costs)
        decoded.append(spans)
    return decoded


def _weigh_repeats(spans: list[Found], logits: Floats, probabilities: Floats, costs: Sequence[float]) -> list[Found]:
    """Decode again, with a price on repeats: most are one value cut in two, or a stray guess beside the true one."""
    priced, probabilities = logits.copy(), probabilities.copy()
    for slot, count in Counter(span.slot for span in spans).items():
        if count > 1:
            tags = slice(2 * slot + 1, 2 * slot + 3)
            priced[:, tags.start] -= costs[slot]
            # The span through the slot's surest unit is its first, and so is free.
            priced[probabilities[:, tags].sum(1).argmax(), tags] += costs[slot]
            # Inside a value, what spoke for a new start now speaks for going on.
            probabilities[:, tags.start + 1] -= np.expm1(-costs[slot]) * probabilities[:, tags.start]
    return _read_spans(best_valid_tags(priced), probabilities) or []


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
