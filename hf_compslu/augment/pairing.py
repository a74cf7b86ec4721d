"""Paired training, from Section 3.2 of Ray et al. (2023)."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

from hf_compslu.augment.pieces import Piece, cut, join
from hf_compslu.core.utterance import Utterance

_PAIRED_SHARE = 0.5
_TRIES = 20


def pair(first: Utterance, second: Utterance) -> Utterance:
    """The two as one, with a full stop between them."""
    opening, *rest = cut(second) or [Piece(".")]
    return join([*cut(first), Piece("."), opening._replace(spaced=True), *rest], first.intent)


class Pairer:
    """Follows half of the utterances with another of the same intent, which has none of the same slot types."""

    def __init__(self, utterances: Sequence[Utterance]) -> None:
        self._by_intent: dict[str | None, list[Utterance]] = defaultdict(list)
        for utterance in utterances:
            self._by_intent[utterance.intent].append(utterance)

    def __call__(self, utterance: Utterance, rng: Random) -> Utterance:
        if rng.random() < _PAIRED_SHARE and (partners := self._by_intent.get(utterance.intent)):
            for _ in range(_TRIES):
                partner = rng.choice(partners)
                if partner != utterance and partner.combination.isdisjoint(utterance.combination):
                    return pair(utterance, partner)
        return utterance
