import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import datasets
import pytest
from huggingface_hub import DatasetCard

from hf_compslu.core.errors import CompSLUError
from hf_compslu.corpora import registration
from hf_compslu.corpora.configs import CONFIGS
from hf_compslu.corpora.loading import load
from hf_compslu.corpora.publishing import publish
from hf_compslu.corpora.splits import Splits
from tests.labelled import example

TOY = Splits(
    [example("to [New York](city)", "fly"), example("stop", "stop"), example("to [Rome](city) now", "fly")],
    [example("halt", "stop")],
    [example("[Oslo](city) [Monday](day)", "fly")],
)
FIRST_ROW = {"id": "train-0", "text": "to New York", "tokens": ["to", "New", "York"], "tags": [0, 1, 2], "intent": 0}


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    registration.register()
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def use_rows(monkeypatch):
    def use(splits, name="snips_length"):
        monkeypatch.setitem(CONFIGS, name, replace(CONFIGS[name], splits=lambda: splits))

    use(TOY)
    return use


def test_loads_with_class_labels_whatever_the_working_folder_holds(use_rows, tmp_path):
    (tmp_path / "compslu").mkdir()
    for decoy in ("train.csv", "compslu/train.csv"):
        (tmp_path / decoy).write_text("text\ndecoy\n")
    splits = datasets.load_dataset("compslu", "snips_length")
    assert splits.num_rows == {"train": 3, "validation": 1, "test": 1}
    assert splits["train"][0] == FIRST_ROW
    assert splits["train"].features["tags"].feature.names == ["O", "B-city", "I-city", "B-day", "I-day"]
    assert splits["train"].features["intent"].names == ["fly", "stop"]
    assert load(splits, "test").utterances == TOY.test


def test_slices_and_streaming(use_rows):
    stream = datasets.load_dataset("compslu", "snips_length", split="train", streaming=True)
    assert next(iter(stream)) == FIRST_ROW
    assert load(stream, "train").utterances == TOY.train
    sliced = datasets.load_dataset("compslu", "snips_length", split="train[1:]+test")
    assert list(sliced["id"]) == ["train-1", "train-2", "test-0"]


def test_inspection(use_rows):
    assert datasets.get_dataset_config_names("compslu") == list(CONFIGS)
    assert datasets.get_dataset_split_names("compslu", "snips_length") == ["train", "validation", "test"]


def test_a_corpus_without_intents_has_null_ones(use_rows):
    use_rows(Splits(*[[example("[Ada](person) spoke")]] * 3), "ner_0shot")
    assert datasets.load_dataset("compslu", "ner_0shot", split="test")[0]["intent"] is None


def test_other_datasets_load_as_before_and_registering_again_changes_nothing(tmp_path):
    factory = datasets.load.dataset_module_factory
    registration.register()
    assert datasets.load.dataset_module_factory is factory
    (tmp_path / "rows.csv").write_text("word\nplain\n")
    assert datasets.load_dataset("csv", data_files="rows.csv", split="train")[0] == {"word": "plain"}


@pytest.mark.parametrize("changed", ["corpora/sources.py", "corpora/splits.py", "formats/seq.py"])
def test_the_cache_is_used_until_a_pinned_hash_or_the_code_changes(use_rows, tmp_path, monkeypatch, changed):
    def train_size():
        return len(datasets.load_dataset("compslu", "snips_length", split="train"))

    package = shutil.copytree(registration._PACKAGE, tmp_path / "package")
    monkeypatch.setattr(registration, "_PACKAGE", package)
    assert train_size() == 3
    use_rows(TOY._replace(train=TOY.train[:2]))
    assert train_size() == 3
    (package / changed).write_text("edited")
    assert train_size() == 2


def test_a_failed_download_is_not_buried(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPSLU_MIRROR", str(tmp_path))
    config = CONFIGS["atis_length"]
    monkeypatch.setitem(CONFIGS, config.name, replace(config, splits=lambda: config.sources[0].fetch("train")))
    with pytest.raises(CompSLUError, match=r"(?s)JointBERT/.*/atis/train/seq\.in.*COMPSLU_MIRROR"):
        datasets.load_dataset("compslu", "atis_length")


@pytest.mark.parametrize("name", ["atis_length", "snips_length", "ner_50shot"])
def test_real_rows_survive_the_trip_through_tokens_and_tags(mirror, name):
    splits = datasets.load_dataset("compslu", name)
    assert load(splits, "test").utterances == CONFIGS[name].splits().test


def test_a_published_folder_loads_without_the_plugin(use_rows, tmp_path):
    use_rows(Splits(*[[example("other", "different")]] * 3), "snips_standard")
    publish(["snips_length", "snips_standard"], tmp_path / "hub")
    code = """
import datasets, json, sys
rows = datasets.load_dataset("hub", "snips_length", split="train")
names = datasets.get_dataset_config_names("hub")
print(json.dumps([rows[0], rows.features["intent"].names, names, "hf_compslu" in sys.modules]))
"""
    environment = os.environ | {"HF_HOME": str(tmp_path / "home"), "HF_HUB_OFFLINE": "1"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment)
    assert json.loads(output) == [FIRST_ROW, ["fly", "stop"], ["snips_length", "snips_standard"], False]
    card = DatasetCard.load(tmp_path / "hub/README.md")
    assert card.data.license == "cc0-1.0"
    assert "Coucke" in card.text
    assert "| 3 | 1 | 1 |" in card.text


def test_restricted_corpora_are_published_only_on_request(use_rows, tmp_path):
    use_rows(TOY, "atis_length")
    with pytest.raises(CompSLUError, match=r"(?s)ATIS.*--include-restricted"):
        publish(["snips_length", "atis_length"], tmp_path / "hub")
    assert not (tmp_path / "hub").exists()
    publish(["snips_length", "atis_length"], tmp_path / "hub", include_restricted=True)
    card = DatasetCard.load(tmp_path / "hub/README.md")
    assert card.data.license == "other"
    assert "Not for redistribution" in card.text


def test_overwrite_replaces_only_a_published_folder(use_rows, tmp_path):
    for _ in range(2):
        publish(["snips_length"], tmp_path / "hub", overwrite=True)
    with pytest.raises(CompSLUError, match="already exists"):
        publish(["snips_length"], tmp_path / "hub")
    (tmp_path / "project").mkdir()
    (tmp_path / "project/README.md").write_text("mine")
    with pytest.raises(CompSLUError, match="other files"):
        publish(["snips_length"], tmp_path / "project", overwrite=True)
