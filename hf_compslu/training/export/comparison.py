"""How closely an export follows its checkpoint."""

import copy
import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.parse import Parse
from hf_compslu.core.utterance import Utterance
from hf_compslu.evaluation.metrics import score
from hf_compslu.parsing.calibration import Floats, softmax
from hf_compslu.parsing.encoding import Encoded
from hf_compslu.parsing.parser import Parser
from hf_compslu.parsing.scoring import Arrays, Engine, Scorer, Scores

_LINKS = ("", "", "the", "to", "in", "for", "at", "with", "and", "please")
# Drift is the share of probability that moves. With noise added to the weights, 0.3 F1 was lost at about 3%.
MOST_DRIFT = 0.02
MOST_LOSS = 0.003
_SCORES = ("slot_f1", "intent_accuracy")


class Reading(NamedTuple):
    parses: list[Parse]
    probabilities: dict[str, Floats]  # (units, tags), and (texts, intents and none)
    scores: dict[str, float]  # empty without labels


class Comparison(NamedTuple):
    drift: dict[str, float]
    same_parses: float
    losses: dict[str, float]

    @property
    def acceptable(self) -> bool:
        close = all(drift <= MOST_DRIFT for drift in self.drift.values())
        return close and all(loss <= MOST_LOSS for loss in self.losses.values())

    def __str__(self) -> str:
        changes = "".join(f", {name.replace('_', ' ')} {0 - 100 * loss:+.2f}" for name, loss in self.losses.items())
        drifts = "".join(f", {kind} drift {drift:.2%}" for kind, drift in self.drift.items())
        return f"{self.same_parses:.1%} of parses the same{drifts}{changes}"


class _Recorder:
    """A scorer that keeps its scores, so that one pass gives both them and the parses."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self.batches: list[Any] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._scorer, name)

    def score(self, batch: Sequence[Encoded], intents: Sequence[str] | None) -> Scores:
        scores = self._scorer.score(batch, intents)
        self.batches.append(scores)
        return scores


def made_up_texts(parser: Parser, count: int) -> list[str]:
    """Rough sentences from the schema. The model is less sure of them than of real ones, so they drift more."""
    chance, schema = random.Random(0), parser.schema
    values = {name: [*spec.seen, *spec.listed] or [schema.description(name)] for name, spec in schema.slots.items()}
    intents = list(schema.intents.items()) or [("", tuple(schema.slots))]
    texts = []
    for _ in range(count):
        intent, names = chance.choice(intents)
        words = [schema.description(intent)]
        for name in chance.sample(names, min(len(names), chance.randint(1, 4))):
            words += [chance.choice(_LINKS), chance.choice(values[name])]
        texts.append(" ".join(filter(None, [*words, chance.choice(_LINKS)])))
    return [text for text in texts if _fits(parser, text)]


def _fits(parser: Parser, text: str) -> bool:
    try:
        return bool(parser.scorer.encoder.encode(text).units)
    except CompSLUError:
        return False


def read(parser: Parser, texts: Sequence[str], labelled: Sequence[Utterance]) -> Reading:
    """What a parser makes of the texts. `labelled` is either their examples or empty."""
    recording = copy.copy(parser)
    recording.scorer = recorder = _Recorder(parser.scorer)
    parses, batches = recording.parse_batch(texts), recorder.batches
    probabilities = {"tags": softmax(np.concatenate([batch.tags for batch in batches]))}
    if parser.intents:
        calibrated = parser.calibration.intent_scores
        chances = np.concatenate([calibrated(batch.intents, batch.none, batch.novelty) for batch in batches])
        probabilities["intents"] = np.column_stack([chances, 1 - chances.sum(1)])
    scores = score(labelled, parses) if labelled else {}
    return Reading(parses, probabilities, {name: scores[name] for name in _SCORES if name in scores})


def novelty_shift(checkpoint: Engine, export: Engine, examples: Sequence[Arrays]) -> float:
    """Rounding makes every text look a little more novel, so the export would reject more of them."""
    return float(np.mean([export.run(inputs)["novelty"] - checkpoint.run(inputs)["novelty"] for inputs in examples]))


def compare(checkpoint: Reading, export: Reading) -> Comparison:
    drift = {
        kind: float(np.abs(before - export.probabilities[kind]).sum(1).mean() / 2)
        for kind, before in checkpoint.probabilities.items()
    }
    same = np.mean([_frame(a) == _frame(b) for a, b in zip(checkpoint.parses, export.parses, strict=True)])
    losses = {name: before - export.scores.get(name, 0) for name, before in checkpoint.scores.items()}
    return Comparison(drift, float(same), losses)


def _frame(parse: Parse) -> object:
    return parse["intent"], [(slot["name"], slot["start"], slot["end"]) for slot in parse["slots"]]
