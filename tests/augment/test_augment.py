from random import Random

import pytest

from hf_compslu import Schema, Slot, Utterance, load
from hf_compslu.augment.pairing import Pairer, pair
from hf_compslu.augment.pieces import cut, join
from hf_compslu.augment.recombining import Recombiner
from hf_compslu.augment.values import ValuePool
from hf_compslu.core.tags import slots_to_tags, tags_to_slots
from hf_compslu.core.units import split_units

AWKWARD = [
    Utterance("2kg of rice", "buy", (Slot("count", 0, 1), Slot("unit", 1, 3))),
    Utterance("two pounds!", "buy", (Slot("count", 0, 3), Slot("unit", 4, 10))),
    Utterance("明天去成都的票。", "fly", (Slot("day", 0, 2), Slot("city", 3, 5))),
    Utterance("Straße 5", "fly", (Slot("street", 0, 8),)),
    Utterance("?", "ask"),
    Utterance("what a day"),
]


@pytest.fixture(scope="module")
def corpus(sample):
    return load([sample / "train.yml", *AWKWARD])


def values(utterance):
    return [(slot.name, utterance.value(slot)) for slot in utterance.slots]


def test_cutting_and_joining_changes_nothing(corpus):
    assert [join(cut(utterance), utterance.intent) for utterance in corpus.utterances] == corpus.utterances


def test_a_pair_has_a_full_stop_between_its_parts():
    paired = pair(AWKWARD[0], AWKWARD[3])
    assert paired.text == "2kg of rice . Straße 5"
    assert values(paired) == [("count", "2"), ("unit", "kg"), ("street", "Straße 5")]


def test_partners_share_the_intent_and_no_slot_type(corpus):
    pairer, rng = Pairer(corpus.utterances), Random(0)
    by_text = {utterance.text: utterance for utterance in corpus.utterances}
    pairs = [(first, pairer(first, rng)) for first in corpus.utterances * 4]
    partners = [(first, by_text[both.text[len(first.text) + 3 :]]) for first, both in pairs if both != first]
    assert 0.35 < len(partners) / len(pairs) < 0.55
    for first, second in partners:
        assert first.intent == second.intent
        assert not first.combination & second.combination


def test_recombined_slots_are_whole_units_and_make_new_combinations(corpus):
    recombine = Recombiner(corpus.utterances, corpus.schema, ["zebra", "quilt"])
    made = [recombine(utterance, Random(seed)) for seed, utterance in enumerate(corpus.utterances * 15)]
    for utterance in made:
        units = split_units(utterance.text)
        assert tags_to_slots(slots_to_tags(utterance.slots, units), units) == utterance.slots
    assert len({row.combination for row in made}) > 1.5 * len({row.combination for row in corpus.utterances})
    assert made == [recombine(utterance, Random(seed)) for seed, utterance in enumerate(corpus.utterances * 15)]


def test_values_come_from_the_slot_its_kin_and_its_list():
    def rows(name, texts):
        return [Utterance(text, "fly", (Slot(name, 0, len(text)),)) for text in texts * 2]

    examples = rows("city.to", ["Oslo", "Rome"]) + rows("city.from", ["Oslo", "Lima"]) + rows("hotel.to", ["Ritz"])
    schema = Schema.infer(examples).merged(Schema.from_dict({"slots": {"city.to": {"values": ["Bern"]}}}))
    pool, rng = ValuePool(examples, schema, ["zebra"]), Random(0)
    assert {pool.vary("city.to", "Rome", rng) for _ in range(200)} == {"Oslo", "Rome", "Lima", "Bern"}


@pytest.mark.parametrize("closed", [False, True])
def test_values_are_made_up_only_where_new_ones_are_expected(closed):
    examples = [Utterance(text, "play", (Slot("song", 0, 1),)) for text in "abcdef"]
    schema = Schema.infer(examples).merged(Schema.from_dict({"slots": {"song": {"closed": closed}}}))
    pool, rng = ValuePool(examples, schema, ["zebra"]), Random(0)
    assert any("zebra" in pool.vary("song", "a", rng) for _ in range(200)) != closed
