"""Text to subword ids, one tagging unit at a time."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from hf_compslu.core.compounds import Compounds
from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.core.units import Span, split_units
from hf_compslu.core.utterance import check_text_length

_CACHED_UNITS = 50_000
_BARE_SPACE_MARKS = ("▁", "Ġ")


class Encoded(NamedTuple):
    text: str
    units: list[Span]
    ids: list[int]  # with the special tokens
    firsts: list[int]  # each unit's first subword, which carries its tag


class TextEncoder:
    """Encodes each unit alone, so that no subword straddles the edge of a slot, whatever the tokenizer."""

    def __init__(self, tokenizer: Tokenizer, max_tokens: int, compounds: Mapping[str, list[str]] | None = None) -> None:
        self.compounds = Compounds(**compounds or {})
        if tokenizer.padding or tokenizer.truncation:
            tokenizer = Tokenizer.from_str(tokenizer.to_str())  # A copy, since the caller may rely on them.
            tokenizer.no_padding()
            tokenizer.no_truncation()
        self.tokenizer = tokenizer
        self.max_tokens = max_tokens
        probe = tokenizer.encode("a")
        ordinary = [index for index, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self.prefix, self.suffix = probe.ids[: ordinary[0]], probe.ids[ordinary[-1] + 1 :]
        self._subwords = lru_cache(_CACHED_UNITS)(self._tokenize)

    def _tokenize(self, unit: str) -> list[int]:
        # Half of a surrogate pair is no UTF-8, and a normaliser may erase a unit, but every unit needs a subword.
        for candidate in (unit.encode(errors="replace").decode(), "?"):
            encoding = self.tokenizer.encode(candidate, add_special_tokens=False)
            if encoding.ids:
                break
        return encoding.ids[1:] if len(encoding) > 1 and encoding.tokens[0] in _BARE_SPACE_MARKS else encoding.ids

    def encode(self, text: str, location: Location | None = None) -> Encoded:
        if not isinstance(text, str):
            raise CompSLUError(f"expected a text but got {text!r:.60}", location)
        check_text_length(text, location)
        units = split_units(text)
        if self.compounds.heads:
            units = self.compounds.cut(text, units)
        ids, firsts = self.prefix.copy(), []
        previous_end = 0
        for start, end in units:
            firsts.append(len(ids))
            ids += self._subwords(" " + text[start:end] if 0 < previous_end < start else text[start:end])
            previous_end = end
        ids += self.suffix
        if len(ids) > self.max_tokens:
            raise CompSLUError(
                f"the text has {len(ids):,} subwords; this encoder's limit is {self.max_tokens:,}", location
            )
        return Encoded(text, units, ids, firsts)


def pad_ids(batch: Sequence[Encoded]) -> dict[str, NDArray[np.int64]]:
    """`input_ids` and `attention_mask`, each (batch, tokens)."""
    lengths = np.array([len(encoded.ids) for encoded in batch])
    real = np.arange(lengths.max()) < lengths[:, None]
    input_ids = np.zeros(real.shape, np.int64)
    input_ids[real] = [token for encoded in batch for token in encoded.ids]
    return {"input_ids": input_ids, "attention_mask": real.astype(np.int64)}
