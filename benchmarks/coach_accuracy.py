"""The accuracy of Coach on SNIPS domains that it was not trained on, and on cross-domain NER.

python benchmarks/coach_accuracy.py --results results coach_encoder   # what is already stored is skipped
python benchmarks/coach_accuracy.py --results results coach coach_tr --targets get_weather --settings names
python benchmarks/coach_accuracy.py --results results                 # print the table

A run is trained for its recipe's steps and scored once: no target row stops it or picks a checkpoint. The
models stay in the results folder. For shots, `coach_encoder` adapts its source model, as `compslu train --from` does.
The paper's systems train on the sources and the shots together, as in the paper.
"""

import argparse
import json
import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path
from random import Random
from typing import Any

import torch

import hf_compslu
from hf_compslu import Parser, Schema, Utterance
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
# The shots, and the values that the schema lists for each slot.
SETTINGS = {"names": (0, 0), "values": (0, 2), "20shot": (20, 0), "50shot": (50, 0)}
NER_SETTINGS = ("names", "50shot")


def config_name(target: str, shots: int) -> str:
    return f"ner_{shots}shot" if target == "ner" else f"snips_{target}_{shots}shot"


def target_schema(target: str, values: int) -> Schema:
    schema = domain_schema(config_name(target, 0), values=values)
    if target == "ner":
        return schema
    intent = SNIPS_DOMAINS[target]
    return Schema({intent: schema.intents[intent]}, {name: schema.slots[name] for name in schema.intents[intent]})


def trained(system: str, target: str, shots: int, options: argparse.Namespace) -> Path:
    """The model's folder."""
    folder = options.results / "models" / f"{system}-{target}-{shots}-{options.seed}"
    if not folder.exists():
        data: Any = config_name(target, shots)
        settings = SYSTEMS[system] | {"seed": options.seed, "max_steps": options.steps}
        if system == "coach_encoder" and shots:
            data = hf_compslu.load(data, "train").utterances[-shots:]
            settings |= {"from_model": trained(system, target, 0, options), "schema": target_schema(target, 0)}
        hf_compslu.train(data, folder, **settings)
    return folder


def sampled(examples: list[Utterance], rows: int | None) -> list[Utterance]:
    return Random(0).sample(examples, min(rows or len(examples), len(examples)))


def execute(system: str, target: str, setting: str, options: argparse.Namespace) -> dict[str, Any]:
    shots, values = SETTINGS[setting]
    start = time.process_time()
    parser = Parser.load(trained(system, target, shots, options))
    result: dict[str, Any] = {"training_cpu_seconds": round(time.process_time() - start)}
    config = config_name(target, shots)
    examples = sampled(hf_compslu.load(config, options.split).utterances, options.rows)
    # bilstm_crf has only the slots of its training, and misses any other.
    schema = None if system == "bilstm_crf" else target_schema(target, values)
    # The encoder scores four times as fast in bfloat16.
    with torch.autocast("cpu", torch.bfloat16, enabled=system == "coach_encoder" and has_fast_bf16(use_cpu=True)):
        summary = evaluate_examples(parser, examples, schema=schema, origin=config).summary()
    novelty = {group: scores["slot_f1"] for group, scores in summary.get("by_slot_novelty", {}).items()}
    return result | {"scored": len(examples), "slot_f1": summary["slot_f1"], **novelty}


def print_table(results: Path) -> None:
    table: dict[tuple[str, ...], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for path in sorted(results.glob("*.json")):
        run = json.loads(path.read_text())
        rows = f"{run['split']}, {run['rows'] or 'all'} rows"
        table[rows, run["system"], run["setting"]][run["target"]].append(100 * run["slot_f1"])
    columns = [*SNIPS_DOMAINS, "mean", "ner"]
    print(f"| Scored on | System | Setting | {' | '.join(columns)} |\n|---|---|---|{'--:|' * len(columns)}")
    for key in sorted(table, key=lambda key: (*key[:2], list(SETTINGS).index(key[2]))):
        scores = {target: statistics.mean(seeds) for target, seeds in table[key].items()}
        if scores.keys() >= SNIPS_DOMAINS.keys():
            scores["mean"] = statistics.mean(scores[domain] for domain in SNIPS_DOMAINS)
        print(f"| {' | '.join([*key, *(f'{scores[name]:.1f}' if name in scores else '' for name in columns)])} |")


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    arguments.add_argument("systems", nargs="*", metavar="SYSTEM", help=f"any of {', '.join(SYSTEMS)}")
    arguments.add_argument("--results", type=Path, required=True)
    arguments.add_argument("--targets", nargs="+", choices=[*SNIPS_DOMAINS, "ner"], default=[*SNIPS_DOMAINS, "ner"])
    arguments.add_argument("--settings", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    arguments.add_argument("--split", choices=["validation", "test"], default="test")
    arguments.add_argument("--rows", type=int, help="score a fixed random sample of each split; by default, all of it")
    arguments.add_argument("--steps", type=int, default=-1, help="in place of the recipe's; use a new results folder")
    arguments.add_argument("--seed", type=int, default=1)
    options = arguments.parse_args()
    options.results.mkdir(parents=True, exist_ok=True)
    for system in options.systems:
        for setting in options.settings:
            for target in options.targets:
                run = {"system": system, "target": target, "setting": setting}
                run |= {"split": options.split, "rows": options.rows, "seed": options.seed}
                path = options.results / f"{'-'.join(map(str, run.values()))}.json"
                if not path.exists() and (target != "ner" or setting in NER_SETTINGS):
                    print(path.stem, file=sys.stderr)
                    path.write_text(json.dumps(run | execute(system, target, setting, options)))
    print_table(options.results)


if __name__ == "__main__":
    main()
