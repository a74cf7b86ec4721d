import json
import subprocess
import sys

import pytest

from hf_compslu.formats import write_jsonl
from hf_compslu.parsing.parser import Parser
from tests.labelled import example, parse

GOLD = [example(f"to [{city}](city)", "fly") for city in ("Oslo", "Rome", "Lima")] + [
    example("stop", "[/bold]halt\x1b")
]
ANSWERS = [
    parse("to [Oslo](city)", "fly"),
    parse("to [Rome](city)", "fly"),
    parse("to Lima", "fly"),
    parse("stop", "fly"),
]


@pytest.fixture
def run(compslu, tmp_path):
    write_jsonl(GOLD, "gold.jsonl")
    (tmp_path / "answers.jsonl").write_text("".join(json.dumps(answer) + "\n" for answer in ANSWERS))
    return lambda *arguments: compslu("evaluate", *arguments)


def test_tables_show_percentages_and_labels_as_typed(run):
    code, out, _ = run("answers.jsonl", "gold.jsonl", "--compare", "gold.jsonl")
    rows = [" ".join(line.split()) for line in out.splitlines()]
    assert code == 0
    assert r"[/bold]halt\x1b fly 1" in rows
    assert "city 80.0 100.0 66.7 3 2" in rows
    assert any(row.startswith("Intent accuracy 100.0 −25.0") for row in rows)


def test_json_for_a_file_of_predictions_needs_no_torch(run):
    code = """
import atexit, sys
from hf_compslu.cli.app import main
atexit.register(lambda: print({"torch", "transformers", "datasets", "sklearn"} & set(sys.modules), file=sys.stderr))
main()
"""
    arguments = ["evaluate", "answers.jsonl", "gold.jsonl", "--json", "--report", "page.html"]
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True)
    summary = json.loads(done.stdout)
    assert (summary["examples"], summary["intent_accuracy"], summary["slot_f1"]) == (4, 0.75, 0.8)
    assert done.stderr.splitlines() == ["Wrote page.html", "set()"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--fail-under slot_f1=0.8 --fail-under intent_accuracy=75% --fail-over in_scope_rejected=0", None),
        ("--fail-under slot_f1=0.8 --fail-under intent_accuracy=0.76", "intent_accuracy is 0.75, under 0.76"),
        ("--fail-over intent_ece=10%", "intent_ece is 0.25, over 0.1"),
        ("--fail-under out_of_scope_rejected=0", "out_of_scope_rejected has no meaning"),
    ],
)
def test_a_missed_threshold_fails_the_job_after_the_results_are_out(run, tmp_path, flags, message):
    code, out, err = run("answers.jsonl", "gold.jsonl", "--json", "--report", "page.html", *flags.split())
    assert code == (3 if message else 0)
    assert (f"failed: {message}" in err) == bool(message)
    assert json.loads(out)["examples"] == 4
    assert (tmp_path / "page.html").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gold.jsonl", "give a model and then the data"),
        ("train.yml gold.jsonl", "the model comes first"),
        ("absent.jsonl gold.jsonl", "absent.jsonl: no such file"),
        ("answers.jsonl gold.jsonl --fail-under f1=0.9", "names no score"),
        ("answers.jsonl gold.jsonl --fail-under slot_f1=90", "from 0 to 1"),
        ("answers.jsonl gold.jsonl --fail-under slot_f1=nan", "from 0 to 1"),
        ("answers.jsonl gold.jsonl --fail-under slot_ece=0.1", "--fail-over"),
        ("answers.jsonl gold.jsonl --recipe comp_slu", "only --cross-validate"),
        ("answers.jsonl gold.jsonl --schema schema.yml", "already parsed"),
        ("answers.jsonl gold.jsonl --report gold.jsonl", "already exists"),
        ("--cross-validate 5 gold.jsonl", "cannot make 5 folds of 4"),
    ],
)
def test_mistakes(run, arguments, message, tmp_path):
    (tmp_path / "train.yml").touch()
    code, out, err = run(*arguments.split())
    assert (code, out) == (1, "")
    assert message in err


def test_a_model_scores_as_the_file_of_its_own_parses_does(run, tmp_path, trained_model):
    parses = Parser.load(trained_model).parse_batch([row.text for row in GOLD])
    (tmp_path / "own.json").write_text(json.dumps(parses))
    code, out, _ = run(trained_model, "gold.jsonl", "--compare", "own.json", "--json", "--report", "page.html")
    assert code == 0
    assert {row["difference"] for row in json.loads(out)["comparison"]["scores"].values()} == {0}
    assert "Attention map of: to Oslo" in (tmp_path / "page.html").read_text()


def test_cross_validation_trains_for_real_and_keeps_stdout_for_the_result(run, tiny_encoder):
    code, out, err = run("--cross-validate", 2, "gold.jsonl", "--encoder", tiny_encoder, "--json")
    assert code == 0
    assert {fold: row["examples"] for fold, row in json.loads(out)["by_fold"].items()} == {"1": 2, "2": 2}
    assert "Fold 2 of 2: training on 2 examples" in err


def test_a_schema_file_changes_what_the_model_finds(run, tmp_path, trained_model):
    write_jsonl([example("book a flight to [Chicago](destination)", "book_trip")], "trip.jsonl")
    (tmp_path / "closed.yml").write_text("slots: {destination: {values: [Ulaanbaatar], closed: true}}")
    recalls = [
        json.loads(run(trained_model, "trip.jsonl", "--json", *flags)[1])["slot_recall"]
        for flags in ([], ["--schema", "closed.yml"])
    ]
    assert recalls == [1, 0]
