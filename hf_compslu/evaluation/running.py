"""Getting a system's parses of labelled data: from a model, or from a file of another engine's answers."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import track

from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.parse import Parse
from hf_compslu.core.utterance import Utterance
from hf_compslu.corpora.configs import CONFIGS, seen_and_unseen
from hf_compslu.corpora.loading import load
from hf_compslu.evaluation.metrics import judge
from hf_compslu.evaluation.predictions import read_predictions
from hf_compslu.evaluation.result import Evaluation
from hf_compslu.parsing.parser import Parser

_STEP = 256
_GIVEN_INTENT = "The model has no intent head, so it was told each example's intent."


def evaluate(system: Any, data: Any, *, schema: Any = None) -> Evaluation:
    """Score a `Parser`, a model's folder or Hub id, or a file of predictions, on the test split of `data`.

    `schema` adds to a model's own.
    """
    return evaluate_examples(system, load(data, "test").utterances, schema=schema, origin=data)


def evaluate_examples(system: Any, gold: Sequence[Utterance], *, schema: Any = None, origin: Any = None) -> Evaluation:
    """As `evaluate`, for examples that have been read from `origin`."""
    if not gold:
        raise CompSLUError("the data holds no examples to score")
    groups: dict[str, Sequence[str | int]] = {}
    if isinstance(origin, str) and origin in CONFIGS and CONFIGS[origin].domain is not None:
        seen = set(seen_and_unseen(origin, gold)[0])
        groups["by_slot_novelty"] = ["seen" if example in seen else "unseen" for example in gold]
    if is_predictions_file(system):
        return Evaluation(str(system), judge(gold, read_predictions(Path(system), gold)), groups)

    is_named = isinstance(system, str | os.PathLike)
    parser = Parser.load(system) if is_named else system
    if schema is not None:
        parser = parser.with_schema(schema)
    if parser.combinations and any(example.slots for example in gold):
        groups["by_combination"] = combination_groups(gold, parser.combinations)
    outcomes = judge(gold, parse_examples(parser, gold))
    return Evaluation(str(system) if is_named else "model", outcomes, groups, notes_on(parser, gold), parser)


def is_predictions_file(system: Any) -> bool:
    return isinstance(system, str | os.PathLike) and Path(system).suffix.lower() in (".json", ".jsonl", ".ndjson")


def parse_examples(parser: Parser, examples: Sequence[Utterance]) -> list[Parse]:
    """Parse each example's text. A model that has domains but no intent head is told the example's intent."""
    by_domain: dict[str | None, list[int]] = {}
    for index, example in enumerate(examples):
        by_domain.setdefault(_domain(parser, example), []).append(index)
    steps = [(domain, rows[at : at + _STEP]) for domain, rows in by_domain.items() for at in range(0, len(rows), _STEP)]
    console = Console(stderr=True)
    parses: dict[int, Parse] = {}
    for domain, rows in track(steps, "Parsing", console=console, transient=True, disable=not console.is_terminal):
        batch = parser.parse_batch([examples[row].text for row in rows], intent=domain)
        for row, parse in zip(rows, batch, strict=True):
            # An intent that the model was told is no prediction, and must earn no score.
            parses[row] = parse if domain is None else {**parse, "intent": None, "ranking": []}
    return [parses[index] for index in range(len(examples))]


def combination_groups(examples: Sequence[Utterance], seen: Collection[frozenset[str]]) -> list[str]:
    return ["seen" if example.combination in seen else "novel" for example in examples]


def notes_on(parser: Parser, examples: Sequence[Utterance]) -> tuple[str, ...]:
    """What the reader of the scores should know about how this model met this data."""
    notes = [_GIVEN_INTENT] if any(_domain(parser, example) for example in examples) else []
    intents = {example.intent for example in examples if example.intent is not None} if parser.intents else set()
    unknown = {
        "Intents": intents - set(parser.intents),
        "Slots": {slot.name for example in examples for slot in example.slots} - set(parser.schema.slots),
    }
    notes += [
        f"{kind} that the model does not know count as missed: {', '.join(sorted(names))}."
        for kind, names in unknown.items()
        if names
    ]
    return tuple(notes)


def _domain(parser: Parser, example: Utterance) -> str | None:
    return example.intent if not parser.intents and example.intent in parser.schema.intents else None
