from itertools import pairwise
from random import Random

import pytest

from hf_compslu import Schema, Slot, Utterance, load
from hf_compslu.augment.grafting import Grafter, borrowing_shares
from hf_compslu.augment.pairing import Pairer, pair
from hf_compslu.augment.pieces import Piece, cut, join
from hf_compslu.augment.recombining import Recombiner
from hf_compslu.augment.roles import Recaster, Roles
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


def travel(template):
    """Examples in which only a destination has a state, with slots named as `template` says."""

    def row(*words):
        named = [
            Piece(word[0], template.format(kind=word[1], role=word[2])) if word[1:] else Piece(*word) for word in words
        ]
        return join(named, "fly")

    return [
        row(["fly"], ["from"], ["Austin", "city", "from"], ["to"], ["Reno", "city", "to"]),
        row(["fly"], ["to"], ["Austin", "city", "to"], ["Texas", "state", "to"]),
        row(["anything"], ["from"], ["Texas", "state", "from"]),
    ]


@pytest.mark.parametrize("template", ["{kind}.{role}", "{role}.{kind}"])
def test_a_run_of_values_is_shown_in_other_roles(template):
    examples = travel(template)
    recaster = Recaster(map(cut, examples), Roles(Schema.infer(examples)))
    made = [values(join(recaster.recast(cut(examples[0]), Random(seed)), "fly"))[:2] for seed in range(100)]
    city, state = (template.format(kind=kind, role="from") for kind in ("city", "state"))
    assert [(city, "Austin"), (state, "Texas")] in made


def test_a_slot_with_a_role_stays_after_the_word_that_shows_it():
    examples = travel("{kind}.{role}")
    grafter = Grafter([("fly", cut(example)) for example in examples], Roles(Schema.infer(examples)))
    for seed, example in enumerate(examples * 100):
        pieces = grafter.graft(cut(example), "fly", Random(seed))
        for before, piece in pairwise(pieces):
            if piece.slot is not None:
                assert (before.slot or before.text).endswith(piece.slot.partition(".")[2]), pieces


def test_a_rare_intent_borrows_as_freely_as_a_common_one_with_which_it_shares_a_slot():
    rows = [("fly", ["city"])] * 300 + [("meal", ["city", "dish"])] * 5 + [("play", ["song"])] * 50 + [("hi", [])] * 100
    assert borrowing_shares(rows) == pytest.approx({"fly": 0.9, "meal": 0.9, "play": 0.2, "hi": 0.5})
