"""Training and scoring one joint model."""

import json
import os
import tempfile
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import cold_start
from stored_runs import Result, Store

import hf_compslu
from hf_compslu import Parser, Utterance
from hf_compslu.evaluation.metrics import score
from hf_compslu.parsing.priors import SlotPriors

SPLITS = ("atis_novel_combo", "atis_length", "snips_novel_combo", "snips_length")
SEEDS = (1, 2, 3)
BERT = "google-bert/bert-base-uncased"
HWU64_ROWS = {"hwu64_sample": 640, "hwu64_tiny_sample": 256}
ATTENDED_TEXT = "play jazz from the nineties"

SYSTEMS: dict[str, dict[str, Any]] = {
    **{
        recipe: {"recipe": recipe}
        for recipe in ("default", "bert_slu", "bert_slu_relative", "bert_slu_parse_tree", "comp_slu")
    },
    "bert_slu_lr_7e-5": {"recipe": "bert_slu", "learning_rate": 7e-5},
    "bert_slu_lr_5e-4": {"recipe": "bert_slu", "learning_rate": 5e-4},
    "comp_slu_without_losses": {"recipe": "comp_slu", "slot_pair_weight": 0.0, "non_degenerate_weight": 0.0},
    "comp_slu_without_pairs": {"recipe": "comp_slu", "augmentation": "none"},
    "with_bert_base": {"encoder": BERT, "max_steps": 400},
    "with_out_of_scope_examples": {},
    "with_minilm": {"encoder": "sentence-transformers/all-MiniLM-L6-v2"},
    "without_recombination": {"augmentation": "none"},
    "without_value_matches": {"use_value_matches": False},
    "without_falling_rates": {"bottom_rate_share": 1.0},
    "without_label_names": {"start_from_names": False},
    "without_shared_name_parts": {"share_name_parts": False},
}


class Run(NamedTuple):
    """`data` is a config, `cold_start`, a `*_sample`, or a `*_pool`: the standard training and validation rows."""

    data: str
    system: str = "default"
    seed: int = 1
    split: str = "test"


def _mirrored(pattern: str) -> Path:
    [path] = Path(os.environ["COMPSLU_MIRROR"]).glob(pattern)
    return path


def _clinc(part: str) -> list[Utterance]:
    return [Utterance(text) for text, _ in json.loads(_mirrored("clinc/*/*/data/data_full.json").read_bytes())[part]]


def _rows(data: Any, split: str = "test") -> list[Utterance]:
    return hf_compslu.load(data, split).utterances


def _load(run: Run) -> tuple[Any, list[Utterance]]:
    """The training data, and the examples to score."""
    if run.data == "cold_start":
        negatives = _clinc("oos_train") if run.system == "with_out_of_scope_examples" else []
        return cold_start.training_rows() + negatives, _rows("snips_standard", run.split)
    if run.data in HWU64_ROWS:
        pool = _rows(_mirrored("xliuhw/**/merged/*.json"))
        sample = Random(0).sample(pool, HWU64_ROWS[run.data])
        if run.split == "test":
            return sample, _rows(_mirrored("xliuhw/**/mergedTestset/*.json"))
        return sample, Random(1).sample([row for row in pool if row not in sample], 2500)
    if run.data == "xsid_sample":
        return _rows(_mirrored("mainlp/**/en.valid.conll")), _rows(_mirrored("mainlp/**/en.test.conll"))
    if run.data.endswith("_pool"):
        standard = run.data.replace("_pool", "_standard")
        return _rows(standard, "train") + _rows(standard, "validation"), _rows(standard)
    return run.data, _rows(run.data, run.split)


def _typed_formally(example: Utterance) -> Utterance:
    """With a capital to begin the sentence and each word of a slot, and a final full stop."""
    text = example.text
    starts = {0} | {at for slot in example.slots for at in range(slot.start, slot.end) if text[at - 1] == " "}
    return replace(example, text="".join(c.upper()[0] if at in starts else c for at, c in enumerate(text)) + ".")


def _scores(parser: Parser, rows: list[Utterance]) -> Result:
    scores = score(rows, parser.parse_batch([row.text for row in rows]))
    scores.pop("by_slot", None)
    by_count = scores.pop("by_slot_count", {})
    return scores | {"by_slot_count": {count: group["slot_f1"] for count, group in by_count.items() if count != "0"}}


def execute(run: Run, store: Store, sizes: dict[str, Any] | None = None) -> Result:
    """Leaves the model's card in the store. `sizes` replace the system's settings."""
    training, examples = _load(run)
    settings = SYSTEMS[run.system] | (sizes or {})
    encoder = settings.pop("encoder", None)
    with tempfile.TemporaryDirectory() as folder:
        args = hf_compslu.CompSLUTrainingArguments(folder, seed=run.seed, save_strategy="no", **settings)
        trainer = hf_compslu.CompSLUTrainer(encoder, args, training)
        trainer.train()
        if run.seed == 1 and run.split == "test" and run.system in ("default", "comp_slu"):
            trainer.evaluate(examples)
            trainer.create_model_card()
            store.path(run, "md").write_bytes(Path(folder, "README.md").read_bytes())
        parser = Parser.load(folder)
    result = {"steps": trainer.args.max_steps, **_scores(parser, examples)}
    if run.split == "validation" and run.system == "default":
        plain = parser.configured()
        plain.priors = SlotPriors(None, parser.schema)
        result["without_slot_priors"] = _scores(plain, examples)
    if run.data == "cold_start":
        unrelated = _clinc("oos_test" if run.split == "test" else "oos_val")
        result["out_of_scope_rejected"] = _scores(parser, unrelated)["out_of_scope_rejected"]
        result["own_frame_accuracy"] = _scores(parser, cold_start.training_rows())["frame_accuracy"]
        result["formal_slot_f1"] = _scores(parser, [_typed_formally(row) for row in examples])["slot_f1"]
    if run.data.endswith("_pool"):
        corpus = run.data.removesuffix("pool")
        result |= {split: _scores(parser, _rows(split)) for split in SPLITS if split.startswith(corpus)}
    if run.data == "snips_novel_combo":
        result["attention"] = parser.attention(ATTENDED_TEXT)[1].round(3).tolist()
    return result
