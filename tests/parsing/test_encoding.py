import pytest
from transformers import AutoTokenizer

from hf_compslu import CompSLUError, Schema
from hf_compslu.core.units import split_units
from hf_compslu.parsing.encoding import TextEncoder
from hf_compslu.parsing.lexicon import Lexicon, match_features


@pytest.fixture(params=["bert", "roberta", "xlm-roberta"])
def tokenizer(request, make_encoder):
    return AutoTokenizer.from_pretrained(make_encoder(request.param))


def test_plain_words_get_the_ids_of_the_tokenizer(tokenizer):
    text = "remind me to water the plants"
    assert TextEncoder(tokenizer.backend_tokenizer, 64).encode(text).ids == tokenizer(text)["input_ids"]


@pytest.mark.parametrize("text", ["this is Maria.", "明天去成都", "2kg", "a \u0301 \ud83d b", "<s> <pad>"])
def test_every_unit_has_a_subword_of_its_own(tokenizer, text):
    encoded = TextEncoder(tokenizer.backend_tokenizer, 64).encode(text)
    assert len(set(encoded.firsts)) == len(split_units(text))
    assert min(encoded.firsts) > 0
    assert max(encoded.firsts) < len(encoded.ids) - 1
    assert not {tokenizer.cls_token_id, tokenizer.pad_token_id} & set(encoded.ids[1:])


def test_a_tokenizer_that_pads_and_truncates_is_left_as_it_is(tokenizer):
    backend = tokenizer.backend_tokenizer
    expected = TextEncoder(backend, 64).encode("supercalifragilistic").ids
    backend.enable_padding(length=9)
    backend.enable_truncation(3)
    assert TextEncoder(backend, 64).encode("supercalifragilistic").ids == expected
    assert backend.padding["length"] == 9


def test_a_long_text_is_refused_with_the_limit(tokenizer):
    with pytest.raises(CompSLUError, match="limit is 64"):
        TextEncoder(tokenizer.backend_tokenizer, 64).encode("to " * 70)


def find(slots, text):
    return [tuple(match) for match in Lexicon(Schema.from_dict({"slots": slots})).find(text, split_units(text))]


def test_values_match_whole_units_whatever_their_case_and_spacing():
    slots = {"city": {"values": ["York", {"NYC": ["New York"]}, "St. Ives"]}, "topic": {"seen": ["art", "york"]}}
    assert find(slots, "part of NEW  york or st.ives") == [(0, 2, 4), (0, 5, 8), (1, 3, 4)]


def test_a_pattern_matches_whole_units():
    assert find({"code": {"pattern": "[A-Z]{2}[0-9]{2}"}}, "AB12 xAB12 AB123") == [(0, 0, 2)]


def test_matches_mark_first_subwords(tokenizer):
    encoded = TextEncoder(tokenizer.backend_tokenizer, 64).encode("to Zanzibar Town")
    [features] = match_features([encoded], [[(1, 1, 3)]], 2)
    assert features[encoded.firsts, 1].tolist() == [[0, 0, 0], [1, 0, 0], [0, 1, 1]]
    assert features.sum() == 3
