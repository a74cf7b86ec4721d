import json
import os
import platform
import shutil
import signal
import socket
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import httpx
import pytest

import hf_compslu
from hf_compslu import CompSLUError, Parser
from hf_compslu.training.export import comparison
from hf_compslu.training.export.writing import export

ROOT = Path(__file__).parents[3]
CONTACTS = {"slots": {"contact": {"values": [{"Z-17": ["Zorbulax"]}]}}}


@pytest.fixture(scope="module")
def exported(trained_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports") / "export"
    export(trained_model, folder, schema=CONTACTS)
    return folder


@pytest.fixture(scope="module")
def examples(sample):
    return hf_compslu.load([sample / "train.yml", sample / "test.yml"], "test").utterances


@pytest.fixture(scope="module")
def tiny_model(sample, make_encoder, tmp_path_factory):
    def train(model_type):
        folder = tmp_path_factory.mktemp("tiny")
        hf_compslu.train(sample / "train.yml", folder, encoder=make_encoder(model_type), max_steps=2)
        return folder

    return train


def without_scores(parse):
    return parse["intent"], [(slot["name"], slot["start"], slot["end"]) for slot in parse["slots"]]


def test_an_export_is_small_and_parses_as_its_checkpoint(exported, trained_model, examples):
    texts = [example.text for example in examples]
    ours, theirs = (Parser.load(folder, schema=CONTACTS).parse_batch(texts) for folder in (exported, trained_model))
    assert sum(without_scores(a) == without_scores(b) for a, b in zip(ours, theirs, strict=True)) >= 0.97 * len(texts)
    assert json.loads((exported / "config.json").read_text())["export"]["precision"] == "int8"
    assert (exported / "model.onnx").stat().st_size < (trained_model / "model.safetensors").stat().st_size / 3


def test_it_keeps_the_schema_and_the_calibration_and_no_local_path(exported, trained_model):
    parser, checkpoint = Parser.load(exported), Parser.load(trained_model, schema=CONTACTS)
    assert list(parser.schema.slots.items()) == list(checkpoint.schema.slots.items())
    assert asdict(parser.calibration) == pytest.approx(asdict(checkpoint.calibration), abs=0.02)
    for path in exported.iterdir():
        assert not any(os.fsencode(local) in path.read_bytes() for local in (ROOT, sys.prefix, trained_model))


@pytest.mark.parametrize("threads", [1, 3])
def test_a_text_has_the_same_logits_in_any_batch(exported, examples, threads):
    scorer = Parser.load(exported, threads=threads).scorer
    batch = [scorer.encoder.encode(text) for text in ("?", "$$$ 9999 ÆØÅ", *(example.text for example in examples))]
    together = scorer.score(batch, None)
    alone = [scorer.score([encoded], None) for encoded in batch]
    # Only the float32 heads may round differently. One changed int8 step would show in the third decimal.
    assert together.tags.ravel() == pytest.approx([x for each in alone for x in each.tags.ravel()], abs=1e-4)
    assert together.intents.ravel() == pytest.approx([x for each in alone for x in each.intents.ravel()], abs=1e-4)


@pytest.mark.parametrize("model_type", ["distilbert", "xlm-roberta", "modernbert", "deberta-v2"])
def test_other_encoders_export_faithfully(tiny_model, model_type, tmp_path):
    model = tiny_model(model_type)
    # Past ModernBERT's window, and shorter than the traced example.
    texts = ["set a timer " * 12, "stop"]
    scorers = [export(model, tmp_path / "out", precision="float32").scorer, Parser.load(model).scorer]
    ours, theirs = (scorer.score([*map(scorer.encoder.encode, texts)], None).tags for scorer in scorers)
    assert ours.ravel() == pytest.approx(theirs.ravel(), abs=1e-3)


def test_it_falls_back_to_float32_when_int8_strays(tiny_model, tmp_path, monkeypatch, capsys, sample):
    monkeypatch.setattr(comparison, "MOST_DRIFT", 1e-4)
    export(tiny_model("bert"), tmp_path / "out", data=sample / "test.yml")
    record = json.loads((tmp_path / "out/config.json").read_text())["export"]
    assert (record["precision"], record["losses"]) == ("float32", {"slot_f1": 0, "intent_accuracy": 0})
    assert "int8 strays too far" in capsys.readouterr().err


def test_a_loss_of_accuracy_or_a_nan_is_not_acceptable():
    assert comparison.Comparison({"tags": 0.005}, 0.99, {"slot_f1": 0.002}).acceptable
    assert not comparison.Comparison({"tags": 0.005}, 0.99, {"slot_f1": 0.004}).acceptable
    assert not comparison.Comparison({"tags": float("nan")}, 0.99, {}).acceptable


def test_nothing_is_overwritten(exported, trained_model, tmp_path):
    with pytest.raises(CompSLUError, match="already exists"):
        export(trained_model, exported)
    with pytest.raises(CompSLUError, match="other files"):
        export(trained_model, trained_model, overwrite=True)
    with pytest.raises(CompSLUError, match="already an export"):
        export(exported, tmp_path / "again")


def test_a_damaged_or_newer_export_is_refused(exported, tmp_path):
    copy = shutil.copytree(exported, tmp_path / "copy")
    os.truncate(copy / "model.onnx", 1_000_000)
    with pytest.raises(CompSLUError, match=r"cannot read .*model\.onnx"):
        Parser.load(copy)
    config = json.loads((copy / "config.json").read_text())
    (copy / "config.json").write_text(json.dumps(config | {"format_version": 99}))
    with pytest.raises(CompSLUError, match="upgrade"):
        Parser.load(copy)


def test_loading_imports_no_torch_and_turns_telemetry_off(exported):
    code = (
        "import os, sys, hf_compslu; hf_compslu.Parser.load(sys.argv[1]).parse('call Ann');"
        "print({'torch', 'transformers', 'onnx'} & set(sys.modules), os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", code, exported], env=environment).strip() == b"set() 1"


