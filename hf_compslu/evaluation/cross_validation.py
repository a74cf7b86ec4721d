"""Scores for data that has no test set: each example is parsed by a model that never saw it."""

import random
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hf_compslu.core.corpus import Corpus
from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.parse import Parse
from hf_compslu.core.schema import Schema, SlotSpec
from hf_compslu.core.units import split_units
from hf_compslu.core.utterance import Utterance
from hf_compslu.corpora.loading import load
from hf_compslu.evaluation.metrics import judge
from hf_compslu.evaluation.result import Evaluation
from hf_compslu.evaluation.running import combination_groups, parse_examples
from hf_compslu.parsing.parser import Parser


def cross_validate(data: Any, folds: int, train: Callable[[Corpus, Path], Parser], seed: int = 0) -> Evaluation:
    """Train on all folds but one and parse that one, in turn; then score all the parses together.

    `train` takes data and an output folder, as `hf_compslu.train` does. The models are not kept.
    """
    corpus = load(data, "train")
    examples = corpus.utterances
    fold_of = assign_folds(examples, folds, seed)
    parsed: dict[int, tuple[Parse, str]] = {}
    for fold in range(folds):
        rows = [index for index, own in enumerate(fold_of) if own == fold]
        held_out = [examples[index] for index in rows]
        kept = [example for example, own in zip(examples, fold_of, strict=True) if own != fold]
        with tempfile.TemporaryDirectory(prefix="compslu-fold-") as folder:
            parses = parse_examples(train(Corpus(kept, _schema_of(kept, corpus.schema)), Path(folder)), held_out)
        novelty = combination_groups(held_out, {example.combination for example in kept})
        parsed |= zip(rows, zip(parses, novelty, strict=True), strict=True)
    in_order = [parsed[index] for index in range(len(examples))]
    groups: dict[str, Sequence[str | int]] = {"by_fold": [fold + 1 for fold in fold_of]}
    if any(example.slots for example in examples):
        groups["by_combination"] = [novelty for _, novelty in in_order]
    return Evaluation(f"{folds}-fold cross-validation", judge(examples, [parse for parse, _ in in_order]), groups)


def assign_folds(examples: Sequence[Utterance], folds: int, seed: int = 0) -> list[int]:
    """Each example's fold. Every intent is spread evenly, and copies of a sentence stay together."""
    keys = [_wording(example.text) for example in examples]
    intent_of = {key: example.intent or "" for key, example in zip(keys, examples, strict=True)}
    if not 2 <= folds <= len(intent_of):
        raise CompSLUError(
            f"cannot make {folds} folds of {len(intent_of):,} distinct examples; "
            "cross-validation needs 2 folds or more, and an example for each"
        )
    order = list(intent_of)
    random.Random(seed).shuffle(order)
    order.sort(key=intent_of.__getitem__)
    fold_of = {key: position % folds for position, key in enumerate(order)}
    return [fold_of[key] for key in keys]


def _wording(text: str) -> tuple[str, ...]:
    """What is left of a sentence without its case, spacing and punctuation."""
    units = (text[start:end].casefold() for start, end in split_units(text))
    return tuple(unit for unit in units if unit[0].isalnum()) or (text,)


def _schema_of(kept: Sequence[Utterance], whole: Schema) -> Schema:
    """The schema less what may come from the held-out examples, which it would give away.

    That is their values, and their synonyms, since an annotation such as `[NYC](city:New York)` declares one.
    """
    inferred = Schema.infer(kept)
    slots = {}
    for name, spec in whole.slots.items():
        hidden = set(spec.seen) - set(inferred.slots.get(name, SlotSpec()).seen)
        values = {
            value: left
            for value, synonyms in spec.values.items()
            if (left := tuple(text for text in synonyms if text not in hidden)) or not synonyms
        }
        slots[name] = replace(spec, seen=(), values=values)
    return inferred.merged(Schema(slots=slots, synonyms=whole.synonyms))
