"""How closely an export follows its checkpoint."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.parse import Parse
from hf_compslu.core.utterance import Utterance
from hf_compslu.evaluation.metrics import score
from hf_compslu.parsing.calibration import Floats, softmax
from hf_compslu.parsing.encoding import Encoded
from hf_compslu.parsing.parser import Parser, batches_by_length

_MADE_UP_TEXTS = 500
_LINKS = ("", "", "the", "to", "in", "for", "at", "with", "and", "please")
# Drift is the share of probability that moves, and so bounds the share of likely answers that change.
MOST_DRIFT = 0.01
MOST_LOSS = 0.003
_SCORES = ("slot_f1", "intent_accuracy")


class Reading(NamedTuple):
    parses: list[Parse]
    probabilities: list[Floats]  # (units, tags), and (texts, intents) if there are intents
    scores: dict[str, float]  # empty without labels


class Comparison(NamedTuple):
    drift: float
    same_parses: float
    losses: dict[str, float]

    @property
    def acceptable(self) -> bool:
        return self.drift <= MOST_DRIFT and all(loss <= MOST_LOSS for loss in self.losses.values())

    def __str__(self) -> str:
        changes = "".join(f", {name.replace('_', ' ')} {0 - 100 * loss:+.2f}" for name, loss in self.losses.items())
        return f"{self.same_parses:.1%} of parses the same, drift {self.drift:.2%}{changes}"


def made_up_texts(parser: Parser) -> list[str]:
    """Rough sentences from the schema. The model is less sure of them than of real ones, so they drift more."""
    chance, schema = random.Random(0), parser.schema
    values = {name: [*spec.seen, *spec.listed] or [schema.description(name)] for name, spec in schema.slots.items()}
    intents = list(schema.intents.items()) or [("", tuple(schema.slots))]
    texts = []
    for _ in range(_MADE_UP_TEXTS):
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


def read(parser: Parser, encoded: Sequence[Encoded], labelled: Sequence[Utterance]) -> Reading:
    """What a parser makes of the texts. `labelled` is either their examples or empty."""
    batches = [parser.scorer.score([encoded[index] for index in batch], None) for batch in batches_by_length(encoded)]
    logits = [[batch.tags for batch in batches], [batch.intents for batch in batches if batch.intents is not None]]
    parses = parser.parse_batch([each.text for each in encoded])
    scores = score(labelled, parses) if labelled else {}
    probabilities = [softmax(np.concatenate(parts)) for parts in logits if parts]
    return Reading(parses, probabilities, {name: scores[name] for name in _SCORES if name in scores})


def compare(checkpoint: Reading, export: Reading) -> Comparison:
    pairs = zip(checkpoint.probabilities, export.probabilities, strict=True)
    drift = np.max([np.abs(before - after).sum(1).mean() / 2 for before, after in pairs])
    same = np.mean([_frame(a) == _frame(b) for a, b in zip(checkpoint.parses, export.parses, strict=True)])
    losses = {name: before - export.scores.get(name, 0) for name, before in checkpoint.scores.items()}
    return Comparison(float(drift), float(same), losses)


def _frame(parse: Parse) -> object:
    return parse["intent"], [(slot["name"], slot["start"], slot["end"]) for slot in parse["slots"]]
