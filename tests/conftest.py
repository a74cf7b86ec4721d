import io
import os
import sys
from pathlib import Path

import pytest

import hf_compslu
from hf_compslu.cli.app import main

SAMPLE = Path(__file__).parents[1] / "examples" / "assistant"
# Tests feed models with CPU tensors, and compare runs bit for bit.
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture
def compslu(monkeypatch, capfd, tmp_path):
    """Run the command in this process and in a new folder, for its exit status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["compslu", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        capfd.readouterr()
        with pytest.raises(SystemExit) as exit_:
            main()
        return exit_.value.code, *capfd.readouterr()

    return run


@pytest.fixture(scope="session")
def mirror():
    if not os.environ.get("COMPSLU_MIRROR"):
        pytest.skip("set COMPSLU_MIRROR to test on the real corpora")
    return os.environ["COMPSLU_MIRROR"]


@pytest.fixture(scope="session")
def sample():
    """The folder of the bundled assistant."""
    return SAMPLE


@pytest.fixture(scope="session")
def make_encoder(tmp_path_factory):
    """The folder of a tiny random encoder of some model type, with a tokenizer of the kind that the type has."""
    from tests.encoders import save_tiny_encoder

    folders = {}

    def make(model_type, positions=130):
        if (model_type, positions) not in folders:
            folders[model_type, positions] = tmp_path_factory.mktemp(model_type)
            texts = [utterance.text for utterance in hf_compslu.load(SAMPLE / "train.yml").utterances]
            save_tiny_encoder(model_type, texts, folders[model_type, positions], positions)
        return folders[model_type, positions]

    return make


@pytest.fixture(scope="session")
def tiny_encoder(make_encoder):
    return make_encoder("bert")


@pytest.fixture(scope="session")
def trained_model(tmp_path_factory):
    """The folder of the default recipe's model of the sample. COMPSLU_TEST_MODEL keeps it from one run to the next."""
    folder = Path(os.environ.get("COMPSLU_TEST_MODEL") or tmp_path_factory.mktemp("trained"))
    if not (folder / "config.json").exists():
        hf_compslu.train(SAMPLE / "train.yml", folder, schema=SAMPLE / "schema.yml")
    return folder