@pytest.mark.skipif(platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-user on x86")
def test_a_cpu_without_vnni_does_not_clip(tmp_path):
    import numpy as np
    import onnx
    from onnx import helper, numpy_helper

    from hf_compslu.training.export.quantising import quantise
    from hf_compslu.training.export.tracing import ENCODER_MARK

    # Equal inputs and equal weights are the worst case: each takes its highest int8 value.
    node = helper.make_node("MatMul", ["x", "w"], ["y"], doc_string=ENCODER_MARK)
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 8, 64]) for name in "xy")
    graph = helper.make_graph([node], "product", [x], [y], [numpy_helper.from_array(np.ones((64, 64), "f"), "w")])
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    onnx.save(quantise(helper.make_model(graph, opset_imports=opsets, ir_version=10), []), tmp_path / "product.onnx")
    code = (
        "import sys, numpy; from hf_compslu.parsing.onnx_engine import import_onnxruntime as ort;"
        "print(ort().InferenceSession(sys.argv[1]).run(None, {'x': numpy.ones((1, 8, 64), 'f')})[0].mean())"
    )
    command = ["qemu-x86_64", "-cpu", "Haswell", sys.executable, "-c", code, tmp_path / "product.onnx"]
    assert float(subprocess.check_output(command)) == pytest.approx(64, rel=0.01)


@pytest.fixture(scope="module")
def deployed(exported, tmp_path_factory):
    """The `compslu` of a new venv that holds only this package and the export's requirements."""
    folder = tmp_path_factory.mktemp("deployed")
    # A copy, so that building leaves nothing in the checkout.
    shutil.copytree(ROOT / "hf_compslu", folder / "source/hf_compslu")
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder / "source")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv", "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, "--no-deps", folder / "source"], check=True)
    subprocess.run([*pip, "--no-warn-conflicts", "-r", exported / "requirements.txt"], check=True)
    assert not [*folder.glob("venv/lib/*/site-packages/torch"), *folder.glob("venv/lib/*/site-packages/transformers")]
    return folder / "venv/bin/compslu"


def test_the_install_without_torch_says_what_needs_it(deployed, trained_model, sample, tmp_path):
    for arguments in (["serve", trained_model], ["train", sample / "train.yml", "--output", "out"]):
        job = subprocess.run([deployed, *arguments], capture_output=True, text=True, cwd=tmp_path)
        assert (job.returncode, "torch" in job.stderr, "Traceback" in job.stderr) == (1, True, False)


def test_the_install_without_torch_predicts_and_evaluates(deployed, exported, sample, tmp_path):
    texts = ["text Zorbulax", "set a timer for half an hour", "wake me at 7pm"]
    options = ["--now", "2026-03-04T10:30", "--timezone", "Asia/Tokyo", "--schema", sample / "schema.yml"]
    command = [deployed, "predict", exported, *texts, *options]
    expected = subprocess.check_output([Path(sys.executable).with_name("compslu"), *command[1:]])
    assert subprocess.check_output(command, cwd=tmp_path) == expected
    values = [slot["value"] for line in expected.splitlines() for slot in json.loads(line)["slots"]]
    assert values == ["Z-17", 1800, "2026-03-04T19:00:00+09:00"]
    scores = subprocess.check_output([deployed, "evaluate", exported, sample / "test.yml"], cwd=tmp_path, text=True)
    assert "Slot F1" in scores


def test_the_install_without_torch_serves_and_finishes_its_requests_on_sigterm(deployed, exported, tmp_path):
    command, pipes = (
        [deployed, "serve", exported, "--port", "0"],
        {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE},
    )
    with subprocess.Popen(
        command, cwd=tmp_path, env=os.environ | {"COMPSLU_TOKEN": "key"}, text=True, **pipes
    ) as server:
        try:
            url = httpx.URL(server.stderr.readline().split()[-1])
            assert url.host == "127.0.0.1"
            body = json.dumps({"texts": ["remind me to call Zorbulax " * 5] * 256}).encode()
            head = f"POST /parse HTTP/1.1\r\nHost: here\r\nAuthorization: Bearer key\r\nContent-Length: {len(body)}\r\n"
            with socket.create_connection((url.host, url.port), timeout=60) as connection:
                answer = connection.makefile("rb")
                # The server asks for the body once it has accepted the request.
                connection.sendall(head.encode() + b"Expect: 100-continue\r\n\r\n")
                assert b"100" in answer.readline()
                server.send_signal(signal.SIGTERM)
                connection.sendall(body)
                assert len(json.loads(answer.read().rpartition(b"\r\n\r\n")[2])) == 256
            assert server.communicate(timeout=60) == ("", "")
            assert server.returncode == 0
        finally:
            server.kill()
