"""Distances in a dependency parse, the extra input of `bert_slu_parse_tree`."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_compslu.core.errors import CompSLUError
from hf_compslu.parsing.encoding import Encoded

_CACHED_TEXTS = 20_000


@cache
def load_pipeline(name: str) -> Any:
    try:
        import spacy
    except ImportError:
        raise CompSLUError("a parse tree needs spaCy: pip install 'hf_compslu[spacy]'") from None
    try:
        pipeline = spacy.load(name, exclude=["ner", "tagger", "lemmatizer", "attribute_ruler"])
    except OSError:
        raise CompSLUError(f"spaCy has no pipeline {name!r}; get it with: python -m spacy download {name}") from None
    if "parser" not in pipeline.pipe_names:
        raise CompSLUError(f"the spaCy pipeline {name!r} has no dependency parser")
    return pipeline


@lru_cache(_CACHED_TEXTS)
def _heads(name: str, words: tuple[str, ...]) -> list[int]:
    from spacy.tokens import Doc

    pipeline = load_pipeline(name)
    return [token.head.i for token in pipeline(Doc(pipeline.vocab, list(words)))]


def path_lengths(heads: Sequence[int]) -> NDArray[np.int64]:
    """(words + 1, words + 1), from each word's head. The last node stands above every root, which is its own head."""
    lineage = np.zeros((len(heads) + 1, len(heads)), np.int64)
    for word in range(len(heads)):
        node = word
        while not lineage[word, node]:
            lineage[word, node], node = 1, heads[node]
    depths = lineage.sum(1)
    return depths[:, None] + depths - 2 * lineage @ lineage.T


def tree_distances(batch: Sequence[Encoded], pipeline: str) -> NDArray[np.int64]:
    """(batch, tokens, tokens). A unit's subwords share its node; special tokens take the one above the roots."""
    load_pipeline(pipeline)
    width = max(len(encoded.ids) for encoded in batch)
    distances = np.zeros((len(batch), width, width), np.int64)
    for row, encoded in zip(distances, batch, strict=True):
        words = tuple(encoded.text[start:end].encode(errors="replace").decode() for start, end in encoded.units)
        nodes = np.searchsorted(encoded.firsts, np.arange(width), "right") - 1
        nodes[len(encoded.ids) - 1 :] = -1
        row[:] = path_lengths(_heads(pipeline, words))[np.ix_(nodes, nodes)]
    return distances
