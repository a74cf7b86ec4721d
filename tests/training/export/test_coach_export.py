from unittest import mock

import numpy as np
import onnx
import pytest

import hf_compslu
from hf_compslu import CompSLUError, Parser
from hf_compslu.training.export import tracing
from hf_compslu.training.export.writing import export

NEW = {"intents": {"order": ["dish", "day"], "stop": ["reason"]}, "slots": {"dish": {"values": ["fried rice"]}}}
TEXTS = ["order fried rice for tomorrow evening please", "stop", "set a timer for ten minutes", "call Ann at six"]


@pytest.fixture(scope="module", autouse=True)
def eager_to_answer():
    """The fine step shows only in the spans that are chosen, and a tiny model would choose hardly any."""
    with mock.patch("hf_compslu.models.coach_encoder._THRESHOLD", -9.0):
        yield


@pytest.fixture(scope="module")
def checkpoint(sample, tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("coach")
    hf_compslu.train(sample / "train.yml", folder, recipe="coach_encoder", encoder=tiny_encoder, max_steps=30)
    return folder


@pytest.fixture(scope="module")
def exports(checkpoint, tmp_path_factory):
    """A folder for each precision. Tracing is slow, so they share it. That it had one slot must not show."""
    folder = tmp_path_factory.mktemp("exports")
    traced = tracing.trace(Parser.load(checkpoint, schema={"intents": {"order": ["dish"]}}).scorer)
    with mock.patch.object(tracing, "trace", return_value=traced):
        for precision in ("float32", "int8"):
            export(checkpoint, folder / precision, schema=NEW, precision=precision)
    return folder


def tags(parser, texts, intents=None):
    return parser.scorer.score([parser.scorer.encoder.encode(text) for text in texts], intents).tags


def test_the_export_keeps_its_schema_and_takes_any_other(checkpoint, exports):
    ours, theirs = Parser.load(exports / "float32"), Parser.load(checkpoint, schema=NEW)
    assert list(ours.schema.slots) == ["dish", "day", "reason"]
    for intents in (None, ["stop"]):
        assert tags(ours, TEXTS, intents) == pytest.approx(tags(theirs, TEXTS, intents), abs=1e-3)
    trained = Parser.load(checkpoint).schema
    found = tags(ours.with_schema(trained), TEXTS)
    assert found == pytest.approx(tags(theirs.with_schema(trained), TEXTS), abs=1e-3)
    assert (found > 0).any()


def test_int8_covers_both_passes_and_does_not_depend_on_the_batch(exports):
    parser = Parser.load(exports / "int8")
    products = [node for node in onnx.load(exports / "int8/model.onnx").graph.node if "Integer" in node.op_type]
    # Two layers of four products, whose weights the two passes share.
    assert (len(products), len({node.input[1] for node in products})) == (16, 8)
    texts = [*TEXTS, "call Ann at ten"]
    assert tags(parser, texts) == pytest.approx(np.concatenate([tags(parser, [text]) for text in texts]), abs=1e-4)


def test_the_papers_systems_have_no_export(sample, tiny_encoder, tmp_path):
    hf_compslu.train(sample / "train.yml", tmp_path / "ct", recipe="ct", encoder=tiny_encoder, max_steps=1)
    with pytest.raises(CompSLUError, match="no export"):
        export(tmp_path / "ct", tmp_path / "out")
