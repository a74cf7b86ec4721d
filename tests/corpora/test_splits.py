import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.utterance import Slot, Utterance
from hf_compslu.corpora.splits import split_benchmark, split_own_data, with_known_values
from tests.labelled import example

POOL = [
    example("to [Oslo](city)", "fly"),
    example("on [Monday](day)", "fly"),
    example("[two](seats) seats on [Monday](day)", "fly"),
    example("to [Rome](city) on [Friday](day)", "fly"),
    example("[Oslo](city) or [Oslo](city) or [Oslo](city)", "fly"),
    example("[two](seats) to [Oslo](city) on [Monday](day)", "fly"),
]
TEST = [
    example("reach [Valparaíso](city) by [Monday](day)", "fly"),
    example("just [Oslo](city)", "fly"),
    example("to [Oslo](city) with [SAS](airline)", "fly"),
    example("rain in [Oslo](city) on [Monday](day)", "weather"),
]


def test_novel_combo_trains_on_single_types_and_on_combinations_that_the_test_set_lacks():
    train, validation, test = split_benchmark("novel_combo", POOL, TEST)
    assert train == POOL[:3] + POOL[4:]
    assert validation == [example("to [Oslo](city) on [Monday](day)", "fly")]
    # The others have a seen combination, an unknown slot type and an unknown intent.
    assert test == [example("reach [Oslo](city) by [Monday](day)", "fly")]


def test_length_counts_spans_rather_than_types():
    train, validation, test = split_benchmark("length", POOL, [*TEST, POOL[5]])
    assert train == POOL[:4]
    assert validation == test == [POOL[5]]


def test_a_value_must_be_known_under_its_own_slot_type():
    [row] = with_known_values([example("[Monday](city), [Monday](day)!")], POOL[:2])
    assert row == example("[Oslo](city), [Monday](day)!")


def test_overlapping_spans_keep_their_text():
    nested = Utterance("Monday Island", "fly", (Slot("city", 0, 13), Slot("day", 0, 6)))
    assert with_known_values([nested], POOL) == [nested]


@pytest.mark.parametrize("kind", ["novel_combo", "length"])
def test_data_with_nothing_to_hold_out_is_refused(kind):
    with pytest.raises(CompSLUError, match="nothing is left to test on"):
        split_own_data(kind, POOL[:2])


def test_own_novel_combo_holds_out_a_fifth_in_whole_combinations():
    rows = [example(f"[x]({a}) [y]({b})", "go") for a in "abcde" for b in "fghij" for _ in range(4)]
    train, test, unused = split_own_data("novel_combo", rows)
    assert (len(train), len(test), unused) == (80, 20, [])
    assert split_own_data("novel_combo", rows, seed=1).test != test


_marks = st.builds("[{}]({})".format, st.sampled_from(["p", "qq", "r r"]), st.sampled_from("abcd"))
_rows = st.builds(
    example, st.lists(_marks, max_size=4).map(lambda marks: " ".join(["go", *marks])), st.sampled_from("xy")
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from(["novel_combo", "length"]), st.lists(_rows, min_size=15, max_size=30))
def test_a_test_row_is_new_only_in_its_combination_and_no_row_is_lost(kind, rows):
    try:
        train, test, unused = split = split_own_data(kind, rows)
    except CompSLUError:
        reject()
    assert len(train) + len(test) + len(unused) == len(rows)
    assert split == split_own_data(kind, rows)
    values = {(slot.name, row.value(slot)) for row in train for slot in row.slots}
    for row in test:
        assert row.combination not in {other.combination for other in train}
        assert row.intent in {other.intent for other in train}
        assert {(slot.name, row.value(slot)) for slot in row.slots} <= values
