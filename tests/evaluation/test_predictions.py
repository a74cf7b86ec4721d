import json

import pytest

from hf_compslu.core.errors import CompSLUError
from hf_compslu.evaluation.running import evaluate
from tests.labelled import example, parse

GOLD = [example("to [Rome](city.to)", "fly"), example("when do you open", "faq/hours"), example("hello", "greet")]
ROME = {"entity": "city", "role": "to", "start": 3, "end": 7, "value": "FCO"}
RASA = [
    {
        "text": "hello",
        "intent": {"name": "nlu_fallback", "confidence": 0.7},
        "intent_ranking": [{"name": "nlu_fallback", "confidence": 0.7}, {"name": "greet", "confidence": 0.4}],
        "entities": [],
    },
    {
        "text": "to Rome",
        "intent": {"name": "fly", "confidence": 1},
        "entities": [ROME | {"confidence_entity": 0.75}, ROME | {"extractor": "RegexEntityExtractor"}],
        "response_selector": {"default": {"response": {"intent_response_key": "faq/hours"}}},
    },
    {
        "text": "when do you open",
        "intent": {"name": "faq", "confidence": 1},
        "entities": [],
        "response_selector": {
            "all_retrieval_intents": ["faq"],
            "faq": {"response": {"intent_response_key": "faq/hours"}},
        },
    },
]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def summary_of(tmp_path):
    def summarize(content, gold=GOLD):
        (tmp_path / "answers.jsonl").write_text(content)
        return evaluate(tmp_path / "answers.jsonl", gold).summary()

    return summarize


@pytest.mark.parametrize("content", [lines(RASA), json.dumps(RASA, indent=1)], ids=["lines", "list"])
def test_rasa_answers_in_any_order_with_roles_responses_fallbacks_and_repeated_entities(summary_of, content):
    summary = summary_of(content)
    assert (summary["intent_accuracy"], summary["slot_f1"], summary["in_scope_rejected"]) == (1, 1, 1 / 3)
    assert (summary["intent_ece"], summary["slot_ece"]) == pytest.approx((0.2, 0.25))


def test_our_parses_keep_their_ranking_when_rejected(summary_of):
    summary = summary_of(lines([parse("hello", "greet", 0.2, rejected=True)]), GOLD[2:])
    assert (summary["intent_accuracy"], summary["in_scope_rejected"]) == (1, 1)


def test_answers_without_scores_have_no_calibration(summary_of):
    summary = summary_of(lines(row.to_dict() for row in GOLD))
    assert summary["frame_accuracy"] == 1
    assert not summary.keys() & {"intent_ece", "slot_ece"}


def test_a_repeated_text_takes_its_answers_in_turn(summary_of):
    gold = [example("hello", intent) for intent in ("greet", "call", "call")]
    assert summary_of(lines([parse("hello", "greet"), parse("hello", "call")]), gold)["intent_accuracy"] == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lines(RASA[:1]), "no prediction for 'to Rome', nor for 1 more"),
        (lines(RASA) + "{oops", "answers.jsonl:4: invalid JSON"),
        ('\n{"intent": "greet"}', "answers.jsonl:2: the prediction's `text` is missing"),
        ('{"text": "hello", "label": "greet"}', "needs an `intent`"),
        (lines([{"text": "to", "entities": [ROME]}]), "spans 3 to 7, but the text has 2"),
        ('{"text": "hello", "intent": "greet", "score": "high"}', "`score` must be a number"),
        ('["hello"]', "a prediction must be a mapping"),
    ],
)
def test_mistakes(summary_of, content, message):
    with pytest.raises(CompSLUError, match=message):
        summary_of(content)
