"""The last layer's attention between a text's units."""

from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from hf_compslu.core.errors import CompSLUError
from hf_compslu.parsing.encoding import Encoded
from hf_compslu.parsing.joint import JointScorer
from hf_compslu.parsing.scoring import Arrays, Scorer


@runtime_checkable
class _ShowsAttention(Protocol):
    def last_attention(self, inputs: Arrays) -> NDArray[np.float32]: ...


def attending_engine(scorer: Scorer) -> _ShowsAttention | None:
    return scorer.engine if isinstance(scorer, JointScorer) and isinstance(scorer.engine, _ShowsAttention) else None


def unit_attention(scorer: Scorer, encoded: Encoded) -> NDArray[np.float32]:
    """(units, units): from each unit's first subword to all of a unit's subwords. Special tokens are left out."""
    if (engine := attending_engine(scorer)) is None:
        raise CompSLUError("attention maps need the checkpoint of a joint model; an export or a Coach has none")
    if not encoded.units:
        return np.zeros((0, 0), np.float32)
    [weights] = engine.last_attention(scorer.inputs([encoded]))
    words = weights[encoded.firsts, : len(encoded.ids) - len(scorer.encoder.suffix)]
    summed = np.add.reduceat(words, encoded.firsts, axis=1)
    return summed / summed.sum(1, keepdims=True)
