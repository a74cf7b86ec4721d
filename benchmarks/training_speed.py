"""Examples a second in training on ATIS at batch 32: this Trainer against the stock one, on the same encoder.

python benchmarks/training_speed.py [--encoder NAME] [--steps N]

Each system runs in a process of its own, so that its peak memory is its own. Linux only.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import processes

DATA = "atis_standard"
SPLIT = "atis_novel_combo"
PAPER_STEPS = 4000  # the fewest that Ray et al. use
WARM_UP = 3
SYSTEMS = {
    "stock, dynamic padding": {"bf16": False},
    "stock, padded to 50": {"bf16": False, "padded_to": 50},
    "bert_slu in float32": {"recipe": "bert_slu", "bf16": False},
    "stock, dynamic padding, bfloat16": {"bf16": True},
    "bert_slu": {"recipe": "bert_slu"},
}


def stock_trainer(encoder: str, common: dict[str, Any], bf16: bool, padded_to: int | None = None) -> Any:
    import transformers
    from datasets import load_dataset

    import hf_compslu  # noqa: F401

    rows = load_dataset("compslu", DATA, split="train[:1024]")
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)

    def encode(row: dict[str, Any]) -> dict[str, Any]:
        encoded = tokenizer(row["tokens"], is_split_into_words=True, truncation=True, max_length=padded_to)
        words = encoded.word_ids()
        firsts = [None if word == before else word for before, word in pairwise([None, *words])]
        return {**encoded, "labels": [-100 if word is None else row["tags"][word] for word in firsts]}

    labels = rows.features["tags"].feature.num_classes
    padding = {"padding": "max_length", "max_length": padded_to} if padded_to else {}
    return transformers.Trainer(
        transformers.AutoModelForTokenClassification.from_pretrained(encoder, num_labels=labels),
        transformers.TrainingArguments(**common, use_cpu=True, bf16=bf16),
        transformers.DataCollatorForTokenClassification(tokenizer, **padding),
        rows.map(encode, remove_columns=rows.column_names),
    )


def our_trainer(encoder: str, common: dict[str, Any], **settings: Any) -> Any:
    import hf_compslu

    args = hf_compslu.CompSLUTrainingArguments(**common, **settings, use_cpu=True)
    return hf_compslu.CompSLUTrainer(encoder, args, hf_compslu.load(DATA).utterances[:1024])


@contextmanager
def timed_steps(trainer: Any) -> Iterator[list[float]]:
    from transformers import TrainerCallback

    ends: list[float] = []

    class Clock(TrainerCallback):
        def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
            ends.append(time.perf_counter())

    trainer.add_callback(Clock())
    seconds: list[float] = []
    yield seconds
    seconds += [end - start for start, end in pairwise(ends)][WARM_UP - 1 :]


def attention_overhead(encoder: str, common: dict[str, Any]) -> float:
    """Whole steps with and without the two terms, in turn on the same batches, so that drift cancels out."""
    trainer = our_trainer(encoder, common, recipe="comp_slu")
    model, optimizer, args = trainer.model.train(), trainer.create_optimizer(), trainer.args
    weights, ratios = (args.slot_pair_weight, args.non_degenerate_weight), []
    for _, batch in zip(range(args.max_steps), trainer.get_train_dataloader(), strict=False):
        seconds = []
        for args.slot_pair_weight, args.non_degenerate_weight in (weights, (0, 0), weights, weights, (0, 0)):
            start = time.perf_counter()
            trainer.compute_loss(model, batch).backward()
            trainer.accelerator.clip_grad_norm_(model.parameters(), args.max_grad_norm)
            optimizer.step()
            model.zero_grad()
            seconds.append(time.perf_counter() - start)
        ratios.append((seconds[2] + seconds[3]) / (seconds[1] + seconds[4]))  # The first warms up this shape.
    return statistics.median(ratios) - 1


def measure(system: str, encoder: str, steps: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        common = {"output_dir": folder, "per_device_train_batch_size": 32, "max_steps": steps + WARM_UP}
        common |= {"save_strategy": "no", "logging_strategy": "no", "disable_tqdm": True}
        if system == "attention":
            return {"overhead": attention_overhead(encoder, common | {"max_steps": max(steps // 5, 3)})}
        settings = SYSTEMS[system]
        trainer = (our_trainer if "recipe" in settings else stock_trainer)(encoder, common, **settings)
        with timed_steps(trainer) as seconds:
            trainer.train()
    return {"rate": 32 / statistics.mean(seconds), "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    arguments.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    arguments.add_argument("--steps", type=int, default=29)
    arguments.add_argument("--whole-run", action="store_true", help=f"also time `compslu train {SPLIT}`")
    arguments.add_argument("--one", help=argparse.SUPPRESS)
    options = arguments.parse_args()
    if options.one:
        print(json.dumps(measure(options.one, options.encoder, options.steps)))
        return

    def run(system: str) -> dict[str, float]:
        command = [sys.executable, __file__, *sys.argv[1:], "--one", system]
        return json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL).splitlines()[-1])

    from hf_compslu.training.arguments import has_fast_bf16

    # A CPU without bfloat16 would only emulate it.
    in_float32 = [system for system, settings in SYSTEMS.items() if settings.get("bf16") is False]
    results = {system: run(system) for system in (SYSTEMS if has_fast_bf16(use_cpu=True) else in_float32)}
    dynamic, padded = (results[system]["rate"] for system in list(SYSTEMS)[:2])
    print("| | Examples a second | To dynamic padding | To padding to 50 | Peak MB |\n|---|--:|--:|--:|--:|")
    for system, result in results.items():
        rate = result["rate"]
        print(f"| {system} | {rate:.1f} | {rate / dynamic:.2f} | {rate / padded:.2f} | {result['peak_mb']:.0f} |")
    print(f"\nThe two attention terms add {run('attention')['overhead']:.1%} to a step.")
    if options.whole_run:
        with tempfile.TemporaryDirectory() as folder:
            ours = processes.measure([processes.COMPSLU, "train", SPLIT, "--output", folder]).wall_seconds
        paper = PAPER_STEPS * 32 / dynamic
        print(
            f"The default recipe takes {ours:.0f} s: 1/{paper / ours:.0f} of {PAPER_STEPS} stock steps ({paper:.0f} s)."
        )


if __name__ == "__main__":
    main()
