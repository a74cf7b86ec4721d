"""The priors under which the default recipe's model decodes."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from hf_compslu.augment.grafting import borrowing_shares
from hf_compslu.core.schema import Schema
from hf_compslu.core.utterance import Utterance

# All in log-odds.
_SPAN_COST = 0.5
_MOST_REPEAT_COST = 4.0
_MOST_FOREIGN_COST = 2.0
# The model has itself learned from the repeats that it saw, so each takes much off the cost.
_WEIGHT_OF_A_REPEAT = 5


def estimate_costs(utterances: Sequence[Utterance], schema: Schema) -> dict[str, Any]:
    """The `slot_costs` of a config: of any span, of each slot's second span, and of a slot foreign to each intent."""
    counts = [Counter(slot.name for slot in utterance.slots) for utterance in utterances]
    once = Counter(name for own in counts for name, count in own.items() if count == 1)
    more = Counter(name for own in counts for name, count in own.items() if count > 1)
    odds = [(1 + once[name]) / (1 + _WEIGHT_OF_A_REPEAT * more[name]) for name in schema.slots]
    borrowing = borrowing_shares((utterance.intent, utterance.combination) for utterance in utterances)
    foreign = [_MOST_FOREIGN_COST * (1 - borrowing.get(name, 0)) for name in schema.intents]
    return {
        "span": _SPAN_COST,
        "repeat": np.log(odds).clip(0, _MOST_REPEAT_COST).round(2).tolist(),
        "foreign": np.round(foreign, 2).tolist(),
    }
