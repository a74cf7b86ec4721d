"""Fitting the scores of a model to how often it is right, with no validation file.

A few examples are held out of the first part of the run. The model is measured on them, and then learns them too. Every
estimate leans on a prior, which decides where the examples are too few.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

import numpy as np
from scipy.optimize import minimize

from hf_compslu.core.tags import slots_to_tags, tags_to_slots
from hf_compslu.core.utterance import Slot, Utterance
from hf_compslu.parsing.calibration import Calibration, Floats, logit, softmax
from hf_compslu.parsing.encoding import Encoded
from hf_compslu.parsing.priors import SlotPriors
from hf_compslu.parsing.scoring import Scorer

THRESHOLD = 0.3

# A slot that is less likely than this is noise. A higher bar would raise F1 a little, but spoil more whole parses.
_SLOT_THRESHOLD = 0.15
_HELD_OUT_SHARE = 0.15
_MOST_HELD_OUT = 400
_KEPT_OF_EACH_LABEL = 3
# Rejection sets in this many deviations above the mean novelty of unseen in-scope examples.
_NOVELTY_DEVIATIONS = 2.0
# Unrelated requests are about as novel as random words, and seldom this much less so.
_BELOW_RANDOM_WORDS = 0.45
# Where many examples are unlike the rest, as small talk is, it moves out to a margin past this share of them. It stays
# that margin short of random words.
_SHARE_KEPT_IN_SCOPE, _MARGIN = 0.9, 0.1
_NOVELTY_STEEPNESS = 8.0
# Each with the number of examples that it counts for.
_PRIOR_NOVELTY_MEAN = (0.5, 30)
_PRIOR_NOVELTY_DEVIATION = (0.35, 300)
_BATCH = 64


def hold_out(utterances: Sequence[Utterance], seed: int) -> list[int]:
    """Rows that stand for new input: their text occurs once, and their labels keep enough other examples."""
    texts = Counter(utterance.text.casefold() for utterance in utterances)
    left = Counter(label for utterance in utterances for label in _labels(utterance))
    wanted = min(round(_HELD_OUT_SHARE * len(utterances)), _MOST_HELD_OUT)
    rows: list[int] = []
    for row in Random(f"held out {seed}").sample(range(len(utterances)), len(utterances)):
        utterance = utterances[row]
        if len(rows) == wanted:
            break
        is_new = texts[utterance.text.casefold()] == 1 and utterance.text.strip()
        if is_new and all(left[label] > _KEPT_OF_EACH_LABEL for label in _labels(utterance)):
            left.subtract(_labels(utterance))
            rows.append(row)
    return rows


def _labels(utterance: Utterance) -> list[tuple[str, str | None]]:
    return [("intent", utterance.intent), *(("slot", name) for name in utterance.combination)]


def calibrate(
    scorer: Scorer, unseen: Sequence[Utterance], priors: SlotPriors, random_words: Sequence[Encoded]
) -> Calibration:
    """Fit on examples that the scorer's model has not been trained on."""
    intent_logits, intents, novelties, spans = [], [], [], []
    names = list(scorer.schema.slots)
    for at in range(0, len(unseen), _BATCH):
        examples = unseen[at : at + _BATCH]
        batch = [scorer.encoder.encode(example.text) for example in examples]
        scores = scorer.score(batch, None)
        decoded = priors.decode(scores.tags, [len(encoded.units) for encoded in batch], scores.intents)
        for row, (example, encoded, found) in enumerate(zip(examples, batch, decoded, strict=True)):
            units = encoded.units
            gold = tags_to_slots(slots_to_tags(example.slots, units), units)
            for slot, start, end, weakest in found:
                spans.append((weakest, Slot(names[slot], units[start][0], units[end - 1][1]) in gold))
            if example.intent is not None and scores.intents is not None and scores.novelty is not None:
                intent_logits.append(scores.intents[row])
                intents.append(scorer.intents.index(example.intent))
                novelties.append(scores.novelty[row])
    slope, offset = _fit_slots(np.array(spans).reshape(-1, 2))
    mean, deviation = _fit_novelty(np.array(novelties, np.float64))
    midpoint = mean + _NOVELTY_DEVIATIONS * deviation
    if novelties and (unrelated := _median_novelty(scorer, random_words)) is not None:
        wanted = float(np.quantile(novelties, _SHARE_KEPT_IN_SCOPE)) + _MARGIN
        midpoint = max(midpoint, min(wanted, unrelated - _MARGIN))
    return Calibration(
        threshold=THRESHOLD,
        slot_threshold=_SLOT_THRESHOLD,
        intent_temperature=_fit_temperature(np.array(intent_logits, np.float64), intents) if intents else 1.0,
        slot_slope=slope,
        slot_offset=offset,
        novelty_slope=_NOVELTY_STEEPNESS / deviation,
        novelty_midpoint=midpoint,
    )


def widen_scope(calibration: Calibration, scorer: Scorer, random_words: Sequence[Encoded]) -> Calibration:
    """In a narrow domain, unrelated text lies far out. The room before it goes to phrasings that the examples lack."""
    if (unrelated := _median_novelty(scorer, random_words)) is None:
        return calibration
    return replace(calibration, novelty_midpoint=max(calibration.novelty_midpoint, unrelated - _BELOW_RANDOM_WORDS))


def _median_novelty(scorer: Scorer, texts: Sequence[Encoded]) -> float | None:
    novelty = scorer.score(texts, None).novelty if texts else None
    return None if novelty is None else float(np.median(novelty))


def _most_probable(log_likelihood: Callable[[Floats], Floats], prior_deviations: Sequence[float]) -> Floats:
    """The parameters that best explain the data, under normal priors around 0."""
    start = np.zeros(len(prior_deviations))
    return minimize(lambda x: 0.5 * np.square(x / prior_deviations).sum() - log_likelihood(x).sum(), start).x


def _fit_temperature(logits: Floats, gold: list[int]) -> float:
    rows = range(len(gold))
    [log_temperature] = _most_probable(lambda x: np.log(softmax(logits / np.exp(x))[rows, gold] + 1e-4), [0.3])
    return float(np.exp(log_temperature))


def _fit_slots(spans: Floats) -> tuple[float, float]:
    """Platt scaling, from (spans, 2): each one's weakest probability, and whether it was right."""
    odds, signs = logit(spans[:, 0]), 2 * spans[:, 1] - 1
    log_slope, offset = _most_probable(lambda x: -np.logaddexp(0, -signs * (np.exp(x[0]) * odds + x[1])), [0.5, 1.0])
    return float(np.exp(log_slope)), float(offset)


def _fit_novelty(novelties: Floats) -> tuple[float, float]:
    """The mean and the deviation. A few odd examples swing a measured deviation, so its prior weighs far more."""
    (prior_mean, mean_weight), (prior_deviation, deviation_weight) = _PRIOR_NOVELTY_MEAN, _PRIOR_NOVELTY_DEVIATION
    mean = (novelties.sum() + mean_weight * prior_mean) / (len(novelties) + mean_weight)
    squares = np.square(novelties - mean).sum() + deviation_weight * prior_deviation**2
    return float(mean), float((squares / (len(novelties) + deviation_weight)) ** 0.5)
