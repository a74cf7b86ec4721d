"""What the examples show of whole utterances, which a tagger of single words is slow to learn from a few."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hf_compslu.core.schema import Schema
from hf_compslu.parsing.calibration import Floats
from hf_compslu.parsing.decoding import Found, decode_spans


class SlotPriors:
    """Decodes under the costs of a config. They are small beside the odds of a value that the model is sure of."""

    def __init__(self, costs: Mapping[str, Any] | None, schema: Schema) -> None:
        self._repeat = costs["repeat"] if costs else ()
        self._by_intent = None
        if costs:
            foreign = [[name not in own for name in schema.slots] for own in map(set, schema.intents.values())]
            rows = [cost * np.array(row) for cost, row in zip(costs["foreign"], foreign, strict=True)]
            self._by_intent = (costs["span"] + np.array(rows or [[0] * len(schema.slots)])).astype(np.float32)

    def decode(self, logits: Floats, lengths: Sequence[int], intents: Floats | None) -> list[list[Found]]:
        """As `decode_spans`, with the (texts, intents) logits of a model that has them."""
        if self._by_intent is not None:
            logits = logits.copy()
            logits[:, 1::2] -= self._by_intent[0 if intents is None else intents.argmax(1).repeat(lengths)]
        return decode_spans(logits, lengths, self._repeat)
