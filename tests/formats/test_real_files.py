"""Public corpora and real projects. The counts come from the files themselves, by simpler means than the readers'."""

import json
import re
from pathlib import Path

import pytest

from hf_compslu import formats


@pytest.fixture
def files(mirror):
    return lambda pattern: sorted(Path(mirror).glob(pattern)) or pytest.skip(f"the mirror has no {pattern}")


def counts(path, tmp_path):
    """Examples and spans, once the corpus has shown that it has no error and survives conversion."""
    corpus = formats.read(path)
    assert not [finding for finding in formats.check(corpus) if finding.severity == "error"]
    formats.write_corpus(corpus, tmp_path / "out.jsonl", overwrite=True)
    again = formats.read(tmp_path / "out.jsonl")
    assert (again.utterances, again.schema) == (corpus.utterances, corpus.schema)
    return len(corpus.utterances), sum(len(utterance.slots) for utterance in corpus.utterances)


def test_rasa_yaml(files, tmp_path):
    for folder in files("RasaHQ/*/*/data") + files("Dustyposa/*/*/data"):
        text = "\n".join(path.read_text(encoding="utf-8") for path in folder.rglob("*.yml"))
        blocks = re.findall(r"- intent:.*\n +examples: \|.*\n((?: *\n| {4,}- .*\n?)+)", text)
        examples = re.findall(r"(?m)^ +- \S.*", "".join(blocks))
        assert counts(folder, tmp_path) == (len(examples), len(re.findall(r"\][({]", "\n".join(examples))))


def test_rasa_json(files, tmp_path):
    for path in files("crownpku/**/*.json") + files("xliuhw/**/*.json"):
        examples = json.loads(path.read_bytes())["rasa_nlu_data"]["common_examples"]
        assert counts(path, tmp_path) == (len(examples), sum(len(example["entities"]) for example in examples))


def test_snips(files, tmp_path):
    for path in files("snipsco/**/*.json"):
        utterances = [u for intent in json.loads(path.read_bytes())["intents"].values() for u in intent["utterances"]]
        assert counts(path, tmp_path) == (len(utterances), path.read_bytes().count(b'"slot_name"'))
    for path in files("liuzl/**/dataset.yaml"):
        assert counts(path, tmp_path) == (12, path.read_bytes().count(b"]("))


def test_seq_folders(files, tmp_path):
    for folder in files("monologg/*/*/data/atis"):
        assert counts(folder, tmp_path) == (4478, (folder / "train/seq.out").read_bytes().count(b"B-"))


def test_conll(files, tmp_path):
    for path in files("mainlp/**/*.conll") + files("zliucr/**/dev.txt") + files("jiachenwestlake/**/tech_test"):
        text = path.read_text(encoding="utf-8")
        sentences, spans = counts(path, tmp_path)
        assert sentences == len(re.split(r"\n\s*\n", text.strip()))
        # A span also opens at an I- or E- tag that continues nothing.
        opened, previous = 0, "O"
        for line in text.split("\n"):
            tag = line.split()[-1] if line.strip() and not line.startswith("# ") else "O"
            opened += tag != "O" and (tag[0] in "BS" or previous[2:] != tag[2:] or previous[0] in "ES")
            previous = tag
        assert spans == opened


def test_chinese_keeps_its_sentences_as_written(files):
    for path in files("mainlp/**/zh.valid.conll"):
        written = re.findall(r"(?m)^# text = (.*)", path.read_text(encoding="utf-8"))
        assert [utterance.text for utterance in formats.read(path).utterances] == [text.strip() for text in written]
