import pytest

from hf_compslu.core.errors import CompSLUError
from hf_compslu.corpora.configs import CONFIGS, domain_schema, get_config, seen_and_unseen
from hf_compslu.corpora.loading import load


def test_a_misspelled_name_suggests_the_right_one():
    with pytest.raises(CompSLUError, match="try snips_length"):
        get_config("snip_length")


def test_only_snips_may_be_redistributed():
    assert all(config.restricted != name.startswith("snips") for name, config in CONFIGS.items())


@pytest.mark.parametrize(
    ("name", "sizes"),
    {
        "atis_novel_combo": [1817, 500, 758],
        "atis_length": [1657, 500, 228],
        "snips_novel_combo": [3656, 500, 479],
        "snips_length": [6970, 500, 189],
        "atis_standard": [4478, 500, 893],
        "snips_standard": [13084, 700, 700],
        "snips_get_weather_20shot": [12404, 480, 1600],
        "ner_0shot": [14041, 3250, 2000],
        "ner_50shot": [14091, 3250, 1950],
    }.items(),
)
def test_sizes(mirror, name, sizes):
    assert [len(split) for split in CONFIGS[name].splits()] == sizes


@pytest.mark.parametrize(
    ("domain", "sizes"),
    {
        "add_to_playlist": [480, 1062],
        "book_restaurant": [40, 1533],
        "get_weather": [623, 977],
        "play_music": [386, 1214],
        "rate_book": [0, 1556],
        "search_creative_work": [1554, 0],
        "search_screening_event": [168, 1391],
    }.items(),
)
def test_seen_and_unseen_rows_do_not_depend_on_the_shots(mirror, domain, sizes):
    for shots in (0, 50):
        assert [len(rows) for rows in seen_and_unseen(f"snips_{domain}_{shots}shot")] == sizes


def test_a_zero_shot_config_gives_the_targets_slot_names_and_none_of_its_text(mirror):
    corpus = load("snips_rate_book_0shot", "train")
    assert "RateBook" not in {row.intent for row in corpus.utterances}
    assert "rating_value" in corpus.schema.intents["RateBook"]
    assert corpus.schema.slots["rating_value"].to_dict() == {}


def test_two_values_come_from_the_targets_rows_before_the_test_rows(mirror):
    name = "snips_get_weather_0shot"
    schema, rows = domain_schema(name, values=2), CONFIGS[name].splits().validation
    for slot_name in schema.intents["GetWeather"]:
        values = [row.value(slot) for row in rows for slot in row.slots if slot.name == slot_name]
        assert list(schema.slots[slot_name].values) == list(dict.fromkeys(values))[:2]


def test_both_ner_corpora_spell_their_types_alike(mirror):
    for split in CONFIGS["ner_0shot"].splits():
        assert {slot.name for row in split for slot in row.slots} == {"person", "location", "organisation", "misc"}
