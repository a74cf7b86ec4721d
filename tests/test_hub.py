"""Each step runs in a new process with an empty cache, whose Hub is a mock on loopback."""

import json
import os
import subprocess
import sys

import pytest

from tests.mock_hub import mock_hub

PUSH = """
import hf_compslu, transformers
args = hf_compslu.CompSLUTrainingArguments("out", max_steps=3, hub_model_id="team/by-trainer", push_to_hub=True)
trainer = hf_compslu.CompSLUTrainer(sys.argv[1], args, train_dataset=sys.argv[2])
trainer.train()
model = transformers.AutoModel.from_pretrained("out")
model.push_to_hub("team/by-model")
inputs = trainer.processing_class("fly to Oslo", return_tensors="pt")
print(json.dumps([hf_compslu.Parser.load("out").parse("fly to Oslo"), model(**inputs).slot_logits.tolist()]))
"""
WITH_PLUGIN = """
import hf_compslu, transformers
assert type(transformers.AutoModel.from_pretrained("team/by-model")) is hf_compslu.CompSLUModel
parsers = [transformers.pipeline("slu", model=repo) for repo in sys.argv[1:]]
parsers += [hf_compslu.Parser.load(repo).parse for repo in sys.argv[1:]]
print(json.dumps([parse("fly to Oslo") for parse in parsers]))
"""
WITHOUT_PLUGIN = """
sys.modules["hf_compslu"] = None
from transformers import AutoModel, AutoTokenizer
def logits(repo):
    inputs = AutoTokenizer.from_pretrained(repo, trust_remote_code=True)("fly to Oslo", return_tensors="pt")
    return AutoModel.from_pretrained(repo, trust_remote_code=True)(**inputs).slot_logits.tolist()
print(json.dumps([logits(repo) for repo in sys.argv[1:]]))
"""
THEN_OFFLINE = """
import hf_compslu, huggingface_hub, socket, unittest.mock
def train(output):
    return hf_compslu.train(sys.argv[1], output, encoder="team/by-model", max_steps=1).parse("fly to Oslo")
online = train("online")
huggingface_hub.close_session()
with unittest.mock.patch.object(socket, "getaddrinfo", side_effect=socket.gaierror) as attempts:
    print(json.dumps([online == train("offline"), attempts.call_count, huggingface_hub.is_offline_mode()]))
"""
REPOS = ("team/by-trainer", "team/by-model")


@pytest.fixture(scope="module")
def hub():
    with mock_hub() as server:
        yield server


@pytest.fixture(scope="module")
def python(hub, tmp_path_factory):
    def run(code, *arguments):
        home = tmp_path_factory.mktemp("client")
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(home), "HF_TOKEN": "hf_mock", "NO_PROXY": "127.0.0.1"}
        environment |= {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
        command = [sys.executable, "-c", f"import json, sys{code}", *arguments]
        output = subprocess.check_output(command, env=environment, cwd=home, stdin=subprocess.DEVNULL, timeout=240)
        return json.loads(output)

    return run


@pytest.fixture(scope="module")
def pushed(python, tiny_encoder, sample):
    return python(PUSH, tiny_encoder, sample / "train.yml")


def test_a_pushed_model_parses_with_the_plugin_and_no_trust_flag(python, pushed, hub):
    assert python(WITH_PLUGIN, *REPOS) == [pushed[0]] * 4
    files = hub.repos["team/by-trainer"]
    assert b"team/by-trainer" in files["README.md"]
    assert not [name for name in files if name.endswith((".bin", ".pt"))]


def test_a_pushed_model_loads_without_the_plugin(python, pushed):
    assert python(WITHOUT_PLUGIN, *REPOS) == [pushed[1]] * 2


def test_with_no_network_a_cached_encoder_trains_after_one_attempt(python, pushed, sample):
    assert python(THEN_OFFLINE, sample / "train.yml") == [True, 1, False]
