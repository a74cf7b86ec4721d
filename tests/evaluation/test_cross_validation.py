from collections import Counter
from types import SimpleNamespace

import pytest

from hf_compslu.core.errors import CompSLUError
from hf_compslu.evaluation.cross_validation import assign_folds, cross_validate
from tests.labelled import example, parse

ROWS = [example(f"fly {n}", "fly") for n in range(9)] + [example(f"stop {n}", "stop") for n in range(3)]


def memorizer(corpus, folder):
    """A model that knows its training sentences, whatever their case and punctuation, and nothing else."""
    known = {row.text.lower().strip("!"): row.intent for row in corpus.utterances}
    return SimpleNamespace(
        intents=list(corpus.schema.intents),
        parse_batch=lambda texts, intent: [
            parse(text, known.get(text.lower().strip("!"), "unknown")) for text in texts
        ],
    )


def test_every_intent_is_spread_evenly_by_the_seed():
    folds = assign_folds(ROWS, 3)
    assert (Counter(folds[:9]), sorted(folds[9:])) == ({0: 3, 1: 3, 2: 3}, [0, 1, 2])
    assert assign_folds(ROWS, 3) == folds != assign_folds(ROWS, 3, seed=1)


def test_memorizing_earns_nothing_even_where_sentences_repeat():
    rows = ROWS + [example(f"{row.text.upper()}!", row.intent) for row in ROWS]
    evaluation = cross_validate(rows, 3, memorizer)
    assert [outcome.gold for outcome in evaluation.outcomes] == rows
    summary = evaluation.summary()
    assert summary["intent_accuracy"] == 0
    assert {fold: row["examples"] for fold, row in summary["by_fold"].items()} == {"1": 8, "2": 8, "3": 8}


def test_a_fold_keeps_declared_lists_but_learns_nothing_from_held_out_annotations(tmp_path):
    (tmp_path / "nlu.yml").write_text("""
nlu:
- intent: fly
  examples: |
    - to [NYC](city:New York)
    - to [Oslo](city) on [Monday](day)
- lookup: city
  examples: |
    - Lisbon
""")
    known = {}

    def train(corpus, folder):
        city = corpus.schema.slots["city"]
        known[corpus.utterances[0].text] = {*city.seen, *city.listed}
        return memorizer(corpus, folder)

    summary = cross_validate(tmp_path / "nlu.yml", 2, train).summary()
    assert known == {"to NYC": {"NYC", "New York", "Lisbon"}, "to Oslo on Monday": {"Oslo", "Lisbon"}}
    assert list(summary["by_combination"]) == ["novel"]


@pytest.mark.parametrize("folds", [1, 13])
def test_impossible_numbers_of_folds(folds):
    with pytest.raises(CompSLUError, match=f"cannot make {folds} folds of 12"):
        assign_folds(ROWS, folds)
