"""Value matches for training, made as unreliable as they will be in use.

Every value of a training example is in the lexicon, but a new text's values often are not, and ordinary words match by
accident. A model trained on perfect matches would copy them.
"""

from collections.abc import Mapping
from random import Random

from hf_compslu.core.tags import covering_units
from hf_compslu.core.utterance import Utterance
from hf_compslu.parsing.encoding import Encoded
from hf_compslu.parsing.lexicon import Lexicon, Match

_WITHOUT_MATCHES = 0.2  # The model also runs without the lexicon, as a plain transformers model.
_FORGOTTEN = (0.1, 0.5)  # for a slot whose values always recur, and for one whose values never do
_FALSE_MATCH = 0.15


def noisy_matches(
    lexicon: Lexicon, utterance: Utterance, encoded: Encoded, openness: Mapping[str, float], rng: Random
) -> list[Match]:
    if rng.random() < _WITHOUT_MATCHES or not encoded.units:
        return []
    matches = lexicon.find(encoded.text, encoded.units)
    least, most = _FORGOTTEN
    for slot in utterance.slots:
        if rng.random() < least + (most - least) * openness.get(slot.name, 1.0):
            units = covering_units(encoded.units, slot.start, slot.end)
            matches = [match for match in matches if (match.start, match.end) != (units.start, units.stop)]
    if rng.random() < _FALSE_MATCH:
        start = rng.randrange(len(encoded.units))
        end = min(len(encoded.units), start + rng.choice((1, 1, 1, 2)))
        matches.append(Match(rng.randrange(lexicon.slot_count), start, end))
    return matches
