"""The manual's examples run, on a tiny encoder for two steps, and its links lead somewhere."""

import json
import os
import re
import runpy
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import hf_compslu
from hf_compslu.cli.app import app
from hf_compslu.training.recipes import RECIPES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Installs, servers and benchmarks. The tests of the export install it and serve it.
NOT_RUN = ("pip ", "python3 -m venv", "curl ", "compslu serve", "python benchmarks/")
CONFIG = re.compile(r"\b(atis|snips)_\w+")
SNIPS = {
    "language": "en",
    "entities": {"room": {"data": []}},
    "intents": {
        "on": {
            "utterances": [{"data": [{"text": "light the "}, {"text": "hall", "entity": "room", "slot_name": "room"}]}]
        }
    },
}


def examples_of(page):
    """Each Python block, and each shell command."""
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M):
        if language == "python":
            yield language, block
        elif language in ("sh", "console"):
            lines = re.findall(r"^\$ (.*)", block, re.M) if language == "console" else block.splitlines()
            yield from (("sh", line) for line in lines if not line.startswith(NOT_RUN))


@pytest.fixture
def quick_recipes(monkeypatch, make_encoder):
    encoder = str(make_encoder("bert", positions=512))
    for name, recipe in RECIPES.items():
        monkeypatch.setitem(RECIPES, name, replace(recipe, encoder=encoder, steps=lambda examples: 2))


def lay_out_files(page, sample, trained_model):
    """What the page says that the reader already has."""
    text = page.read_text("utf-8")
    Path("examples").symlink_to(ROOT / "examples")
    Path("baseline").symlink_to(trained_model)
    if not re.search(r'^compslu train .*--output model$|train\(.*"model"\)', text, re.M):
        Path("model").symlink_to(trained_model)
    Path("data").mkdir()
    shutil.copy(sample / "train.yml", "data/nlu.yml")
    Path("dataset.json").write_text(json.dumps(SNIPS))
    rows = hf_compslu.load(sample / "test.yml", "test").utterances
    answers = [{"text": row.text, "intent": {"name": "nlu_fallback"}, "entities": []} for row in rows]
    Path("rasa.jsonl").write_text("\n".join(map(json.dumps, answers)))
    if first_yaml := re.search(r"^```yaml\n(.*?)^```", text, re.S | re.M):
        Path("nlu.yml").write_text(first_yaml[1], "utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples_of(page))], ids=lambda page: page.name)
def test_the_examples_run(page, compslu, quick_recipes, sample, trained_model, monkeypatch):
    lay_out_files(page, sample, trained_model)
    names = {}
    for language, example in examples_of(page):
        if CONFIG.search(example) and not os.environ.get("COMPSLU_MIRROR"):
            pytest.skip("the rest of this page needs COMPSLU_MIRROR")
        if language == "python":
            exec(example, names)
            continue
        piped, _, command = example.rpartition(" | ")
        program, *arguments = shlex.split(command, comments=True)
        if program == "python":
            monkeypatch.setattr(sys, "argv", arguments)
            runpy.run_path(arguments[0], run_name="__main__")
            continue
        assert program == "compslu"
        status, _, errors = compslu(
            *arguments, stdin=(piped and shlex.split(piped)[1].replace("\\n", "\n").encode()) or b""
        )
        # Two steps do not reach a bound on accuracy.
        assert status == (3 if "--fail-under" in arguments else 0), f"{example}\n{errors}"


@pytest.mark.parametrize("page", [*PAGES, *(ROOT / "model_cards").glob("*.md")], ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"```.*?```|`[^`\n]*\]\([^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]


def test_the_reference_has_every_command_and_public_name():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    expected = [f"`compslu {command.callback.__name__} " for command in app.registered_commands]
    assert [name for name in [*expected, *(f"`{name}`" for name in hf_compslu.__all__)] if name not in reference] == []


@pytest.mark.parametrize("script", ["accuracy", "coach_accuracy", "liu_tables", "ray_tables"])
def test_the_manual_has_the_figures_of_the_stored_runs(script, monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setattr(sys, "argv", [script, "--print"])
    runpy.run_module(script, run_name="__main__")
    rows = [line for line in capsys.readouterr().out.splitlines() if re.match(r"\|.*\d\.\d", line)]
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    assert rows
    assert [row for row in rows if row not in manual] == []
