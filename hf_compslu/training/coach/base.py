"""What the objectives of all Coach models share."""

from transformers import AutoConfig, PreTrainedModel, PreTrainedTokenizerBase

from hf_compslu.core.corpus import Corpus
from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.schema import Schema
from hf_compslu.models.coach import CoachConfig, CoachModel
from hf_compslu.parsing.coach import candidate_slots
from hf_compslu.training.arguments import CompSLUTrainingArguments
from hf_compslu.training.objective import Objective


class CoachObjective(Objective):
    def __init__(
        self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, corpus: Corpus, args: CompSLUTrainingArguments
    ) -> None:
        super().__init__(model, tokenizer, corpus, args)
        # An intent without slots has no candidates, so its examples are read against them all, as unlabelled ones are.
        everything = candidate_slots(self.schema, None)
        self.candidates: dict[str | None, list[int]] = {None: everything}
        self.candidates |= {name: candidate_slots(self.schema, [name]) or everything for name in self.schema.intents}


def check_slots(corpus: Corpus) -> None:
    if not any(utterance.slots for utterance in corpus.utterances):
        raise CompSLUError("no example has a slot, and Coach learns nothing else; the default recipe learns intents")


def load_to_adapt(source: str, system: str, schema: Schema) -> CoachModel | None:
    """The Coach model at `source`, if it is one, now with the slots of `schema` and what it knew of those."""
    config = AutoConfig.from_pretrained(source)
    if not isinstance(config, CoachConfig):
        return None
    if config.system != system:
        raise CompSLUError(f"{source} is a {config.system} model; go on from it with its own recipe, {config.recipe}")
    model = CoachModel.from_pretrained(source)
    known = Schema.from_dict(config.schema)
    merged = known.merged(schema)
    slots = {name: merged.slots.get(name, spec) for name, spec in schema.slots.items()}
    for name in slots.keys() & known.slots.keys():
        # The new values come first, since the first are the ones that a model is shown.
        slots[name] = schema.slots[name].merged(slots[name])
    if system == "bilstm_crf":
        if unknown := slots.keys() - known.slots.keys():
            raise CompSLUError(
                f"bilstm_crf cannot learn the new slot {min(unknown)!r}; train it afresh on all the data"
            )
        slots = {**known.slots, **slots}
    model.config.schema = Schema(schema.intents, slots, merged.synonyms).to_dict()
    model.config.name_tags()
    return model
