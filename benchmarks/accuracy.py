"""The accuracy of the joint recipes, as resumable runs of one thread each.

python benchmarks/accuracy.py default    # run a suite; what is already stored is skipped
python benchmarks/accuracy.py            # print the tables

Each run leaves its scores and its card in `benchmarks/results`. Empty that folder after a change to a recipe.
Several of these commands may share it. HWU64, xSID and CLINC150 are read from COMPSLU_MIRROR.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import cold_start
from filelock import FileLock, Timeout

import hf_compslu
from hf_compslu import Utterance
from hf_compslu.evaluation.metrics import TITLES, score

SPLITS = ("atis_novel_combo", "atis_length", "snips_novel_combo", "snips_length")
BERT = "google-bert/bert-base-uncased"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


class Run(NamedTuple):
    data: str
    system: str = "default"
    seed: int = 1
    split: str = "test"

    @property
    def name(self) -> str:
        return "-".join(map(str, self))


SYSTEMS: dict[str, dict[str, Any]] = {
    "default": {},
    "default_bert_base": {"encoder": BERT, "max_steps": 400},
    "bert_slu": {"recipe": "bert_slu"},
    "bert_slu_lr_7e-5": {"recipe": "bert_slu", "learning_rate": 7e-5},
    "bert_slu_lr_5e-4": {"recipe": "bert_slu", "learning_rate": 5e-4},
    "comp_slu": {"recipe": "comp_slu"},
    "with_minilm": {"encoder": MINILM},
    "without_recombination": {"augmentation": "none"},
    "without_value_matches": {"use_value_matches": False},
    "without_shared_name_parts": {"share_name_parts": False},
    "without_calibration": {"calibrate": False},
    "with_out_of_scope_examples": {},
}
_COLD_ABLATIONS = ("default", "with_minilm", "without_recombination", "without_value_matches", "without_calibration")
SUITES = {
    "default": [Run(data, seed=seed) for seed in (1, 2, 3) for data in ("cold_start", *SPLITS)],
    "standard": [Run("atis_standard"), Run("snips_standard")],
    "paper": [
        Run(data, system) for data in ("atis_novel_combo", "snips_length") for system in ("bert_slu", "comp_slu")
    ],
    "general": [
        Run(data, system)
        for data in ("hwu64_sample", "xsid_sample")
        for system in ("default", "bert_slu", "bert_slu_lr_7e-5", "bert_slu_lr_5e-4")
    ],
    "out_of_scope": [Run("cold_start", "with_out_of_scope_examples")],
    "ablation": [Run("cold_start", system, split="validation") for system in _COLD_ABLATIONS]
    + [Run("atis_length", system, split="validation") for system in ("default", "without_shared_name_parts")],
    "bert_base": [Run(data, "default_bert_base") for data in ("atis_length", "snips_length")],
}


def mirrored(pattern: str) -> Path:
    [path] = Path(os.environ["COMPSLU_MIRROR"]).glob(pattern)
    return path


def clinc(part: str) -> list[Utterance]:
    return [Utterance(text) for text, _ in json.loads(mirrored("clinc/*/*/data/data_full.json").read_bytes())[part]]


def load(run: Run) -> tuple[Any, list[Utterance]]:
    """The training data, and the examples to score."""
    if run.data == "cold_start":
        negatives = clinc("oos_train") if run.system == "with_out_of_scope_examples" else []
        return cold_start.training_rows() + negatives, hf_compslu.load("snips_standard", run.split).utterances
    if run.data == "hwu64_sample":
        pool, test = (
            hf_compslu.load(mirrored(f"xliuhw/**/{part}/*.json"), "test") for part in ("merged", "mergedTestset")
        )
        return Random(0).sample(pool.utterances, 640), test.utterances
    if run.data == "xsid_sample":
        pool, test = (hf_compslu.load(mirrored(f"mainlp/**/en.{part}.conll"), "test") for part in ("valid", "test"))
        return pool.utterances, test.utterances
    return run.data, hf_compslu.load(run.data, run.split).utterances


def typed_formally(example: Utterance) -> Utterance:
    """With a capital to begin the sentence and each word of a slot, and a final full stop."""
    text = example.text
    starts = {0} | {at for slot in example.slots for at in range(slot.start, slot.end) if text[at - 1] == " "}
    return replace(example, text="".join(c.upper()[0] if at in starts else c for at, c in enumerate(text)) + ".")


def execute(run: Run, results: Path) -> None:
    training, examples = load(run)
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        args = hf_compslu.CompSLUTrainingArguments(
            folder,
            seed=run.seed,
            save_strategy="no",
            **{k: v for k, v in SYSTEMS[run.system].items() if k != "encoder"},
        )
        trainer = hf_compslu.CompSLUTrainer(SYSTEMS[run.system].get("encoder"), args, training)
        trainer.train()
        result: dict[str, Any] = {"steps": trainer.args.max_steps, "cpu_seconds": round(time.process_time() - start)}
        metrics = trainer.evaluate(examples)
        result |= {name: metrics[f"eval_{name}"] for name in TITLES if f"eval_{name}" in metrics}
        trainer.create_model_card()
        Path(folder, "README.md").replace(results / f"{run.name}.md")
        if run.data == "cold_start":
            parser = hf_compslu.Parser.load(folder)

            def scores(rows: list[Utterance]) -> dict[str, Any]:
                return score(rows, parser.parse_batch([row.text for row in rows]))

            unrelated = clinc("oos_test" if run.split == "test" else "oos_val")
            result["out_of_scope_rejected"] = scores(unrelated)["out_of_scope_rejected"]
            result["own_frame_accuracy"] = scores(cold_start.training_rows())["frame_accuracy"]
            result["formal_slot_f1"] = scores([typed_formally(row) for row in examples])["slot_f1"]
    (results / f"{run.name}.json").write_text(json.dumps(run._asdict() | result))


def print_tables(results: Path) -> None:
    groups = defaultdict(list)
    for path in sorted(results.glob("*.json")):
        result = json.loads(path.read_text())
        groups[result.pop("split"), result.pop("data"), result.pop("system")].append(result)
    for key, runs in sorted(groups.items()):
        print(
            f"\n{', '.join(key)}: {len(runs)} run(s) of {runs[0]['steps']} steps, {runs[0]['cpu_seconds']} CPU seconds"
        )
        for name in [name for name, value in runs[0].items() if isinstance(value, float)]:
            values = [100 * result[name] for result in runs]
            spread = f" ± {statistics.stdev(values):.2f}" if len(values) > 1 else ""
            print(f"  {name}: {statistics.mean(values):.2f}{spread}")


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    arguments.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}")
    arguments.add_argument("--results", type=Path, default=Path(__file__).with_name("results"))
    arguments.add_argument("--one", help=argparse.SUPPRESS)
    options = arguments.parse_args()
    results = options.results
    results.mkdir(parents=True, exist_ok=True)
    if options.one:
        execute(Run(*json.loads(options.one)), results)
        return
    for run in (run for suite in options.suites for run in SUITES[suite]):
        with suppress(Timeout), FileLock(results / f"{run.name}.lock", blocking=False):
            if not (results / f"{run.name}.json").exists():
                print(run.name, file=sys.stderr)
                command = [sys.executable, __file__, "--results", results, "--one", json.dumps(run)]
                subprocess.run(command, env=os.environ | {"OMP_NUM_THREADS": "1"}, check=True)
    print_tables(results)


if __name__ == "__main__":
    main()
