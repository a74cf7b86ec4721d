"""The scores as an `evaluate` metric, which needs no Hub. Importing `evaluate` imports torch, so it lives apart."""

import json
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import evaluate
from datasets import Features, Value
from seqeval.metrics.sequence_labeling import precision_recall_fscore_support

from hf_compslu.core.parse import Parse
from hf_compslu.core.tags import slots_to_tags
from hf_compslu.core.utterance import Slot, Utterance
from hf_compslu.corpora.loading import load
from hf_compslu.evaluation.metrics import Outcome, judge, summarize

_INPUTS = """
Args:
    predictions: parses, as `Parser` and the `slu` pipeline give them.
    references: the labelled examples: `Utterance`s, dicts of the native JSONL, or a dataset with tokens and tags.
Returns:
    `slot_f1`, `slot_precision` and `slot_recall` from seqeval, and the other scores of `metrics.score`.
"""


class SLUMetric(evaluate.Metric):
    """`SLUMetric().compute(predictions=parses, references=examples)`"""

    def __init__(self, *, num_process: int = 1, **options: Any) -> None:
        # On disk, two runs at once would wait for each other's lock.
        super().__init__(num_process=num_process, **{"keep_in_memory": num_process == 1, **options})

    def _info(self) -> evaluate.MetricInfo:
        # Rows are kept as JSON: a slot's value may be text or a number, which no Arrow column holds.
        return evaluate.MetricInfo(
            description="Exact-span slot F1, token F1, intent accuracy and frame accuracy.",
            citation="",
            inputs_description=_INPUTS,
            features=Features({"predictions": Value("string"), "references": Value("string")}),
        )

    def add(self, *, prediction: Parse, reference: Any) -> None:
        """Add one parse and its example."""
        self.add_batch(predictions=[prediction], references=[reference])

    def add_batch(self, *, predictions: Sequence[Parse], references: Any) -> None:
        """Add parses and their examples."""
        super().add_batch(
            predictions=[json.dumps(parse) for parse in predictions],
            references=[json.dumps([row.text, row.intent, row.slots]) for row in load(references, "test").utterances],
        )

    def _compute(self, *, predictions: list[str], references: list[str]) -> dict[str, Any]:
        gold = [
            Utterance(text, intent, tuple(Slot(*slot) for slot in slots))
            for text, intent, slots in map(json.loads, references)
        ]
        outcomes = judge(gold, [json.loads(parse) for parse in predictions])
        scores = summarize(outcomes)
        if "slot_f1" in scores:
            *values, _ = precision_recall_fscore_support(*_tag_rows(outcomes), average="micro", zero_division=0)
            scores |= dict(zip(("slot_precision", "slot_recall", "slot_f1"), map(float, values), strict=True))
        return scores


def _tag_rows(outcomes: Sequence[Outcome]) -> tuple[list[list[str]], list[list[str]]]:
    """Gold and predicted BIO tags, with the text cut at every span's edges, so that no tokenizer blurs an offset.

    Each slot type has a row of its own, so that spans of two types may overlap.
    """
    gold, predicted = [], []
    for outcome in outcomes:
        spans = outcome.expected | outcome.found
        pieces = list(pairwise(sorted({edge for slot in spans for edge in (slot.start, slot.end)})))
        for name in {slot.name for slot in spans}:
            gold.append(slots_to_tags((slot for slot in outcome.expected if slot.name == name), pieces))
            predicted.append(slots_to_tags((slot for slot in outcome.found if slot.name == name), pieces))
    return gold, predicted
