"""How far a score depends on which examples happen to be in the test set.

Examples with the same counts are interchangeable, so a resample is drawn as a number for each distinct row of counts.
That has the distribution of drawing example by example, at a cost that hardly grows with the test set.
"""

from collections.abc import Callable, Sequence
from typing import TypedDict

import numpy as np

from hf_compslu.core.errors import CompSLUError
from hf_compslu.evaluation.metrics import Outcome, count_table, ratios

RESAMPLES = 10_000
_AT_ONCE = 250


class Difference(TypedDict):
    other: float
    difference: float
    interval: list[float]
    p_value: float


def intervals(outcomes: Sequence[Outcome], seed: int = 0) -> dict[str, list[float]]:
    """The 95% percentile bootstrap interval of each score, over examples."""
    return {
        name: _middle(_divide(_bootstrap_sums(counts, seed))[:, 0]) for name, counts in count_table(outcomes).items()
    }


def compare(outcomes: Sequence[Outcome], others: Sequence[Outcome], seed: int = 0) -> dict[str, Difference]:
    """Each score less the other system's, on the same examples.

    The interval is a paired bootstrap's. The p-value is two-sided, from a paired permutation test: the chance of so
    large a difference if it didn't matter which system gave which of an example's two parses.
    """
    if [outcome.gold for outcome in outcomes] != [outcome.gold for outcome in others]:
        raise CompSLUError("a paired comparison needs both systems' parses of the same examples, in the same order")
    first, second = count_table(outcomes), count_table(others)
    scores, other_scores = ratios(outcomes), ratios(others)
    differences: dict[str, Difference] = {}
    for name in (name for name in first if name in second):
        counts = np.hstack([first[name], second[name]])
        difference = scores[name] - other_scores[name]
        as_large = np.abs(_gaps(_permuted_sums(counts, seed))) >= abs(difference) - 1e-12
        differences[name] = {
            "other": other_scores[name],
            "difference": difference,
            "interval": _middle(_gaps(_bootstrap_sums(counts, seed))),
            "p_value": float((as_large.sum() + 1) / (len(as_large) + 1)),
        }
    return differences


def _bootstrap_sums(counts: np.ndarray, seed: int) -> np.ndarray:
    """(examples, columns) → (resamples, columns), less those resamples that hold nothing to score."""
    rows, sizes = np.unique(counts, axis=0, return_counts=True)
    generator = np.random.default_rng(seed)
    sums = _in_steps(lambda: generator.multinomial(len(counts), sizes / len(counts), _AT_ONCE) @ rows)
    return sums[sums.any(axis=1)] if counts.any() else sums


def _permuted_sums(counts: np.ndarray, seed: int) -> np.ndarray:
    """(examples, 4) → (resamples, 4), with each example's two pairs of columns swapped by the toss of a coin."""
    rows, sizes = np.unique(counts, axis=0, return_counts=True)
    change = np.roll(rows, 2, axis=1) - rows
    generator = np.random.default_rng(seed)
    return counts.sum(axis=0) + _in_steps(lambda: generator.binomial(sizes, 0.5, (_AT_ONCE, len(rows))) @ change)


def _in_steps(draw: Callable[[], np.ndarray]) -> np.ndarray:
    return np.vstack([draw() for _ in range(RESAMPLES // _AT_ONCE)])


def _divide(sums: np.ndarray) -> np.ndarray:
    return sums[:, 0::2] / np.maximum(sums[:, 1::2], 1)


def _gaps(sums: np.ndarray) -> np.ndarray:
    first, second = _divide(sums).T
    return first - second


def _middle(values: np.ndarray) -> list[float]:
    return np.quantile(values, [0.025, 0.975]).tolist()
