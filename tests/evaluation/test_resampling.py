import numpy as np
import pytest
from pytest import approx
from scipy import stats

from hf_compslu.core.errors import CompSLUError
from hf_compslu.evaluation.metrics import judge
from hf_compslu.evaluation.resampling import compare, intervals
from tests.labelled import example, parse


def intent_outcomes(right):
    return judge([example("hi", "greet")] * len(right), [parse("hi", "greet" if ok else "bye") for ok in right])


def test_the_interval_of_an_accuracy_is_the_binomials():
    outcomes = intent_outcomes([True] * 160 + [False] * 40)
    expected = np.array(stats.binom.interval(0.95, 200, 0.8)) / 200
    assert intervals(outcomes)["intent_accuracy"] == approx(expected, abs=0.006)
    assert intervals(outcomes) == intervals(outcomes)


def test_the_interval_of_f1_resamples_whole_examples():
    long, short = "[a](x) [b](x) [c](x) [d](x)", "[a](x)"
    outcomes = judge([example(long)] * 20 + [example(short)] * 40, [parse("a b c d")] * 20 + [parse(short)] * 40)
    matched, spans = np.array([0] * 20 + [2] * 40), np.array([4] * 20 + [2] * 40)
    expected = stats.bootstrap(
        (matched, spans), lambda a, b, axis: a.sum(axis) / b.sum(axis), paired=True, method="percentile", rng=0
    )
    assert intervals(outcomes)["slot_f1"] == approx(list(expected.confidence_interval), abs=0.02)


def test_a_resample_without_out_of_scope_examples_is_not_a_score_of_zero():
    outcomes = judge(
        [example("hi", "greet")] * 9 + [example("sing")],
        [parse("hi", "greet")] * 9 + [parse("sing", "greet", rejected=True)],
    )
    assert intervals(outcomes)["out_of_scope_rejected"] == [1, 1]


def test_the_p_value_is_that_of_the_sign_test_on_the_examples_where_two_systems_differ():
    first = intent_outcomes([True] * 9 + [False] * 2 + [True] * 45 + [False] * 44)
    second = intent_outcomes([False] * 9 + [True] * 2 + [True] * 45 + [False] * 44)
    result = compare(first, second)["intent_accuracy"]
    assert (result["other"], result["difference"]) == approx((0.47, 0.07))
    assert result["p_value"] == approx(stats.binomtest(9, 11).pvalue, abs=0.01)
    # Unpaired, it would be twice as wide.
    assert result["interval"] == approx([0.01, 0.135], abs=0.011)


def test_a_system_does_not_differ_from_itself():
    outcomes = intent_outcomes([True, False, True])
    result = compare(outcomes, outcomes)["intent_accuracy"]
    assert (result["difference"], result["interval"], result["p_value"]) == (0, [0, 0], 1)


def test_different_test_sets_cannot_be_paired():
    with pytest.raises(CompSLUError, match="same examples"):
        compare(intent_outcomes([True]), intent_outcomes([True, True]))
