import json
import subprocess
import sys


def test_train_keeps_stdout_clean_and_replaces_nothing_unasked(compslu, sample, tiny_encoder, tmp_path):
    command = ("train", sample / "train.yml", "--output", tmp_path, "--encoder", tiny_encoder, "--steps", 2)
    code, out, err = compslu(*command)
    assert (code, out) == (0, "")
    assert "Training" in err
    code, _, err = compslu(*command)
    assert code == 1
    assert err == f"error: {tmp_path} already exists; choose another path, or pass --overwrite to replace it\n"
    assert compslu(*command, "--overwrite")[0] == 0


def test_predict_answers_each_argument(compslu, trained_model):
    code, out, _ = compslu("predict", trained_model, "fly to Zürich", "hello", "--intent", "book_trip")
    assert code == 0
    assert [json.loads(line)["intent"] for line in out.splitlines()] == ["book_trip"] * 2
    assert "Zürich" in out


def test_predict_keeps_a_line_for_each_line_of_stdin(compslu, trained_model):
    lines = b"\xef\xbb\xbfstop\r\n\n" + b"x" * 200_000 + b"\ncaf\xe9\nhello"
    code, out, err = compslu("predict", trained_model, stdin=lines)
    answers = [json.loads(line) for line in out.splitlines()]
    assert [answer.get("text") for answer in answers] == ["stop", "", None, "caf\udce9", "hello"]
    assert code == 1
    assert "stdin:3: " in err
    assert "limit is 10,000" in answers[2]["error"]


def test_predict_answers_a_line_before_the_next_is_written(trained_model):
    command = [sys.executable, "-c", "from hf_compslu.cli.app import main; main()", "predict", trained_model]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as process:
        for text, intent in (("stop", "cancel"), ("hello", "greet")):
            print(text, file=process.stdin)
            assert json.loads(process.stdout.readline())["intent"] == intent
    assert process.returncode == 0
