"""Other values for a slot: known ones, and made-up ones where new values are to be expected."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from random import Random

from hf_compslu.augment.noise import common_word
from hf_compslu.augment.pieces import split_words
from hf_compslu.core.schema import Schema
from hf_compslu.core.utterance import Utterance

_SWAPPED = 0.5
_MADE_UP = 0.8
_WORDS_CHANGED = 0.6
_OPEN = 0.6


class ValuePool:
    """`vocabulary` holds words from which to make up values, the commonest first."""

    def __init__(self, utterances: Sequence[Utterance], schema: Schema, vocabulary: Sequence[str]) -> None:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for utterance in utterances:
            for slot in utterance.slots:
                counts[slot.name][utterance.value(slot)] += 1
        # Good-Turing: the share of values that were seen just once is the chance that the next one is new.
        self.openness = {
            name: sum(count == 1 for count in seen.values()) / (seen.total() + 1) for name, seen in counts.items()
        }
        self._sources: dict[str, list[list[str]]] = {}
        self._words: dict[str, list[str]] = {}
        for name, seen in counts.items():
            kin = [other for other in counts if _are_kin(name, other, counts, schema)]
            shared = list(dict.fromkeys(value for other in kin for value in counts[other]))
            listed = [value for value in schema.slots[name].listed if value.strip()] if name in schema.slots else []
            self._sources[name] = [values for values in (list(seen), shared, listed) if values]
            self._words[name] = [word for value in seen for word in split_words(value)]
        self._closed = {name for name, spec in schema.slots.items() if spec.closed}
        self._open_words = [word for name in counts if self.openness[name] > _OPEN for word in self._words[name]]
        self._vocabulary = vocabulary

    def vary(self, name: str, value: str, rng: Random) -> str:
        if name not in self._sources:
            return value
        if rng.random() < _SWAPPED:
            value = rng.choice(rng.choice(self._sources[name]))
        if name not in self._closed and rng.random() < _MADE_UP * self.openness[name] ** 2:
            return self._make_up(name, value, rng)
        return value

    def _make_up(self, name: str, value: str, rng: Random) -> str:
        """Replace some words by those of the slot's other values, of any open slot's, or of the language."""
        own = self._words[name]
        words = rng.choice((own, own, self._open_words, self._vocabulary)) or own
        draw = partial(common_word, words, rng) if words is self._vocabulary else partial(rng.choice, words)
        return " ".join(draw() if rng.random() < _WORDS_CHANGED else word for word in split_words(value)) or value


def _are_kin(name: str, other: str, counts: dict[str, Counter[str]], schema: Schema) -> bool:
    """Whether two slots take the same kind of value in different roles, as `city.from` and `city.to` do."""
    entities = [schema.slots[slot].entity if slot in schema.slots else None for slot in (name, other)]
    if entities[0] is not None and entities[0] == entities[1]:
        return True
    return not set(name.split(".")).isdisjoint(other.split(".")) and not counts[name].keys().isdisjoint(counts[other])
