import numpy as np
import pytest

import hf_compslu
from hf_compslu import CompSLUError, Parser
from hf_compslu.training.export.writing import export

NEW = {"intents": {"order": ["dish", "day"], "stop": ["reason"]}, "slots": {"dish": {"values": ["fried rice"]}}}
TEXTS = ["order fried rice for tomorrow evening please", "stop", "set a timer for ten minutes", "call Ann at six"]


@pytest.fixture(scope="module")
def checkpoint(sample, tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("coach")
    hf_compslu.train(sample / "train.yml", folder, recipe="coach_encoder", encoder=tiny_encoder, max_steps=30)
    return folder


def tags(parser, texts, intents=None):
    return parser.scorer.score([parser.scorer.encoder.encode(text) for text in texts], intents).tags


def test_the_export_keeps_its_schema_and_takes_any_other(checkpoint, sample, tmp_path):
    export(checkpoint, tmp_path / "out", schema=NEW, precision="float32")
    ours, theirs = Parser.load(tmp_path / "out"), Parser.load(checkpoint, schema=NEW)
    assert list(ours.schema.slots) == ["dish", "day", "reason"]
    for intents in (None, ["stop"]):
        assert tags(ours, TEXTS, intents) == pytest.approx(tags(theirs, TEXTS, intents), abs=1e-3)
    trained = Parser.load(checkpoint).schema
    found = tags(ours.with_schema(trained), TEXTS)
    assert found == pytest.approx(tags(theirs.with_schema(trained), TEXTS), abs=1e-3)
    assert (found > 0).any()


def test_int8_does_not_depend_on_the_batch(checkpoint, tmp_path):
    parser = export(checkpoint, tmp_path / "out", schema=NEW, precision="int8")
    texts = [*TEXTS, "call Ann at ten"]
    assert tags(parser, texts) == pytest.approx(np.concatenate([tags(parser, [text]) for text in texts]), abs=1e-4)


def test_the_papers_systems_have_no_export(sample, tiny_encoder, tmp_path):
    hf_compslu.train(sample / "train.yml", tmp_path / "ct", recipe="ct", encoder=tiny_encoder, max_steps=1)
    with pytest.raises(CompSLUError, match="no export"):
        export(tmp_path / "ct", tmp_path / "out")
