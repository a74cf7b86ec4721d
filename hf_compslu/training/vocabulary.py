"""What an encoder's vocabulary has to do with the training data."""

import unicodedata
from collections.abc import Sequence
from random import Random

from transformers import PreTrainedTokenizerBase

from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.utterance import Utterance
from hf_compslu.parsing.encoding import TextEncoder
from hf_compslu.training.recipes import MULTILINGUAL_ENCODER

_MOST_UNKNOWN = 0.3
_SAMPLE = 2000


def check_encodable(utterances: Sequence[Utterance], encoder: TextEncoder, unknown_id: int | None) -> None:
    """Stop before training if an example is too long, or if the encoder cannot read the data's script."""
    words = unknown = 0
    for utterance in utterances:
        encoded = encoder.encode(utterance.text, utterance.location)
        firsts = [
            first
            for (start, _), first in zip(encoded.units, encoded.firsts, strict=True)
            if encoded.text[start].isalpha()
        ]
        words += len(firsts)
        unknown += sum(encoded.ids[first] == unknown_id for first in firsts)
    if unknown > _MOST_UNKNOWN * words:
        raise CompSLUError(
            f"the encoder does not know {unknown / words:.0%} of the words or characters in this data, so it would"
            f" learn little; use one that knows the script, such as --encoder {MULTILINGUAL_ENCODER}"
        )


def noise_words(tokenizer: PreTrainedTokenizerBase, utterances: Sequence[Utterance]) -> list[str]:
    """The tokenizer's whole words in the data's main script. Vocabularies list the commonest first."""
    sample = Random(0).sample(list(utterances), min(len(utterances), _SAMPLE))
    scripts = [_script(letter) for utterance in sample for letter in utterance.text if letter.isalpha()]
    script = max(sorted(set(scripts)), key=scripts.count, default=None)
    ids = tokenizer.get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)
    # Some tokenizers mark the start of a word. Others mark what is not one, with ##, which `isalpha` rules out.
    marked = [token[1:] for token in tokens if token.startswith(("▁", "Ġ"))]
    words = marked if len(marked) > len(tokens) // 10 else tokens
    shortest = 1 if script == "CJK" else 2
    return [word for word in words if len(word) >= shortest and word.isalpha() and _script(word[0]) == script]


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
