"""The inputs and outputs of the joint model."""

from collections.abc import Sequence
from typing import Any, Self

from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.schema import Schema
from hf_compslu.parsing.encoding import Encoded, TextEncoder, pad_ids
from hf_compslu.parsing.lexicon import Lexicon, Match, match_features
from hf_compslu.parsing.scoring import Arrays, Engine, Scores, unit_rows
from hf_compslu.parsing.trees import tree_distances

# Added to the logits of a listed value, which the user vouches for although the model never saw it. A phrase is less
# likely than a word to match by accident.
_LISTED_WORD_BONUS = 2.0
_LISTED_PHRASE_BONUS = 3.0


def joint_inputs(batch: Sequence[Encoded], matches: Sequence[list[Match]], config: dict[str, Any]) -> Arrays:
    """The arguments of `CompSLUModel.forward`."""
    inputs: Arrays = {**pad_ids(batch)}
    if config["use_value_matches"]:
        inputs["value_matches"] = match_features(batch, matches, len(config["schema"]["slots"]))
    if config.get("dependency_parser"):
        inputs["tree_distances"] = tree_distances(batch, config["dependency_parser"])
    return inputs


class JointScorer:
    def __init__(self, engine: Engine, encoder: TextEncoder, schema: Schema, config: dict[str, Any]) -> None:
        self.engine = engine
        self.encoder = encoder
        self.schema = schema
        self.config = config
        self.intents = list(schema.intents)
        self.lexicon = Lexicon(schema)

    def with_schema(self, additions: Schema) -> Self:
        schema = self.schema.merged(additions)
        for kind, known, names in (("slot", self.schema.slots, schema.slots), ("intent", self.intents, schema.intents)):
            if new := [name for name in names if name not in known]:
                raise CompSLUError(
                    f"the model was not trained on the {kind} {new[0]!r}; its {kind}s are {', '.join(known) or 'none'}."
                    " Train it again with examples, or use a coach_encoder model, which takes new slots from a schema"
                )
        return type(self)(self.engine, self.encoder, schema, self.config)

    def inputs(self, batch: Sequence[Encoded]) -> Arrays:
        return joint_inputs(batch, self._matches(batch), self.config)

    inputs_to_trace = inputs

    def _matches(self, batch: Sequence[Encoded]) -> list[list[Match]]:
        if not self.config["use_value_matches"]:
            return [[] for _ in batch]
        return [self.lexicon.find(encoded.text, encoded.units) for encoded in batch]

    def score(self, batch: Sequence[Encoded], intents: Sequence[str] | None) -> Scores:
        # No slot is ruled out by the intents: small data misses many rare but valid pairs.
        matches = self._matches(batch)
        outputs = self.engine.run(joint_inputs(batch, matches, self.config))
        tags = unit_rows(outputs["slot_logits"], batch)
        first = 0
        for encoded, found in zip(batch, matches, strict=True):
            for slot, start, end in self.lexicon.only_listed(found, encoded):
                bonus = _LISTED_WORD_BONUS if end - start == 1 else _LISTED_PHRASE_BONUS
                tags[first + start, 2 * slot + 1] += bonus
                tags[first + start + 1 : first + end, 2 * slot + 2] += bonus
            first += len(encoded.units)
        return Scores(tags, outputs.get("intent_logits"), outputs.get("none_logit"), outputs.get("novelty"))
