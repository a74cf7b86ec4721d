"""The inputs of `coach_encoder`: each slot as a question, and the texts with their value matches."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.schema import Schema
from hf_compslu.parsing.encoding import Encoded, TextEncoder, pad_ids
from hf_compslu.parsing.lexicon import Lexicon, Match, match_features
from hf_compslu.parsing.scoring import Arrays, Engine, unit_rows

# As in models/coach_encoder.py, which an export does without. Padding is 0.
WORDING, DESCRIPTION, VALUE = 1, 2, 3
MAX_DESCRIPTION_TOKENS = 32
# A question quotes a slot's first values. All of them count as matches.
QUOTED_VALUES = 2
_VALUE_TOKENS = 10


class Question(NamedTuple):
    ids: list[int]
    roles: list[int]


def example_values(schema: Schema, name: str) -> list[str]:
    """The slot's first distinct values: those listed, then their synonyms, then those annotated in examples."""
    spec = schema.slots[name]
    known = dict.fromkeys(chain(spec.values, spec.listed, spec.seen))
    return list(islice(filter(str.strip, known), QUOTED_VALUES))


class QuestionWriter:
    """Writes "What is the city like Lisbon or Oslo?", with the special tokens that open a pair of texts."""

    def __init__(self, encoder: TextEncoder) -> None:
        self.encoder = encoder
        if len(encoder.prefix) != 1 or len(encoder.suffix) != 1:
            raise CompSLUError("coach_encoder needs an encoder that puts one special token on each side of a text")
        probe = encoder.tokenizer.encode("a", "a")
        sequences = probe.sequence_ids
        self._between = probe.ids[sequences.index(None, 1) : sequences.index(1)]

    def _ids(self, text: str) -> list[int]:
        return self.encoder.tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False).ids

    def write(self, description: str, values: Iterable[str]) -> Question:
        described = self._ids(f" {description.strip().rstrip('.?')}")
        if len(described) > MAX_DESCRIPTION_TOKENS:
            raise CompSLUError(
                f"the description {description!r:.60} has {len(described)} subwords; the limit is"
                f" {MAX_DESCRIPTION_TOKENS}, and a short noun phrase works best"
            )
        parts = [(self.encoder.prefix + self._ids("What is the"), WORDING), (described, DESCRIPTION)]
        for index, value in enumerate(values):
            parts += [
                (self._ids(" or" if index else " like"), WORDING),
                (self._ids(f" {value}")[:_VALUE_TOKENS], VALUE),
            ]
        parts.append((self._ids("?") + self._between, WORDING))
        return Question([token for ids, _ in parts for token in ids], [role for ids, role in parts for _ in ids])

    def for_slot(self, schema: Schema, name: str) -> Question:
        return self.write(schema.description(name), example_values(schema, name))


def reader_inputs(
    batch: Sequence[Encoded], questions: Sequence[Question], matches: Sequence[Sequence[Match]]
) -> Arrays:
    """The arguments of `CoachModel.read`. A match's slot is its index in `questions`."""
    inputs: Arrays = {**pad_ids(batch)}
    inputs["unit_starts"] = np.zeros_like(inputs["input_ids"])
    for starts, encoded in zip(inputs["unit_starts"], batch, strict=True):
        starts[encoded.firsts] = 1
    asked = np.zeros((2, len(questions), max(len(question.ids) for question in questions)), np.int64)
    for index, question in enumerate(questions):
        asked[:, index, : len(question.ids)] = question
    inputs["value_matches"] = match_features(batch, matches, len(questions))
    return inputs | {"question_ids": asked[0], "question_roles": asked[1]}


def matches_among(matches: Iterable[Match], slots: Sequence[int]) -> list[Match]:
    """The matches of these slots, each renumbered by its place among them."""
    return [match._replace(slot=slots.index(match.slot)) for match in matches if match.slot in slots]


class QuestionFeeder:
    def __init__(self, engine: Engine, encoder: TextEncoder, schema: Schema, lexicon: Lexicon, size: int) -> None:
        writer = QuestionWriter(encoder)
        self.questions = [writer.for_slot(schema, name) for name in schema.slots]
        self.lexicon = lexicon
        self._engine, self._encoder, self._size = engine, encoder, size

    @cached_property
    def _slot_vectors(self) -> NDArray[np.float32]:
        """Read once, since the questions together are many times as long as a text."""
        inputs = reader_inputs([self._encoder.encode(".")], self.questions, [[]])
        inputs["unit_starts"][:] = 0  # With no span to ask about, the fine step is idle.
        return self._engine.run(inputs | {"known_slots": np.zeros((0, self._size), np.float32)})["slot_vectors"]

    def inputs(self, batch: Sequence[Encoded], slots: Sequence[int]) -> Arrays:
        matches = [matches_among(self.lexicon.find(encoded.text, encoded.units), slots) for encoded in batch]
        inputs = reader_inputs(batch, [self.questions[slot] for slot in slots], matches)
        return inputs | {"known_slots": self._slot_vectors[list(slots)]}

    def unit_logits(
        self, logits: NDArray[np.float32], batch: Sequence[Encoded], slots: Sequence[int]
    ) -> NDArray[np.float32]:
        return unit_rows(logits, batch)
