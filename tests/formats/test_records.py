import json

import pytest

from hf_compslu import formats
from hf_compslu.core.errors import CompSLUError
from tests.formats.helpers import lines, refusal, rows, texts, warnings, write

OSLO = [("to Oslo!", "go", [("city", "Oslo")])]
SLOT = {"name": "city", "start": 3, "end": 7}


def jsonl(tmp_path, *records):
    return write(tmp_path / "a.jsonl", "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))


@pytest.mark.parametrize(
    "record",
    [
        {"text": "to Oslo!", "intent": "go", "slots": [SLOT]},
        {"text": "to Oslo!", "intent": "go", "slots": [SLOT | {"start": 3.0, "end": "7", "text": "Oslo"}]},
        {"text": "to Oslo!", "intent": "go", "slots": [SLOT], "tokens": ["to", "Oslo!"]},
        {"text": "to Oslo!", "intent": "go", "slots": {"name": ["city"], "start": [3], "end": [7]}},
        {"text": "to Oslo!", "intent": "go", "entities": [{"entity": "city", "start": 3, "end": 7}]},
        {"text": "to [Oslo](city)!", "label": "go"},
        {"text": "to Oslo!", "intent": "go", "tokens": ["to", "oslo", "!"], "ner_tags": ["O", "B-city", "O"]},
        {"utt": "to Oslo!", "annot_utt": "to [city : Oslo] !", "intent": "go", "id": "1", "locale": "en-US"},
        {
            "sentence": "to Oslo!",
            "sentence_annotation": "to [city : Oslo]!",
            "intent": "go",
            "tokens": [{"surface": "to"}],
            "entities": [{"span": [1], "type": "city"}],
        },
    ],
)
def test_forms_of_a_record(tmp_path, record):
    corpus = formats.read(jsonl(tmp_path, record))
    assert rows(corpus) == OSLO and warnings(corpus) == []
    assert rows(formats.read(write(tmp_path / "list.json", json.dumps([record], indent=1)))) == OSLO
    assert rows(formats.read_dataset([record])) == OSLO


def test_native_text_is_kept_as_given(tmp_path):
    text = " 😀 [a](b)\u2028\tcafe\u0301 "
    corpus = formats.read(jsonl(tmp_path, {"text": text, "intent": None, "slots": [SLOT | {"start": 11, "end": 16}]}))
    assert rows(corpus) == [(text, None, [("city", "cafe\u0301")])]


def test_massive_spaces_around_brackets_are_not_in_the_sentence(tmp_path):
    path = jsonl(tmp_path, {"utt": "五点叫我", "annot_utt": "[time : 五点] 叫我", "intent": "alarm_set"})
    assert rows(formats.read(path)) == [("五点叫我", "alarm_set", [("time", "五点")])]


def test_massive_partitions_are_kept_apart(tmp_path):
    path = jsonl(tmp_path, *({"annot_utt": name, "partition": name} for name in ("test", "train", "dev")))
    assert [texts(formats.read(path, split=split)) for split in (None, "validation", "test")] == [
        ["train"],
        ["dev"],
        ["test"],
    ]


def test_an_unreadable_line_stops_every_split(tmp_path):
    path = write(tmp_path / "a.jsonl", '{"text": "a", "split": "train"}\n{"text": "b", "split": "test"}\n{"text"\n')
    assert "a.jsonl:3: invalid JSON" in refusal(path, split="test")


def test_unknown_fields_and_empty_texts_are_listed(tmp_path):
    corpus = formats.read(jsonl(tmp_path, {"text": "a", "spans": []}, {"text": "b", "spans": []}, {"text": " "}))
    assert [(finding.kind, lines(finding)) for finding in warnings(corpus)] == [("unused", [1]), ("empty", [3])]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "a",}', "invalid JSON in column"),
        ('["a"]', "an example must be a mapping"),
        ('{"txt": "a"}', "an example needs `text`"),
        ('{"text": null}', "the text is missing"),
        ('{"text": "a", "intent": NaN}', "the intent is missing"),
        ('{"text": "a", "intent": ["x", "y"]}', "the intent must be text"),
        ('{"text": "cut \\ud83d"}', "half of a character"),
        ('{"text": "a", "slots": [{"name": "x", "start": 0.5, "end": 1}]}', "whole numbers"),
        ('{"text": "ab", "slots": [{"name": "x", "start": -1, "end": 2}]}', "spans -1 to 2"),
        ('{"text": "😀 a b", "slots": [{"name": "x", "start": 3, "end": 4, "text": "a"}]}', "code points"),
        ('{"tokens": ["a"], "tags": [0]}', "ClassLabel"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    path = write(tmp_path / "a.jsonl", f'{{"text": "fine"}}\n\n{line}\n')
    assert refusal(path).startswith(f"{path}:3: ") and cause in refusal(path)


def test_a_dataset_with_class_labels():
    from datasets import ClassLabel, Dataset, Features, List, Value

    features = Features(
        tokens=List(Value("string")), tags=List(ClassLabel(names=["O", "B-city"])), intent=ClassLabel(names=["x", "go"])
    )
    dataset = Dataset.from_dict(
        {"tokens": [["to", "Oslo"], ["hm"]], "tags": [[0, 1], [0]], "intent": [1, -1]}, features
    )
    expected = [("to Oslo", "go", [("city", "Oslo")]), ("hm", None, [])]
    assert rows(formats.read_dataset(dataset)) == expected
    assert rows(formats.read_dataset(dataset.with_format("numpy"))) == expected


def test_a_datasets_bad_row_is_named():
    with pytest.raises(CompSLUError, match="dataset:2: there are 2 tags for 1 words"):
        formats.read_dataset([{"tokens": ["a"], "tags": ["O"]}, {"tokens": ["a"], "tags": ["O", "O"]}])
