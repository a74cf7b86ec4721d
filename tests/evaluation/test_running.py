from types import SimpleNamespace

import pytest

from hf_compslu.core.schema import Schema
from hf_compslu.corpora.loading import load
from hf_compslu.evaluation.attention import attention_map
from hf_compslu.evaluation.running import evaluate
from hf_compslu.formats import write_jsonl
from hf_compslu.parsing.parser import Parser
from tests.labelled import example, parse


def test_a_model_without_an_intent_head_is_told_the_domain_and_earns_nothing_for_it():
    slot_of = {"fly": "city", "weather": "day"}
    gold = [example("[Oslo](city)", "fly"), example("[today](day)", "weather"), example("[Rome](city)", "fly")]
    parser = SimpleNamespace(
        intents=[],
        schema=Schema.infer(gold),
        combinations={frozenset({"city"})},
        parse_batch=lambda texts, intent: [parse(f"[{text}]({slot_of[intent]})", intent) for text in texts],
    )
    summary = evaluate(parser, gold).summary()
    assert summary["slot_f1"] == 1
    assert "intent_accuracy" not in summary
    assert "told each example's intent" in summary["notes"][0]
    assert {group: row["examples"] for group, row in summary["by_combination"].items()} == {"novel": 1, "seen": 2}


def test_a_cross_domain_config_is_also_scored_on_seen_and_unseen_rows(mirror, tmp_path):
    name = "snips_get_weather_0shot"
    write_jsonl(load(name, "test").utterances, tmp_path / "perfect.jsonl")
    groups = evaluate(tmp_path / "perfect.jsonl", name).summary()["by_slot_novelty"]
    assert {group: (row["examples"], row["slot_f1"]) for group, row in groups.items()} == {
        "seen": (623, 1),
        "unseen": (977, 1),
    }


def test_labels_that_the_model_lacks_are_named_and_count(trained_model):
    summary = evaluate(trained_model, [example("feed the [llama](animal)", "farm")]).summary()
    assert (summary["intent_accuracy"], summary["by_slot"]["animal"]["recall"]) == (0, 0)
    assert [note.rpartition(": ")[2] for note in summary["notes"]] == ["farm.", "animal."]


def test_the_attention_map_of_a_real_model(trained_model):
    gold = example("meet me in [New York](city), at 6pm")
    drawn = attention_map(Parser.load(trained_model), gold.text, gold.slots)
    assert drawn.units == ["meet", "me", "in", "New", "York", ",", "at", "6", "pm"]
    assert drawn.slots == [("city", range(3, 5))]
    assert drawn.weights.sum(axis=1) == pytest.approx([1] * 9, abs=1e-4)
