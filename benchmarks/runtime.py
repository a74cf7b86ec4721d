"""The speed of an export, text in and parse out, beside the alternatives in one run on Linux.

python benchmarks/runtime.py cold --rasa-python rasa-venv/bin/python

`cold` is the output of `training_cost.py`. The models that are derived from it are kept there for the next run.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cold_start
from one_process import run_in_new_process
from processes import COMPSLU, Server, serving_compslu
from rasa_peer import RasaPeer
from stock_runtimes import PlainOnnx, StockPipeline
from transformers import pipeline

from hf_compslu import Parser
from hf_compslu.evaluation.metrics import score
from hf_compslu.formats import write_jsonl

ROUNDS = 5
LISTED_VALUES = 100_000


def prepare(folder: Path) -> None:
    """Export the cold-start model, and a briefly trained one whose rows are dealt among 64 intents."""
    if not (folder / "64-intents").exists():
        rows = [replace(row, intent=f"intent_{index % 64}") for index, row in enumerate(cold_start.training_rows())]
        write_jsonl(rows, folder / "64-intents.jsonl")
        command = [COMPSLU, "train", folder / "64-intents.jsonl", "--steps", "200", "--output", folder / "64-intents"]
        subprocess.run(command, check=True)
    # Intents dealt by turns mean nothing, so that model's accuracy does not matter.
    for name, precision in (("compslu", "auto"), ("64-intents", "int8")):
        if not (export := folder / f"{name}-export").exists():
            subprocess.run([COMPSLU, "export", folder / name, "--precision", precision, "--output", export], check=True)


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def race(contenders: dict[str, Any], texts: Sequence[str]) -> dict[str, tuple[float, float]]:
    """Each one's median milliseconds a text, and its texts a second in bulk. They take turns, to share any noise."""
    alone: dict[str, list[float]] = {name: [] for name in contenders}
    bulk: dict[str, list[float]] = {name: [] for name in contenders}
    for turn in range(ROUNDS):
        for name, contender in contenders.items():
            time.sleep(0.2)  # Until the last one's threads have stopped spinning.
            alone[name] += [seconds(contender.parse, text) for text in texts[turn::ROUNDS]]
            bulk[name].append(seconds(contender.parse_batch, texts))
    median = statistics.median
    return {name: (median(alone[name]) * 1000, len(texts) / median(bulk[name])) for name in contenders}


def print_race(title: str, contenders: dict[str, Any], texts: Sequence[str]) -> None:
    """The ratios are those of the first contender over each."""
    print(f"\n| {title} | Median ms | Texts a second | Latency ratio | Bulk ratio |\n|---|---|---|---|---|")
    results = race(contenders, texts)
    our_ms, our_rate = next(iter(results.values()))
    for name, (ms, rate) in results.items():
        print(f"| {name} | {ms:.2f} | {rate:,.0f} | {ms / our_ms:.1f} | {our_rate / rate:.1f} |", flush=True)


def against_libraries(folder: Path, texts: list[str]) -> None:
    checkpoint = folder / "compslu"
    slu = pipeline("slu", model=str(checkpoint))
    contenders = {
        "Export": Parser.load(folder / "compslu-export"),
        "Plain float32 ONNX": PlainOnnx(checkpoint, folder / "plain.onnx"),
        "`slu` pipeline": SimpleNamespace(parse=slu, parse_batch=slu),
        "Token-classification pipeline": StockPipeline(checkpoint),
    }
    print_race("One sentence", contenders, texts)
    print_race("Eight sentences", contenders, [" ".join(texts[at : at + 8]) for at in range(0, len(texts), 8)])


def with_large_schemas(folder: Path, texts: list[str]) -> None:
    export = Parser.load(folder / "compslu-export")
    chance = random.Random(0)
    words = sorted({word for row in cold_start.training_rows() for word in row.text.split()})
    values: set[str] = set()
    while len(values) < LISTED_VALUES:
        values.add(" ".join(chance.sample(words, chance.randint(2, 3))))
    start = time.perf_counter()
    listed = export.with_schema({"slots": {"object_name": {"values": sorted(values)}}})
    adding = time.perf_counter() - start
    contenders = {
        "7 intents": export,
        "64 intents": Parser.load(folder / "64-intents-export"),
        f"{LISTED_VALUES:,} listed values": listed,
    }
    print_race("Schema", contenders, texts)
    print(f"\nAdding the list took {adding:.1f} s.")


def against_checkpoint(folder: Path, texts: list[str]) -> None:
    print("\n| SNIPS test set | Slot F1 | Intent accuracy | Frame accuracy | MB |\n|---|---|---|---|---|")
    for name, model in (("Checkpoint", folder / "compslu"), ("Export", folder / "compslu-export")):
        scores = score(cold_start.held_out_rows(), Parser.load(model).parse_batch(texts))
        figures = [f"{100 * scores[key]:.2f}" for key in ("slot_f1", "intent_accuracy", "frame_accuracy")]
        print(f"| {name} | {' | '.join(figures)} | {sum(path.stat().st_size for path in model.iterdir()) / 1e6:.0f} |")


def over_http(server: Server, texts: Sequence[str]) -> dict[str, float]:
    connection = HTTPConnection("127.0.0.1", server.port)

    def ask(text: str) -> None:
        connection.request("POST", "/model/parse", json.dumps({"text": text}).encode())
        assert json.load(connection.getresponse())["text"] == text

    median = statistics.median(seconds(ask, text) for text in texts)
    return {"median_ms": median * 1000, "start_seconds": server.start_seconds, "memory_mb": server.memory_mb()}


def against_rasa(python: Path, folder: Path, texts: list[str]) -> None:
    peer, export = RasaPeer(python, folder / "rasa"), folder / "compslu-export"
    results = {"in process": [peer.run(texts), run_in_new_process(sys.executable, "compslu", export, texts)]}
    results["over HTTP"] = []
    for serving in (peer.serving(), serving_compslu(export)):
        with serving as server:
            results["over HTTP"].append(over_http(server, texts))
    print("\n| | Median ms | Seconds to the first parse | Resident MB |\n|---|---|---|---|")
    for way, reports in results.items():
        theirs, ours = ([report[key] for key in ("median_ms", "start_seconds", "memory_mb")] for report in reports)
        print("| Rasa DIET, {} | {:.2f} | {:.2f} | {:.0f} |".format(way, *theirs))
        print("| Export, {} | {:.2f} | {:.2f} | {:.0f} |".format(way, *ours))
        print("| Ratio | {:.1f} | {:.1f} | {:.1f} |".format(*(a / b for a, b in zip(theirs, ours, strict=True))))


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    arguments.add_argument("folder", type=Path)
    arguments.add_argument(
        "--rasa-python", type=Path, help="a Python that has rasa==3.6.21; without it, Rasa is left out"
    )
    arguments.add_argument("--only", nargs="*", choices=["libraries", "schemas", "accuracy", "rasa"])
    options = arguments.parse_args()
    parts = {"libraries": against_libraries, "schemas": with_large_schemas, "accuracy": against_checkpoint}
    if options.rasa_python:
        parts["rasa"] = partial(against_rasa, options.rasa_python)
    prepare(options.folder)
    texts = [row.text for row in cold_start.held_out_rows()]
    for name, part in parts.items():
        if options.only is None or name in options.only:
            part(options.folder, texts)


if __name__ == "__main__":
    main()
