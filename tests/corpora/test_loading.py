import subprocess
import sys

import pytest

from hf_compslu.core.corpus import Corpus
from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.schema import Schema
from hf_compslu.corpora.loading import load
from hf_compslu.formats import write_jsonl
from tests.labelled import example

FLY, STOP, RAIN = example("to [Oslo](city)", "fly"), example("stop", "stop"), example("rain [today](day)?", "weather")


def test_a_mixed_list_keeps_its_order_and_merges_its_schemas(tmp_path):
    write_jsonl([RAIN], tmp_path / "more.jsonl")
    declared = Corpus([STOP], Schema.from_dict({"slots": {"city": {"values": ["Rome"]}}}))
    corpus = load([FLY, str(tmp_path / "more.jsonl"), FLY.to_dict(), declared, [RAIN]], "train")
    assert corpus.utterances == [FLY, RAIN, FLY, STOP, RAIN]
    assert corpus.schema.slots["city"].to_dict() == {"values": ["Rome"], "seen": ["Oslo"]}


@pytest.mark.parametrize(("split", "rows"), [("train", [FLY]), ("validation", [STOP]), ("test", [RAIN])])
def test_only_the_wanted_split_is_read(tmp_path, split, rows):
    from datasets import Dataset, DatasetDict

    splits = {"train": FLY, "dev": STOP, "test": RAIN}
    for name, row in splits.items():
        write_jsonl([row], tmp_path / f"{name}.jsonl")
    assert load(tmp_path, split).utterances == rows
    datasets = DatasetDict({name: Dataset.from_list([row.to_dict()]) for name, row in splits.items()})
    assert load(datasets, split).utterances == rows


@pytest.mark.parametrize(
    ("data", "split", "message"),
    [
        ("atis_lenght", "train", "did you mean atis_length"),
        ("nowhere.yml", "train", "nowhere.yml: no such file"),
        ({"train": [FLY]}, "test", "expected a test split"),
        ([], "train", "no data"),
        (7, "train", "cannot read 7"),
        ([FLY], "exam", "no split 'exam'"),
    ],
)
def test_mistakes(data, split, message):
    with pytest.raises(CompSLUError, match=message):
        load(data, split)


def test_loading_imports_nothing_heavy():
    code = "import sys, hf_compslu.corpora.loading; print({'torch', 'datasets', 'pooch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
