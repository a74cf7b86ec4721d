"""The two parts that stand between the encoder of text and the decoder of scores."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from hf_compslu.core.schema import Schema
from hf_compslu.parsing.encoding import Encoded, TextEncoder
from hf_compslu.parsing.lexicon import Lexicon

Arrays = dict[str, NDArray[Any]]


class Engine(Protocol):
    """Runs a model, in torch or in ONNX Runtime. The arrays are named as in the model's `forward` and its output."""

    def run(self, inputs: Arrays) -> Arrays: ...


class Scores(NamedTuple):
    tags: NDArray[np.float32]  # (units, tags): logits over the schema's tags, for one text's units after another's
    intents: NDArray[np.float32] | None = None  # (batch, intents)
    none: NDArray[np.float32] | None = None  # (batch,): the logit of no intent
    novelty: NDArray[np.float32] | None = None  # (batch,)


class Scorer(Protocol):
    """What one kind of model needs around an engine: its inputs for a batch and a schema, and its outputs as scores."""

    engine: Engine
    schema: Schema
    intents: list[str]  # those that the model tells apart
    encoder: TextEncoder
    lexicon: Lexicon

    def __init__(self, engine: Engine, encoder: TextEncoder, schema: Schema, config: dict[str, Any]) -> None: ...

    def with_schema(self, additions: Schema) -> Self:
        """A scorer on the same engine that also knows what a caller's schema says."""

    def inputs(self, batch: Sequence[Encoded]) -> Arrays:
        """What the engine takes for these texts."""

    def inputs_to_trace(self, batch: Sequence[Encoded]) -> Arrays:
        """The same for an export, in which a size of 0 or 1 would stay fixed."""

    def score(self, batch: Sequence[Encoded], intents: Sequence[str] | None) -> Scores:
        """Score texts that each have at least one unit. `intents` are those that the caller allows."""


def unit_rows(token_scores: NDArray[np.float32], batch: Sequence[Encoded]) -> NDArray[np.float32]:
    """(batch, tokens, tags) to (units, tags), by each unit's first subword."""
    width = token_scores.shape[1]
    cells = [row * width + first for row, encoded in enumerate(batch) for first in encoded.firsts]
    return token_scores.reshape(-1, token_scores.shape[2])[cells]
