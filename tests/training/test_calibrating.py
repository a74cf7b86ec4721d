from types import SimpleNamespace

import numpy as np
import pytest

from hf_compslu.parsing.calibration import Calibration
from hf_compslu.parsing.scoring import Scores
from hf_compslu.training.calibrating import widen_scope


@pytest.mark.parametrize(("novelties", "midpoint"), [([2.3, 2.45, 9], 2.0), ([1.3, 1.5, 9], 1.2)])
def test_the_scope_widens_towards_random_words_and_never_narrows(novelties, midpoint):
    scorer = SimpleNamespace(score=lambda batch, intents: Scores(None, novelty=np.array(batch)))
    assert widen_scope(Calibration(novelty_midpoint=1.2), scorer, novelties).novelty_midpoint == pytest.approx(midpoint)
