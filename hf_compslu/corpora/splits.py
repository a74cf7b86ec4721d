"""The two compositional splits of Ray et al. (2023), as pure functions on utterances.

A *combination* is an utterance's set of slot types, and its *length* is its number of slot spans.
"""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal, NamedTuple

from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.schema import Schema
from hf_compslu.core.utterance import Slot, Utterance

Kind = Literal["novel_combo", "length"]

MAX_TRAINING_LENGTH = 2
VALIDATION_ROWS = 500
TEST_SHARE = 0.2


class Splits(NamedTuple):
    train: list[Utterance]
    validation: list[Utterance]
    test: list[Utterance]


class OwnSplit(NamedTuple):
    """`unused` rows are too long to train on, yet no test of composition: training has their combination, or lacks
    their intent or one of their slot types."""

    train: list[Utterance]
    test: list[Utterance]
    unused: list[Utterance]


def split_benchmark(kind: Kind, pool: Sequence[Utterance], test: Sequence[Utterance], seed: int = 0) -> Splits:
    """Split a corpus that has a test set of its own. Validation comes from the pool rows that training leaves out."""
    train, rest = _partition(kind, pool, {utterance.combination for utterance in test})
    candidates, _ = _novel_rows(rest, train)
    chosen = random.Random(seed).sample(range(len(candidates)), min(VALIDATION_ROWS, len(candidates)))
    return Splits(
        train,
        with_known_values([candidates[index] for index in sorted(chosen)], train, seed),
        with_known_values(_novel_rows(test, train)[0], train, seed),
    )


def split_own_data(kind: Kind, utterances: Sequence[Utterance], seed: int = 0) -> OwnSplit:
    """Split data that has no test set. For `novel_combo`, whole combinations are held out: a fifth of the rows."""
    train, rest = _partition(
        kind, utterances, _spare_combinations(utterances, seed) if kind == "novel_combo" else set()
    )
    test, unused = _novel_rows(rest, train)
    if not test:
        needed = "two or more slot types" if kind == "novel_combo" else f"more than {MAX_TRAINING_LENGTH} slots"
        raise CompSLUError(
            f"nothing is left to test on: a {kind} split needs examples with {needed}, in a combination that the "
            "other examples lack, though they show its intent and each of its slot types"
        )
    return OwnSplit(train, with_known_values(test, train, seed), unused)


def with_known_values(utterances: Iterable[Utterance], train: Sequence[Utterance], seed: int = 0) -> list[Utterance]:
    """Replace each value that training never shows under its slot type, so that only the combination is new."""
    known = {name: sorted(spec.seen) for name, spec in Schema.infer(train).slots.items()}
    known_pairs = {(name, value) for name, values in known.items() for value in values}
    generator = random.Random(seed)

    def rewritten(utterance: Utterance) -> Utterance:
        # Replacing one of two overlapping spans would destroy the other.
        if any(first.end > second.start for first, second in pairwise(utterance.slots)):
            return utterance
        text, slots, done = "", [], 0
        for slot in utterance.slots:
            value = utterance.value(slot)
            if (slot.name, value) not in known_pairs:
                value = generator.choice(known[slot.name])
            text += utterance.text[done : slot.start] + value
            slots.append(Slot(slot.name, len(text) - len(value), len(text)))
            done = slot.end
        return replace(utterance, text=text + utterance.text[done:], slots=tuple(slots))

    return [rewritten(utterance) for utterance in utterances]


def _partition(
    kind: Kind, pool: Iterable[Utterance], held_out: set[frozenset[str]]
) -> tuple[list[Utterance], list[Utterance]]:
    """The rows to train on, and the others."""
    if kind not in ("novel_combo", "length"):
        raise CompSLUError(f"there is no split {kind!r}; use novel_combo or length")
    train: list[Utterance] = []
    rest: list[Utterance] = []
    for utterance in pool:
        if kind == "length":
            trains = len(utterance.slots) <= MAX_TRAINING_LENGTH
        else:
            trains = len(utterance.combination) <= 1 or utterance.combination not in held_out
        (train if trains else rest).append(utterance)
    return train, rest


def _novel_rows(rows: Iterable[Utterance], train: Sequence[Utterance]) -> tuple[list[Utterance], list[Utterance]]:
    """The rows that combine known parts in a new way, and the others."""
    combinations = {utterance.combination for utterance in train}
    slot_types = frozenset().union(*combinations)
    intents = {utterance.intent for utterance in train}
    novel: list[Utterance] = []
    others: list[Utterance] = []
    for row in rows:
        is_novel = row.combination not in combinations and row.combination <= slot_types and row.intent in intents
        (novel if is_novel else others).append(row)
    return novel, others


def _spare_combinations(utterances: Sequence[Utterance], seed: int) -> set[frozenset[str]]:
    """Combinations to hold out, such that every intent and slot type keeps at least half of its training rows."""
    groups: dict[frozenset[str], list[Utterance]] = {}
    for utterance in utterances:
        groups.setdefault(utterance.combination, []).append(utterance)

    def labels(rows: Iterable[Utterance]) -> Counter[tuple[str, str | None]]:
        return Counter(
            label for row in rows for label in (("intent", row.intent), *(("slot", name) for name in row.combination))
        )

    candidates = sorted((combination for combination in groups if len(combination) > 1), key=sorted)
    random.Random(seed).shuffle(candidates)
    spare = Counter({label: count // 2 for label, count in labels(utterances).items()})
    held_out: set[frozenset[str]] = set()
    rows_held = 0
    for combination in candidates:
        needed = labels(groups[combination])
        if rows_held < TEST_SHARE * len(utterances) and all(spare[label] >= count for label, count in needed.items()):
            spare.subtract(needed)
            held_out.add(combination)
            rows_held += len(groups[combination])
    return held_out
