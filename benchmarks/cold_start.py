"""The cold start: the little data that a new assistant has."""

from collections import Counter

from hf_compslu.core.utterance import Utterance
from hf_compslu.corpora.loading import load

ROWS_AN_INTENT = 70


def training_rows() -> list[Utterance]:
    """The first 70 SNIPS training rows of each intent."""
    taken: Counter[str | None] = Counter()
    rows = []
    for row in load("snips_standard", "train").utterances:
        taken[row.intent] += 1
        if taken[row.intent] <= ROWS_AN_INTENT:
            rows.append(row)
    return rows


def held_out_rows() -> list[Utterance]:
    """The standard SNIPS test set."""
    return load("snips_standard", "test").utterances
