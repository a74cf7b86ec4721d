"""The inputs of the paper's Coach and its baselines: each tagging unit as its subwords and its character n-grams."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.schema import Schema
from hf_compslu.parsing.encoding import Encoded, TextEncoder
from hf_compslu.parsing.questions import QUOTED_VALUES, example_values
from hf_compslu.parsing.scoring import Arrays

Words = list[list[int]]  # each word's pieces

_NGRAM_LENGTHS = (2, 3, 4)
_NGRAM_CHARACTERS = 24  # Past these, a word's n-grams add nothing but padding to its batch.


@lru_cache(50_000)
def _ngram_hashes(word: str) -> list[int]:
    marked = f"<{word[:_NGRAM_CHARACTERS]}>"
    ngrams = [marked[at : at + length] for length in _NGRAM_LENGTHS for at in range(len(marked) - length + 1)]
    return [zlib.crc32(ngram.encode(errors="replace")) for ngram in ngrams]


def pad_words(texts: Sequence[Words]) -> NDArray[np.int64]:
    """(texts, words, pieces), padded with -1."""
    pieces = max((len(word) for words in texts for word in words), default=1)
    padded = np.full((len(texts), max(1, *map(len, texts)), pieces), -1, np.int64)
    for rows, words in zip(padded, texts, strict=True):
        for row, word in zip(rows, words, strict=False):
            row[: len(word)] = word
    return padded


def tag_columns(slots: Sequence[int]) -> list[int]:
    """Where `O` and the tags of these slots stand among all tags."""
    return [0, *(2 * slot + kind for slot in slots for kind in (1, 2))]


class WordFeeder:
    def __init__(self, encoder: TextEncoder, schema: Schema, config: dict[str, Any]) -> None:
        self.encoder = encoder
        self._first_bucket, self._buckets = config["vocabulary_size"], config["ngram_buckets"]
        self._slot_inputs: Arrays = {}
        # The model's columns are the schema's slots, except that a BiLSTM-CRF has those that it was trained on.
        names = list(config["schema"]["slots"] if config["system"] == "bilstm_crf" else schema.slots)
        if new := [name for name in schema.slots if name not in names]:
            raise CompSLUError(f"bilstm_crf cannot fill the new slot {new[0]!r}; any other Coach recipe can")
        self._width = len(names)
        self._columns = [names.index(name) for name in schema.slots]
        if config["system"] != "bilstm_crf":
            self._slot_inputs["descriptions"] = pad_words([self.read(schema.description(name)) for name in names])
        if config["system"] == "rzt":
            texts = [(example_values(schema, name) + [""] * QUOTED_VALUES)[:QUOTED_VALUES] for name in names]
            values = pad_words([self.read(value) for pair in texts for value in pair])
            self._slot_inputs["values"] = values.reshape(len(names), QUOTED_VALUES, *values.shape[1:])

    def read(self, text: str) -> Words:
        return self.words(self.encoder.encode(text))

    def words(self, encoded: Encoded) -> Words:
        edges = pairwise([*encoded.firsts, len(encoded.ids) - len(self.encoder.suffix)])
        return [
            encoded.ids[first:stop]
            + [self._first_bucket + code % self._buckets for code in _ngram_hashes(encoded.text[start:end])]
            for (first, stop), (start, end) in zip(edges, encoded.units, strict=True)
        ]

    def inputs(self, batch: Sequence[Encoded], slots: Sequence[int]) -> Arrays:
        return self.mixed_inputs(batch, [slots] * len(batch))

    def mixed_inputs(self, batch: Sequence[Encoded], slots: Sequence[Sequence[int]]) -> Arrays:
        """With each text's own candidate slots."""
        candidates = np.zeros((len(batch), self._width), bool)
        for row, own in zip(candidates, slots, strict=True):
            row[[self._columns[slot] for slot in own]] = True
        words = pad_words([self.words(encoded) for encoded in batch])
        return {"words": words, "candidates": candidates, **self._slot_inputs}

    def unit_logits(
        self, logits: NDArray[np.float32], batch: Sequence[Encoded], slots: Sequence[int]
    ) -> NDArray[np.float32]:
        real = np.arange(logits.shape[1]) < np.array([len(encoded.units) for encoded in batch])[:, None]
        return logits[real][:, tag_columns([self._columns[slot] for slot in slots])]
