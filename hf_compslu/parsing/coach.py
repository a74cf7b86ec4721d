"""Scoring with a Coach model, whose slots come from a schema."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from hf_compslu.core.schema import Schema
from hf_compslu.parsing.encoding import Encoded, TextEncoder
from hf_compslu.parsing.lexicon import Lexicon
from hf_compslu.parsing.questions import QuestionFeeder
from hf_compslu.parsing.scoring import Arrays, Engine, Scores
from hf_compslu.parsing.words import WordFeeder, tag_columns

_RULED_OUT = -1e4


def candidate_slots(schema: Schema, intents: Iterable[str] | None) -> list[int]:
    """The indices of these intents' slots, or of all slots."""
    names = schema.slots.keys() if intents is None else {name for intent in intents for name in schema.intents[intent]}
    return [index for index, name in enumerate(schema.slots) if name in names]


def with_domains(schema: Schema, additions: Schema) -> Schema:
    """`additions` add to the slots. Their intents, if any, replace the schema's, and only their slots are kept."""
    merged = schema.merged(additions)
    if not additions.intents:
        return merged
    listed = {name for names in additions.intents.values() for name in names}
    # A slot that is new to the model may be absent from the merged schema, if its name is the entity of known roles.
    slots = {**additions.slots, **merged.slots}
    return replace(merged, intents=additions.intents, slots={name: slots[name] for name in slots if name in listed})


class CoachScorer:
    def __init__(self, engine: Engine, encoder: TextEncoder, schema: Schema, config: dict[str, Any]) -> None:
        self.engine = engine
        self.encoder = encoder
        self.schema = schema
        self.config = config
        self.intents: list[str] = []
        self.lexicon = Lexicon(schema)
        self.feeder = (
            QuestionFeeder(engine, encoder, schema, self.lexicon, config["hidden_size"])
            if config["system"] == "coach_encoder"
            else WordFeeder(encoder, schema, config)
        )

    def with_schema(self, additions: Schema) -> Self:
        return type(self)(self.engine, self.encoder, with_domains(self.schema, additions), self.config)

    def inputs(self, batch: Sequence[Encoded]) -> Arrays:
        return self.feeder.inputs(batch, candidate_slots(self.schema, None))

    def inputs_to_trace(self, batch: Sequence[Encoded]) -> Arrays:
        """Two slots whose vectors are known, and five whose questions are to be read."""
        inputs = self.with_schema(Schema.from_dict({"intents": {"any": list("abcdefg")}})).inputs(batch)
        return inputs | {"known_slots": inputs["known_slots"][:2]}

    def score(self, batch: Sequence[Encoded], intents: Sequence[str] | None) -> Scores:
        units = sum(len(encoded.units) for encoded in batch)
        tags = np.full((units, 1 + 2 * len(self.schema.slots)), _RULED_OUT, np.float32)
        tags[:, 0] = 0
        if slots := candidate_slots(self.schema, intents):
            logits = self.engine.run(self.feeder.inputs(batch, slots))["slot_logits"]
            tags[:, tag_columns(slots)] = self.feeder.unit_logits(logits, batch, slots)
        return Scores(tags)
