"""Other values for a slot: known ones, and made-up ones where new values are to be expected."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from random import Random

from hf_compslu.augment.noise import common_word
from hf_compslu.augment.pieces import split_words
from hf_compslu.augment.roles import Roles
from hf_compslu.core.schema import Schema
from hf_compslu.core.utterance import Utterance

_SWAPPED = 0.3
_WORDS_CHANGED = 0.6
_OPEN = 0.6


class ValuePool:
    """`vocabulary` holds words from which to make up values, the commonest first."""

    def __init__(self, utterances: Sequence[Utterance], schema: Schema, vocabulary: Sequence[str]) -> None:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for utterance in utterances:
            for slot in utterance.slots:
                counts[slot.name][utterance.value(slot)] += 1
        self.openness = {name: _chance_of_new(seen) for name, seen in counts.items()}
        self._new_words: dict[str, float] = {}
        self._sources: dict[str, list[list[str]]] = {}
        self._words: dict[str, list[str]] = {}
        kin = Roles(schema).kin
        for name, seen in counts.items():
            shared = list(dict.fromkeys(value for other in kin[name] for value in counts.get(other, ())))
            listed = [value for value in schema.slots[name].listed if value.strip()]
            self._sources[name] = [values for values in (list(seen), shared, listed) if values]
            self._words[name] = [word for value in seen for word in split_words(value)]
            words = Counter(word for value in seen.elements() for word in split_words(value.lower()))
            self._new_words[name] = _chance_of_new(words)
        self._closed = {name for name, spec in schema.slots.items() if spec.closed}
        self._open_words = [word for name in counts if self.openness[name] > _OPEN for word in self._words[name]]
        self._vocabulary = vocabulary

    def vary(self, name: str, value: str, rng: Random) -> str:
        if name not in self._sources:
            return value
        if rng.random() < _SWAPPED:
            value = rng.choice(rng.choice(self._sources[name]))
        # Names and titles keep bringing new words. Dates are new too, but of the same few words.
        if name not in self._closed and rng.random() < self._new_words[name] ** 2:
            return self._make_up(name, value, rng)
        return value

    def _make_up(self, name: str, value: str, rng: Random) -> str:
        """Replace some words by those of the slot's other values, of any open slot's, or of the language."""
        own = self._words[name]
        words = rng.choice((own, own, self._open_words, self._vocabulary)) or own
        draw = partial(common_word, words, rng) if words is self._vocabulary else partial(rng.choice, words)
        return " ".join(draw() if rng.random() < _WORDS_CHANGED else word for word in split_words(value)) or value


def _chance_of_new(counts: Counter[str]) -> float:
    """Good-Turing: the share that was seen just once, discounted where little was seen."""
    return sum(count == 1 for count in counts.values()) / (counts.total() + 3)
