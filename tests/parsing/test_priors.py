from math import log

import numpy as np
import pytest

from hf_compslu import Schema, Slot, Utterance
from hf_compslu.parsing.priors import SlotPriors
from hf_compslu.training.slot_costs import estimate_costs

EXAMPLES = [
    *[Utterance("Oslo", "fly", (Slot("city", 0, 4),))] * 100,
    *[Utterance("ham", "order", (Slot("topping", 0, 3),))] * 11,
    Utterance("ham egg", "order", (Slot("topping", 0, 3), Slot("topping", 4, 7))),
]
SCHEMA = Schema.infer(EXAMPLES)
COSTS = estimate_costs(EXAMPLES, SCHEMA)


def test_costs_follow_the_evidence():
    assert COSTS["repeat"] == pytest.approx([4, log(12 / 6)], abs=0.01)
    assert COSTS["foreign"] == pytest.approx([1, 2 / 1.0144], abs=0.01)


def slots_of(city, topping, intent, schema=SCHEMA):
    logits = np.array([[0, city, -9, topping, -9]], np.float32)
    [spans] = SlotPriors(COSTS, schema).decode(logits, [1], np.array([[intent == name for name in schema.intents]]))
    return [list(schema.slots)[span.slot] for span in spans]


def test_the_intent_settles_a_doubt_but_does_not_overrule_the_tagger():
    assert slots_of(5, 4.5, "fly") == ["city"]
    assert slots_of(5, 4.5, "order") == ["topping"]
    assert slots_of(7, 0, "order") == ["city"]


def test_a_schema_can_give_an_intent_another_slot():
    wider = SCHEMA.merged(Schema.from_dict({"intents": {"order": ["city"]}}))
    assert slots_of(5, 4.5, "order", wider) == ["city"]
