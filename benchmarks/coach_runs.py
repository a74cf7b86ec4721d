"""Training and scoring one Coach model on a domain that it was not trained on."""

import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import torch
from filelock import FileLock
from stored_runs import Result, Store

import hf_compslu
from hf_compslu import Parser, Schema
from hf_compslu.corpora.configs import SNIPS_DOMAINS, domain_schema
from hf_compslu.evaluation.running import evaluate_examples
from hf_compslu.training.arguments import has_fast_bf16

SYSTEMS: dict[str, dict[str, Any]] = {
    **{recipe: {"recipe": recipe} for recipe in ("coach_encoder", "coach", "coach_tr", "ct", "rzt", "bilstm_crf")},
    # The authors' code never lets the templates move the utterance's vector.
    "coach_tr_detached": {"recipe": "coach_tr", "template_warmup": 1.0},
    "coach_transformer": {"recipe": "coach", "entity_encoder": "transformer"},
    "coach_sum": {"recipe": "coach", "entity_encoder": "sum"},
}
SHOTS = {"names": 0, "values": 0, "20shot": 20, "50shot": 50}
# The paper's systems go on from their zero-shot run for a few steps, in which this share of the rows are shots.
FEW_SHOT_STEPS, SHARE_OF_SHOTS = 120, 0.4
CHECKS = 8


class Run(NamedTuple):
    """`target` is a SNIPS domain or `ner`. The setting `values` lists two values for each of its slots."""

    system: str
    target: str
    setting: str
    split: str = "test"


def config_name(target: str, shots: int) -> str:
    return f"ner_{shots}shot" if target == "ner" else f"snips_{target}_{shots}shot"


def target_schema(target: str, values: int) -> Schema:
    schema = domain_schema(config_name(target, 0), values=values)
    if target == "ner":
        return schema
    intent = SNIPS_DOMAINS[target]
    return Schema({intent: schema.intents[intent]}, {name: schema.slots[name] for name in schema.intents[intent]})


def model_of(run: Run, store: Store, sizes: dict[str, Any] | None) -> Path:
    """The folder of the run's model, which stays in the store for other settings to score or to go on from."""
    shots = SHOTS[run.setting]
    folder = store.folder / "models" / f"{run.system}-{run.target}-{shots}"
    source = model_of(run._replace(setting="names"), store, sizes) if shots and not sizes else None
    folder.parent.mkdir(exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            train = train_coach_encoder if run.system == "coach_encoder" else train_paper_system
            train(run, folder, source, sizes)
    return folder


def train_coach_encoder(run: Run, folder: Path, source: Path | None, sizes: dict[str, Any] | None) -> None:
    """As `compslu train` does, with `--from` for the shots. No target row stops it or picks a checkpoint."""
    shots = SHOTS[run.setting]
    config = config_name(run.target, shots)
    if source is None:
        hf_compslu.train(config, folder, recipe="coach_encoder", seed=1)
    else:
        examples = hf_compslu.load(config, "train").utterances[-shots:]
        hf_compslu.train(examples, folder, from_model=source, schema=target_schema(run.target, 0), seed=1)


def train_paper_system(run: Run, folder: Path, source: Path | None, sizes: dict[str, Any] | None) -> None:
    """On the sources and the shots together. As in the paper, the best checkpoint on the validation rows is kept."""
    shots = SHOTS[run.setting]
    config = config_name(run.target, shots)
    corpus = hf_compslu.load(config, "train")
    settings = SYSTEMS[run.system] | {"eval_steps": 1 / CHECKS} | (sizes or {})
    if source is not None:
        copies = round(SHARE_OF_SHOTS / (1 - SHARE_OF_SHOTS) * len(corpus.utterances) / shots)
        corpus = replace(corpus, utterances=corpus.utterances + copies * corpus.utterances[-shots:])
        settings |= {"max_steps": FEW_SHOT_STEPS, "eval_steps": 0.5}
        # The warm-up of the templates is over.
        settings |= {"template_warmup": 0.0} if run.system == "coach_tr" else {}
    encoder = settings.pop("encoder", None)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        args = hf_compslu.CompSLUTrainingArguments(
            scratch,
            seed=1,
            eval_strategy="steps",
            save_steps=settings["eval_steps"],
            save_only_model=True,
            load_best_model_at_end=True,
            metric_for_best_model="slot_f1",
            **settings,
        )
        validation = hf_compslu.load(config, "validation").utterances[:500]
        schema = domain_schema(config, values=2 if run.system == "rzt" else 0)
        hf_compslu.CompSLUTrainer(source or encoder, args, corpus, validation, schema=schema).train()
        shutil.copytree(scratch, f"{scratch}/model", ignore=shutil.ignore_patterns("checkpoint-*", "model"))
        Path(scratch, "model").replace(folder)


def execute(run: Run, store: Store, sizes: dict[str, Any] | None = None) -> Result:
    """`sizes` replace a paper's system's settings, and make it train on the shots from the start."""
    start = time.process_time()
    parser = Parser.load(model_of(run, store, sizes))
    result: Result = {"training_cpu_seconds": round(time.process_time() - start)}
    config = config_name(run.target, SHOTS[run.setting])
    examples = hf_compslu.load(config, run.split).utterances
    is_ours = run.system == "coach_encoder"
    schema = target_schema(run.target, 2 if run.setting == "values" else 0) if is_ours else None
    # The encoder scores several times as fast in bfloat16, and faster still if its weights are cast just once.
    if in_bfloat16 := is_ours and has_fast_bf16(use_cpu=True):
        for module in parser.scorer.engine.model.encoder.modules():
            if isinstance(module, torch.nn.Linear):
                module.bfloat16()
    with torch.autocast("cpu", torch.bfloat16, enabled=in_bfloat16):
        summary = evaluate_examples(parser, examples, schema=schema, origin=config).summary()
    novelty = {group: scores["slot_f1"] for group, scores in summary.get("by_slot_novelty", {}).items()}
    return result | {"scored": len(examples), "slot_f1": summary["slot_f1"], **novelty}
