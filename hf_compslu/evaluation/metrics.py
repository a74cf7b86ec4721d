"""Scores of parses against labelled examples. Spans are compared by their offsets in the raw text."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.parse import Parse
from hf_compslu.core.tags import covering_units
from hf_compslu.core.units import split_units
from hf_compslu.core.utterance import Slot, Utterance

CALIBRATION_BINS = 10

# Every flat score, with its title.
TITLES = {
    "intent_accuracy": "Intent accuracy",
    "slot_f1": "Slot F1",
    "slot_precision": "Slot precision",
    "slot_recall": "Slot recall",
    "token_f1": "Token F1",
    "frame_accuracy": "Frame accuracy",
    "in_scope_rejected": "In scope, rejected",
    "out_of_scope_rejected": "Out of scope, rejected",
    "intent_ece": "Intent calibration error",
    "slot_ece": "Slot calibration error",
}
LOWER_IS_BETTER = frozenset({"in_scope_rejected", "intent_ece", "slot_ece"})
_RATIOS = tuple(name for name in TITLES if not name.endswith("_ece"))


@dataclass(frozen=True)
class Outcome:
    """An example beside its parse.

    `in_scope` is true where an intent is expected, false where rejection is, and None where neither can be judged.
    `counts` holds the example's numerator and denominator of each score that is a ratio of sums over examples.
    """

    gold: Utterance
    parse: Parse
    in_scope: bool | None
    expected: frozenset[Slot]
    found: frozenset[Slot]
    counts: dict[str, tuple[int, int]]

    @property
    def top_intent(self) -> str | None:
        return _top_intent(self.parse)


def score(gold: Sequence[Utterance], parses: Sequence[Parse]) -> dict[str, Any]:
    """The scores of `TITLES` that have a meaning for this data, from 0 to 1, with `by_slot` and `by_slot_count`."""
    return summarize(judge(gold, parses))


def judge(gold: Sequence[Utterance], parses: Sequence[Parse]) -> list[Outcome]:
    """Set each example beside its parse."""
    if len(gold) != len(parses):
        raise CompSLUError(f"there are {len(gold):,} examples but {len(parses):,} parses")
    # In data with slots and no intents, an example without slots is ordinary, not out of scope.
    slots_only = any(example.slots for example in gold) and all(example.intent is None for example in gold)
    with_intents = not slots_only and any(parse["ranking"] for parse in parses)
    return [_judge_one(example, parse, with_intents) for example, parse in zip(gold, parses, strict=True)]


def summarize(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    scores: dict[str, Any] = ratios(outcomes)
    for name, pairs in confidences(outcomes).items():
        scores[f"{name}_ece"] = sum(size * abs(mean - right) for size, mean, right in reliability(pairs)) / len(pairs)
    if "slot_f1" in scores:
        scores["by_slot"] = _by_label(
            (slot.name for outcome in outcomes for slot in outcome.expected),
            (slot.name for outcome in outcomes for slot in outcome.found),
            (slot.name for outcome in outcomes for slot in outcome.expected & outcome.found),
        )
        scores["by_slot_count"] = by_group(outcomes, [len(outcome.expected) for outcome in outcomes])
    return scores


def count_table(outcomes: Sequence[Outcome]) -> dict[str, np.ndarray]:
    """Numerators and denominators, (examples, 2), for each ratio that has a meaning for these examples."""
    table = {name: np.array([outcome.counts[name] for outcome in outcomes]).reshape(-1, 2) for name in _RATIOS}
    # As in seqeval, precision without predictions and recall without gold spans are 0.
    return {
        name: counts
        for name, counts in table.items()
        if table["slot_f1" if name.startswith("slot_") else name][:, 1].any()
    }


def ratios(outcomes: Sequence[Outcome]) -> dict[str, float]:
    return {name: _ratio(*counts.sum(axis=0)) for name, counts in count_table(outcomes).items()}


def by_group(outcomes: Sequence[Outcome], keys: Sequence[Any]) -> dict[str, dict[str, float]]:
    """The main scores of the examples that share a key."""
    groups: dict[Any, list[Outcome]] = {}
    for outcome, key in zip(outcomes, keys, strict=True):
        groups.setdefault(key, []).append(outcome)
    return {str(key): {"examples": len(group)} | _main_scores(group) for key, group in sorted(groups.items())}


def _main_scores(outcomes: Sequence[Outcome]) -> dict[str, float]:
    # With no gold span, a single false one would make F1 0. Frame accuracy shows those.
    slots = ("slot_f1",) if any(outcome.expected for outcome in outcomes) else ()
    main = ("intent_accuracy", *slots, "frame_accuracy")
    return {name: value for name, value in ratios(outcomes).items() if name in main}


def by_intent(outcomes: Sequence[Outcome]) -> dict[str, dict[str, float]]:
    pairs = [(outcome.gold.intent, outcome.top_intent) for outcome in outcomes if outcome.in_scope]
    return _by_label(
        (gold for gold, _ in pairs),
        (top for _, top in pairs if top is not None),
        (gold for gold, top in pairs if gold == top),
    )


def confidences(outcomes: Sequence[Outcome]) -> dict[str, np.ndarray]:
    """Each top intent's and each predicted slot's score, and whether it was right: (predictions, 2).

    A kind is left out if it has no predictions, or if one of them has no probability for a score.
    """
    intents = [
        (outcome.parse["ranking"][0]["score"], outcome.top_intent == outcome.gold.intent)
        for outcome in outcomes
        if outcome.in_scope and outcome.parse["ranking"]
    ]
    slots = [
        (slot["score"], Slot(slot["name"], slot["start"], slot["end"]) in outcome.expected)
        for outcome in outcomes
        for slot in outcome.parse["slots"]
    ]
    arrays = {"intent": np.array(intents, dtype=float), "slot": np.array(slots, dtype=float)}
    # A sum of probabilities may round to just over 1.
    return {name: pairs for name, pairs in arrays.items() if len(pairs) and ((pairs >= 0) & (pairs < 1.001)).all()}


def reliability(pairs: np.ndarray) -> list[tuple[int, float, float]]:
    """For each equally wide bin of scores that holds any: its size, its mean score and its share of right answers."""
    bins = np.minimum((pairs[:, 0] * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    groups = (pairs[bins == index] for index in np.unique(bins))
    return [(len(group), float(group[:, 0].mean()), float(group[:, 1].mean())) for group in groups]


def _judge_one(gold: Utterance, parse: Parse, with_intents: bool) -> Outcome:
    if parse["text"] != gold.text:
        raise CompSLUError(
            f"the example {gold.text!r:.80} is set beside a parse of {parse['text']!r:.80}", gold.location
        )
    in_scope = not gold.out_of_scope if with_intents and (gold.intent is not None or gold.out_of_scope) else None
    expected = frozenset(gold.slots)
    found = frozenset(Slot(slot["name"], slot["start"], slot["end"]) for slot in parse["slots"])
    units = split_units(gold.text)
    expected_units, found_units = (
        {(slot.name, index) for slot in slots for index in covering_units(units, slot.start, slot.end)}
        for slots in (expected, found)
    )
    matched = len(expected & found)
    intent_right = _top_intent(parse) == gold.intent
    rejected = parse["intent"] is None
    counts = {
        "intent_accuracy": _share(intent_right, among=in_scope is True),
        "slot_f1": (2 * matched, len(expected) + len(found)),
        "slot_precision": (matched, len(found)),
        "slot_recall": (matched, len(expected)),
        "token_f1": (2 * len(expected_units & found_units), len(expected_units) + len(found_units)),
        "frame_accuracy": _share(expected == found and (intent_right or not in_scope), among=in_scope is not False),
        "in_scope_rejected": _share(rejected, among=in_scope is True),
        "out_of_scope_rejected": _share(rejected, among=in_scope is False),
    }
    return Outcome(gold, parse, in_scope, expected, found, counts)


def _top_intent(parse: Parse) -> str | None:
    return parse["ranking"][0]["intent"] if parse["ranking"] else None


def _share(holds: bool, among: bool) -> tuple[int, int]:
    return int(holds and among), int(among)


def _by_label(
    expected: Iterable[Hashable], found: Iterable[Hashable], matched: Iterable[Hashable]
) -> dict[str, dict[str, float]]:
    gold, predicted, right = Counter(expected), Counter(found), Counter(matched)
    return {
        str(label): {
            "f1": _ratio(2 * right[label], gold[label] + predicted[label]),
            "precision": _ratio(right[label], predicted[label]),
            "recall": _ratio(right[label], gold[label]),
            "gold": gold[label],
            "predicted": predicted[label],
        }
        for label in sorted(gold | predicted, key=str)
    }


def _ratio(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator else 0.0
