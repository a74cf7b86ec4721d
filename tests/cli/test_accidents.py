"""A command that is stopped, or that cannot write, leaves the earlier output as it was."""

import resource
import shutil
import signal
import subprocess
import sys

import pytest

import hf_compslu

COMPSLU = [sys.executable, "-c", "from hf_compslu.cli.app import main; main()"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture(scope="module")
def earlier(sample, tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("earlier")
    hf_compslu.train(sample / "train.yml", folder, encoder=tiny_encoder, max_steps=2)
    return folder


@pytest.fixture
def retrain(earlier, sample, tiny_encoder, tmp_path):
    shutil.copytree(earlier, tmp_path / "model")
    options = ["--output", tmp_path / "model", "--overwrite", "--encoder", tiny_encoder]
    return [*COMPSLU, "train", sample / "train.yml", *options]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda stop: stop.name)
def test_training_that_is_stopped(retrain, earlier, tmp_path, stop):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen([*retrain, "--steps", "99999"], stderr=subprocess.PIPE, preexec_fn=as_in_a_terminal) as job:
        shown = b""
        while b"Training" not in shown:
            more = job.stderr.read1()
            assert more, shown
            shown += more
        job.send_signal(stop)
        assert b"Traceback" not in job.communicate()[1]
    assert job.returncode != 0
    assert contents(tmp_path / "model") == contents(earlier)
    assert stop == signal.SIGKILL or [path.name for path in tmp_path.iterdir()] == ["model"]


def test_training_with_no_room_for_the_weights(retrain, earlier, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    job = subprocess.run([*retrain, "--steps", "2"], capture_output=True, text=True, preexec_fn=small_disk)
    assert job.returncode == 1
    assert job.stderr.splitlines()[-1].startswith("error: cannot save the model"), job.stderr
    assert "File too large" in job.stderr
    assert contents(tmp_path / "model") == contents(earlier)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
