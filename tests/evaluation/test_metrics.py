import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from seqeval import metrics as seqeval

from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.tags import utterance_from_tags
from hf_compslu.core.utterance import Slot, Utterance
from hf_compslu.evaluation.hf_metric import SLUMetric
from hf_compslu.evaluation.metrics import score
from tests.labelled import example, parse

GOLD = [
    example("to [New York](city) on [Monday](day)", "fly"),
    example("to [Oslo](city)", "fly"),
    example("rain [today](day)", "weather"),
    example("stop", "stop"),
    example("sing a song"),
    example("tell a joke"),
]
PARSES = [
    parse("to [New](city) York on [Monday](day)", "fly", 0.95),
    parse("to [Oslo](city)", "fly", 0.25, rejected=True),
    parse("rain [today](day)", "fly", 0.95),
    parse("stop", "stop", 0.95),
    parse("sing a song", "stop", 0.1, rejected=True),
    parse("tell a [joke](city)", "fly", 0.75),
]


def flat(scores):
    return {name: value for name, value in scores.items() if not isinstance(value, dict)}


def test_scores_worked_out_by_hand():
    scores = score(GOLD, PARSES)
    assert flat(scores) == approx(
        {
            "intent_accuracy": 3 / 4,
            "slot_precision": 3 / 5,
            "slot_recall": 3 / 4,
            "slot_f1": 2 / 3,
            "token_f1": 4 / 5,
            "frame_accuracy": 2 / 4,
            "in_scope_rejected": 1 / 4,
            "out_of_scope_rejected": 1 / 2,
            "intent_ece": (3 * (0.95 - 2 / 3) + 0.75) / 4,
            "slot_ece": (3 * (0.95 - 2 / 3) + 0.75 + 0.75) / 5,
        }
    )
    assert scores["by_slot"]["city"] == approx(
        {"f1": 0.4, "precision": 1 / 3, "recall": 0.5, "gold": 2, "predicted": 3}
    )
    assert {count: (row["examples"], row.get("slot_f1")) for count, row in scores["by_slot_count"].items()} == {
        "0": (3, None),
        "1": (2, 1),
        "2": (1, 0.5),
    }
    assert json.loads(json.dumps(scores)) == scores


def test_a_span_with_a_wrong_edge_is_one_false_positive_and_one_false_negative():
    scores = score([example("rain [today](day)")], [parse("[rain today](day)")])
    assert scores["by_slot"] == {"day": {"f1": 0, "precision": 0, "recall": 0, "gold": 1, "predicted": 1}}
    assert scores["token_f1"] == approx(2 / 3)


def test_a_type_only_in_the_predictions_or_only_in_the_gold_is_listed_and_counts():
    scores = score([example("[a](both) [b](gold_only) c")], [parse("[a](both) b [c](invented)")])
    assert {name: row["f1"] for name, row in scores["by_slot"].items()} == {"both": 1, "gold_only": 0, "invented": 0}
    assert scores["slot_precision"] == scores["slot_recall"] == 0.5


@pytest.mark.parametrize(
    ("gold", "parses", "expected"),
    [
        ([example("hi", "greet")], [parse("hi", "greet")], {"intent_accuracy", "in_scope_rejected", "intent_ece"}),
        ([example("[a](x)", "go"), example("b")], [parse("a"), parse("b")], {"slot"}),
        ([example("[a](x)"), example("b")], [parse("a", "go"), parse("b", "go")], {"slot"}),
    ],
    ids=["no slots", "a model without intents", "data without intents"],
)
def test_scores_without_meaning_are_left_out(gold, parses, expected):
    if expected == {"slot"}:
        expected = {"slot_f1", "slot_precision", "slot_recall", "token_f1"}
    assert set(flat(score(gold, parses))) == expected | {"frame_accuracy"}


def test_a_test_set_of_out_of_scope_examples_alone():
    assert score(GOLD[4:5], PARSES[4:5]) == {"out_of_scope_rejected": 1}


def test_an_example_with_slots_but_no_intent_counts_for_its_slots_alone():
    scores = score([example("hi", "greet"), example("[a](x)")], [parse("hi", "greet"), parse("[a](x)", "greet")])
    assert (scores["intent_accuracy"], scores["frame_accuracy"], "out_of_scope_rejected" in scores) == (1, 1, False)


@pytest.mark.parametrize("parses", [PARSES[1:], PARSES[::-1]])
def test_parses_of_other_texts_are_refused(parses):
    with pytest.raises(CompSLUError, match="parse"):
        score(GOLD, parses)


_tag = st.sampled_from(["O", "B-city", "I-city", "B-to-day", "I-to-day"])


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.lists(st.tuples(_tag, _tag), min_size=1, max_size=6), min_size=1, max_size=5))
def test_span_scores_are_seqevals_even_for_a_span_that_starts_with_i(rows):
    true, predicted = ([["B-city"], *([pair[side] for pair in row] for row in rows)] for side in (0, 1))
    gold, found = ([utterance_from_tags(["6a.m."] * len(row), row) for row in tags] for tags in (true, predicted))
    parses = [parse(row.text) | {"slots": [slot._asdict() | {"score": 1} for slot in row.slots]} for row in found]
    for scores in (score(gold, parses), SLUMetric().compute(predictions=parses, references=gold)):
        assert scores["slot_f1"] == approx(seqeval.f1_score(true, predicted))
        assert scores["slot_precision"] == approx(seqeval.precision_score(true, predicted))
        assert scores["slot_recall"] == approx(seqeval.recall_score(true, predicted))


def test_the_evaluate_metric_needs_no_network_and_takes_rows_one_by_one_or_as_dicts(monkeypatch):
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("it opened a connection"))
    gold = [*GOLD, Utterance("Oslo Hall", "fly", (Slot("venue", 0, 9), Slot("city", 0, 4)))]
    parses = [*PARSES, parse("[Oslo](city) Hall", "fly")]
    metric = SLUMetric()
    metric.add(prediction=parses[0], reference=gold[0])
    metric.add_batch(predictions=parses[1:], references=[row.to_dict() for row in gold[1:]])
    computed, expected = metric.compute(), score(gold, parses)
    assert flat(computed) == approx(flat(expected))
    assert computed["by_slot"] == expected["by_slot"]


def test_examples_without_slots_show_false_ones_in_frame_accuracy_alone():
    gold = [example("hello", "greet"), example("hi", "greet")]
    scores = score(gold, [parse("[hello](name)", "greet"), parse("hi", "greet")])
    assert scores["by_slot_count"] == {"0": {"examples": 2, "intent_accuracy": 1, "frame_accuracy": 0.5}}
