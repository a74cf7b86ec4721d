"""Logits as probabilities that can be taken at their word."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]


def softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def logit(probabilities: Floats) -> Floats:
    clipped = np.clip(probabilities, 1e-7, 1 - 1e-7)
    return np.log(clipped / (1 - clipped))


@dataclass(frozen=True)
class Calibration:
    """Fitted in training, on examples that the model had not yet seen. The defaults change and reject nothing."""

    threshold: float = 0.0  # the score under which there is no intent
    slot_threshold: float = 0.0  # the score under which a slot is left out
    intent_temperature: float = 1.0
    slot_slope: float = 1.0
    slot_offset: float = 0.0
    novelty_slope: float = 0.0
    novelty_midpoint: float = 0.0

    def intent_scores(self, logits: Floats, none_logit: Floats | None, novelty: Floats | None) -> Floats:
        """(batch, intents): the chance of each intent. What a row lacks of 1 is the chance that none is meant."""
        choices = logits if none_logit is None else np.concatenate([logits, none_logit[:, None]], 1)
        scores = softmax(choices / self.intent_temperature)[:, : logits.shape[1]]
        if novelty is None or not self.novelty_slope:
            return scores
        return scores * sigmoid(self.novelty_slope * (self.novelty_midpoint - novelty))[:, None]

    def slot_scores(self, weakest: Floats) -> Floats:
        """The chance that a span is exactly right, from the probability of its least certain tag."""
        return sigmoid(self.slot_slope * logit(weakest) + self.slot_offset)
