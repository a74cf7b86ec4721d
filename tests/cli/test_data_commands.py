"""`check`, `convert` and `split`."""

import json
import os
import subprocess
import sys
from itertools import combinations

import pytest

from hf_compslu import formats
from tests.formats.helpers import rasa, texts, write

SOUND = [f"ticket {number} to [Oslo](city)" for number in range(5)]


@pytest.fixture
def compslu(compslu):
    return lambda command: compslu(*command.split())


def test_check_passes_sound_data(compslu, tmp_path):
    write(tmp_path / "nlu.yml", rasa(*SOUND))
    assert compslu("check nlu.yml --strict") == (0, "5 examples, 1 intent, 1 slot: 0 errors, 0 warnings, 0 notes\n", "")


def test_check_lists_every_error_and_fails(compslu, tmp_path):
    write(tmp_path / "a.jsonl", '{"text": "a"}\n' + "oops\n" * 8)
    write(tmp_path / "b.conll", "call O\nMaria PERSON\n")
    code, out, _ = compslu("check a.jsonl b.conll")
    assert code == 1
    assert all(f"a.jsonl:{line}" in out for line in range(2, 10)) and "b.conll:2: error: the tag 'PERSON'" in out


def test_check_fails_on_warnings_only_when_strict(compslu, tmp_path):
    write(tmp_path / "nlu.yml", rasa(*SOUND, "[help](topic"))
    assert compslu("check nlu.yml")[0] == 0
    code, out, _ = compslu("check nlu.yml --strict --json")
    [finding] = json.loads(out)["findings"]
    assert (code, finding["kind"], finding["locations"]) == (1, "annotation", [{"path": "nlu.yml", "line": 9}])


def test_check_fails_without_examples(compslu, tmp_path):
    write(tmp_path / "stories.yml", "stories: []\n")
    assert compslu("check stories.yml")[0] == 1


@pytest.mark.parametrize("data", ["data", "data/nlu.yml data/test.yml", "data/nlu.yml --test data/test.yml"])
def test_check_finds_test_rows_in_the_training_data(compslu, tmp_path, data):
    write(tmp_path / "data/nlu.yml", rasa(*SOUND))
    write(tmp_path / "data/test.yml", rasa("something else", SOUND[2]))
    first, second, summary = compslu(f"check {data}")[1].splitlines()
    assert first.startswith("data/nlu.yml:6: warning: 'ticket 2 to Oslo' is held out")
    assert second == "    also data/test.yml:5" and "2 held out" in summary


def test_check_with_a_schema(compslu, tmp_path):
    write(tmp_path / "nlu.yml", rasa(*SOUND))
    write(tmp_path / "closed.yml", "slots:\n  city: {values: [Rome], closed: true}\n")
    assert "5 warnings" in compslu("check nlu.yml --schema closed.yml")[1]


def test_check_imports_nothing_heavy_and_prints_safely_in_any_locale(tmp_path):
    path = write(tmp_path / "a.csv", "text,intent\n[成\x1b[2J都\x1b](city)x [成\x1b都](city)5[a](b)c,去\n")
    script = "from hf_compslu.cli.app import main; main()"
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", script, "check", str(path)],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "\\u53bb" in result.stdout and "\x1b" not in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "yaml" in imported and not imported & {"torch", "transformers", "datasets", "openpyxl"}


def test_convert_loses_nothing(compslu, tmp_path):
    extras = "- lookup: city\n  examples: |\n    - Lima\n- synonym: Oslo\n  examples: |\n    - OSL\nrules: []\n"
    source = write(
        tmp_path / "nlu.yml", rasa("hi", "hi", '[NYC]{"entity": "city", "role": "to", "value": "no"}') + extras
    )
    code, out, err = compslu("convert nlu.yml --output out/data.jsonl")
    assert code == 0 and "3 examples" in out and "out/data.schema.yml" in out and "'rules' is not used" in err
    before = formats.read(source)
    for path in ("out/data.jsonl", "out"):
        after = formats.read(path)
        assert (after.utterances, after.schema, after.findings) == (before.utterances, before.schema, [])


