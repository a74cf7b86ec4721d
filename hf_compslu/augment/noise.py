"""Random words, for made-up values and for examples of what to reject."""

from collections.abc import Sequence
from random import Random

from hf_compslu.augment.pieces import split_words
from hf_compslu.core.utterance import Utterance

_FLAT_RANKS = 20


def common_word(vocabulary: Sequence[str], rng: Random) -> str:
    """A word by Zipf's law, from a vocabulary with its commonest words first."""
    return vocabulary[int(_FLAT_RANKS * (1 + len(vocabulary) / _FLAT_RANKS) ** rng.random()) - _FLAT_RANKS]


def nonsense(utterance: Utterance, vocabulary: Sequence[str], rng: Random, replaced: float = 0.7) -> Utterance:
    """An out-of-scope example: the utterance with a share of its words replaced."""
    words = split_words(utterance.text)
    for index in rng.sample(range(len(words)), round(replaced * len(words))):
        words[index] = common_word(vocabulary, rng)
    return Utterance(" ".join(words))
