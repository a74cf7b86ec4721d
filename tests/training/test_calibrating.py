from types import SimpleNamespace

import numpy as np
import pytest

from hf_compslu import Schema, Utterance
from hf_compslu.parsing.calibration import Calibration
from hf_compslu.parsing.priors import SlotPriors
from hf_compslu.parsing.scoring import Scores
from hf_compslu.training.calibrating import calibrate, widen_scope


@pytest.mark.parametrize(("novelties", "midpoint"), [([2.3, 2.45, 9], 2.0), ([1.3, 1.5, 9], 1.2)])
def test_the_scope_widens_towards_random_words_and_never_narrows(novelties, midpoint):
    scorer = SimpleNamespace(score=lambda batch, intents: Scores(None, novelty=np.array(batch)))
    assert widen_scope(Calibration(novelty_midpoint=1.2), scorer, novelties).novelty_midpoint == pytest.approx(midpoint)


def midpoint_for(held_out, random_words):
    """Of a model to which each text is as novel as the number that it spells."""

    def score(batch, intents):
        zeros = np.zeros((len(batch), 1))
        return Scores(zeros, zeros, novelty=np.array([float(encoded.text) for encoded in batch]))

    encoder = SimpleNamespace(encode=lambda text: SimpleNamespace(text=text, units=[(0, len(text))]))
    scorer = SimpleNamespace(schema=Schema(), intents=["chat"], encoder=encoder, score=score)
    unseen = [Utterance(str(novelty), "chat") for novelty in held_out]
    return calibrate(scorer, unseen, SlotPriors(None, Schema()), [encoder.encode(str(random_words))]).novelty_midpoint


def test_the_scope_takes_in_many_odd_examples_but_not_a_few_and_never_random_words():
    assert midpoint_for([0.5] * 32 + [2.0] * 8, random_words=2.5) == pytest.approx(2.1)
    assert midpoint_for([0.5] * 32 + [2.0] * 8, random_words=1.9) == pytest.approx(1.8)
    assert midpoint_for([0.5] * 38 + [2.0] * 2, random_words=2.5) < 1.3