def test_convert_keeps_splits_apart(compslu, tmp_path):
    write(tmp_path / "data/train.yml", rasa("a"))
    write(tmp_path / "data/test.yml", rasa("[b](secret)"))
    assert compslu("convert data --output all.jsonl")[0] == 0
    train, test = formats.read("all.jsonl"), formats.read("all.jsonl", split="test")
    assert (texts(train), texts(test), train.schema.slots) == (["a"], ["b"], {})


@pytest.mark.parametrize("existing", ["out.jsonl", "out.schema.yml"])
def test_convert_overwrites_only_when_asked(compslu, tmp_path, existing):
    write(tmp_path / "nlu.yml", rasa("a"))
    write(tmp_path / existing, "mine")
    code, _, err = compslu("convert nlu.yml --output out.jsonl")
    assert code == 1 and "--overwrite" in err and (tmp_path / existing).read_text() == "mine"
    assert {path.name for path in tmp_path.iterdir()} == {"nlu.yml", existing}
    assert compslu("convert nlu.yml --output out.jsonl --overwrite")[0] == 0
    assert texts(formats.read("out.jsonl")) == ["a"]


def test_convert_writes_nothing_if_an_example_would_be_lost(compslu, tmp_path):
    write(tmp_path / "a.jsonl", '{"text": "a"}\noops\n')
    code, _, err = compslu("convert a.jsonl --output out.jsonl")
    assert code == 1 and "a.jsonl:2" in err and not (tmp_path / "out.jsonl").exists()


@pytest.fixture
def combinatorial(tmp_path):
    examples = [
        " and ".join(f"[{name}{len(names)}]({name})" for name in names)
        for size in (1, 2, 3)
        for names in combinations("abcde", size)
    ]
    lookup = "- lookup: a\n  examples: |\n    - listed\n"
    return formats.read(write(tmp_path / "nlu.yml", rasa(*examples, "[a1](a) [a1](a) [b1](b)") + lookup))


@pytest.mark.parametrize("kind", ["novel_combo", "length"])
def test_split_tests_only_new_combinations_and_keeps_every_row(compslu, tmp_path, combinatorial, kind):
    assert compslu(f"split nlu.yml --kind {kind} --output parts")[0] == 0
    train, test = formats.read("parts"), formats.read("parts", split="test")
    assert train.utterances == formats.read("parts/train.jsonl").utterances
    assert not {row.combination for row in train.utterances} & {row.combination for row in test.utterances}
    written = sum(len(path.read_text().splitlines()) for path in (tmp_path / "parts").glob("*.jsonl"))
    assert written == len(combinatorial.utterances)
    assert train.schema.slots["a"].values == {"listed": ()}
    assert set(train.schema.slots["a"].seen) == {u.value(s) for u in train.utterances for s in u.slots if s.name == "a"}


def test_split_by_length_says_what_it_did(compslu, combinatorial):
    train, test, unused = compslu("split nlu.yml --kind length --output parts")[1].splitlines()
    assert train.startswith("parts/train.jsonl: 15 examples")
    assert test.startswith("parts/test.jsonl: 10 examples, 10 combinations; in 10, a value")
    assert unused.startswith("parts/unused.jsonl: 1 example")


def test_split_replaces_only_its_own_output(compslu, tmp_path, combinatorial):
    write(tmp_path / "mine/train.jsonl", "mine")
    assert compslu("split nlu.yml --kind length --output mine --overwrite")[0] == 1
    command = "split nlu.yml --kind length --output parts"
    assert [compslu(command + flag)[0] for flag in ("", "", " --overwrite")] == [0, 1, 0]


def test_split_with_nothing_to_hold_out(compslu, tmp_path):
    write(tmp_path / "nlu.yml", rasa(*SOUND))
    code, _, err = compslu("split nlu.yml --kind length --output parts")
    assert code == 1 and "nothing is left to test on" in err and not (tmp_path / "parts").exists()
