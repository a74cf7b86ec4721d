"""Input past a limit is refused, and damaged input never gives a traceback."""

import gc
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from hf_compslu import formats
from hf_compslu.formats.files import MAX_FILE_BYTES
from tests.formats.helpers import rasa, refusal, texts, write


def test_the_cycle_collector_runs_again_after_a_refusal(tmp_path):
    refusal(tmp_path / "missing")
    assert gc.isenabled()


def test_file_size(tmp_path):
    with (tmp_path / "a.jsonl").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    assert "the limit is 256 MiB" in refusal(tmp_path / "a.jsonl")


@pytest.mark.parametrize(("name", "depth"), [("a.yml", 51), ("a.json", 51), ("a.json", 100_000), ("a.jsonl", 100_000)])
def test_nesting(tmp_path, name, depth):
    path = write(tmp_path / name, '{"rasa_nlu_data": ' + "[" * depth + "]" * depth + "}")
    assert f"{name}:1: the nesting is deeper than the limit of 50" in refusal(path)


def test_aliases_that_multiply(tmp_path):
    text = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 40))
    assert "aliases repeat more than the limit" in refusal(write(tmp_path / "a.yml", text))
    assert "no finished anchor" in refusal(write(tmp_path / "a.yml", "nlu: &a [*a]\n"))


def test_ordinary_aliases_and_merge_keys_work(tmp_path):
    text = "nlu:\n- &first\n  intent: a\n  examples: [hi]\n- <<: *first\n  intent: b\n"
    assert [u.intent for u in formats.read(write(tmp_path / "a.yml", text)).utterances] == ["a", "b"]


def test_yaml_tags_build_no_objects(tmp_path):
    path = write(tmp_path / "a.yml", "nlu:\n- intent: a\n  examples: !!python/object/apply:len [hi]\n")
    assert texts(formats.read(path)) == ["hi"]


def test_text_length(tmp_path):
    assert len(texts(formats.read(write(tmp_path / "a.yml", rasa(f"[{'a' * 10_000}](x)"))))[0]) == 10_000
    for length in (10_001, 200_000):
        message = refusal(write(tmp_path / "a.yml", rasa("a" * length)))
        assert "a.yml:4: " in message and "the limit is 10,000" in message


def test_columns(tmp_path):
    assert "1,001 columns; the limit is 1,000" in refusal(write(tmp_path / "a.csv", "text" + ",x" * 1000))


def test_files_in_a_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("hf_compslu.formats.folders.MAX_FILES", 2)
    for name in "abc":
        write(tmp_path / f"{name}.yml", rasa(name))
    assert "the limit of 2 files" in refusal(tmp_path)


def test_a_workbook_that_unpacks_to_too_much(tmp_path, monkeypatch):
    monkeypatch.setattr("hf_compslu.formats.workbook.MAX_FILE_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 2**21)
    assert "unpacks to more than the limit of 1 MiB" in refusal(tmp_path / "a.xlsx")


def test_a_small_workbook_of_very_many_cells(tmp_path):
    book = Workbook()
    for row in range(1, 1300):
        book.active.cell(row, 16_384, "x")
    book.save(tmp_path / "a.xlsx")
    assert "20,000,000 cells" in refusal(tmp_path / "a.xlsx")


SPAN = {"start": 0, "end": 1}
DOCUMENTS = [
    {"nlu": [{"intent": "a", "examples": [{"text": "[b](c)"}]}, {"lookup": "c", "examples": "- d"}]},
    {"type": "intent", "name": "a", "slots": [{"name": "b", "entity": "c"}], "utterances": ["[b](x) [b]"]},
    {"type": "entity", "name": "c", "values": [["x", "y"]], "use_synonyms": True},
    {"intents": {"a": ["b"]}, "slots": {"b": {"values": [{"x": ["y"]}], "pattern": "x", "type": "number"}}},
    {
        "intents": {"a": {"utterances": [{"data": [{"text": "x", "slot_name": "b", "entity": "c"}]}]}},
        "entities": {"c": {"data": [{"value": "x", "synonyms": ["y"]}]}},
    },
    {
        "rasa_nlu_data": {
            "common_examples": [{"text": "x", "intent": "a", "entities": [SPAN | {"entity": "b", "role": "c"}]}],
            "lookup_tables": [{"name": "b", "elements": ["x"]}],
            "entity_synonyms": [{"value": "x", "synonyms": ["y"]}],
            "regex_features": [{"name": "b", "pattern": "x"}],
        }
    },
    [{"text": "x", "intent": "a", "slots": [SPAN | {"name": "b", "text": "x"}]}, {"tokens": ["x"], "tags": ["B-b"]}],
]
WRONG = [None, "", " ", True, -1, 2.5, "x", "\ud83d", [], [[]], ["x"], [None], {}, {"x": "y"}, [{}]]


def damaged(node):
    """Every copy of a document that has one node replaced or one key removed."""
    yield from WRONG
    if isinstance(node, dict):
        for key in node:
            yield {other: value for other, value in node.items() if other != key}
            yield from (node | {key: value} for value in damaged(node[key]))
    elif isinstance(node, list):
        for index, item in enumerate(node):
            yield from ([*node[:index], value, *node[index + 1 :]] for value in damaged(item))


def assert_read_or_reported(path):
    for corpus in formats.read_splits(path).values():
        for finding in formats.check(corpus):
            assert finding.severity != "error" or finding.locations[0].path == str(path)
        assert all(u.text.strip() and all(u.value(slot) for slot in u.slots) for u in corpus.utterances)
        json.dumps([corpus.schema.to_dict(), [u.to_dict() for u in corpus.utterances]], ensure_ascii=False).encode()


@pytest.mark.parametrize(("name", "index"), [*(("a.yml", i) for i in range(4)), *(("a.json", i) for i in range(3, 7))])
def test_a_value_of_the_wrong_kind_anywhere(tmp_path, name, index):
    for variant in damaged(DOCUMENTS[index]):
        assert_read_or_reported(write(tmp_path / name, json.dumps(variant, indent=1)))


PIECES = ["text", "intent", "nlu:", "- ", "O", "B-a", "1", "#", "# text = ", *'\n\n\t ,;"[](){}:*&|\0城']


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.conll", "a.txt", "a.yml", "a.jsonl"])
@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(start=st.sampled_from(["x", "text,intent\n", "a\tO\n"]), pieces=st.lists(st.sampled_from(PIECES), max_size=20))
def test_noise(tmp_path_factory, name, start, pieces):
    path = write(tmp_path_factory.getbasetemp() / "noise" / name, start + "".join(pieces) + "x")
    assert_read_or_reported(path)
