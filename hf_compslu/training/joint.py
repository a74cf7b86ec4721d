"""Batches and losses of the joint model."""

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from hf_compslu.augment.pairing import Pairer
from hf_compslu.augment.recombining import Recombiner
from hf_compslu.core.corpus import Corpus
from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.schema import Schema
from hf_compslu.core.tags import slots_to_tags
from hf_compslu.core.utterance import Utterance
from hf_compslu.models.joint import CompSLUModel
from hf_compslu.parsing.encoding import Encoded, TextEncoder, pad_ids
from hf_compslu.parsing.lexicon import Lexicon, Match, match_features
from hf_compslu.training.arguments import CompSLUTrainingArguments
from hf_compslu.training.hints import noisy_matches
from hf_compslu.training.losses import IGNORE, attention_terms, label_loss
from hf_compslu.training.objective import Objective, hub_id
from hf_compslu.training.vocabulary import check_encodable, noise_words


class Example(NamedTuple):
    encoded: Encoded
    matches: list[Match]
    intent: int
    tags: list[int]


class JointObjective(Objective):
    def __init__(
        self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, corpus: Corpus, args: CompSLUTrainingArguments
    ) -> None:
        super().__init__(model, tokenizer, corpus, args)
        self.schema = Schema.from_dict(model.config.schema)
        self.encoder = TextEncoder(tokenizer.backend_tokenizer, model.config.max_tokens)
        self.intent_ids = {name: index for index, name in enumerate(self.schema.intents)}
        self.tag_ids = {tag: index for index, tag in enumerate(self.schema.tags)}
        _check_labels(self.utterances, self.schema)
        check_encodable(self.utterances, self.encoder, tokenizer.unk_token_id)
        self.lexicon = Lexicon(self.schema) if model.config.use_value_matches else None
        self.augment = self._augmenter(self.utterances)
        self.openness = self.augment.values.openness if isinstance(self.augment, Recombiner) else {}

    @classmethod
    def build_model(cls, source: str, corpus: Corpus, args: CompSLUTrainingArguments) -> CompSLUModel:
        if not corpus.schema.intents and not corpus.schema.slots:
            raise CompSLUError("the examples have neither intents nor slots, so there is nothing to learn")
        return CompSLUModel.from_encoder(
            source,
            corpus.schema.to_dict(),
            layers=args.encoder_layers,
            base_model=hub_id(source),
            use_value_matches=args.use_value_matches and bool(corpus.schema.slots),
            share_name_parts=args.share_name_parts,
        )

    def _augmenter(self, utterances: Sequence[Utterance]) -> Callable[[Utterance, Random], Utterance] | None:
        match self.args.augmentation:
            case "none":
                return None
            case "paired":
                return Pairer(utterances)
            case "recombined":
                return Recombiner(utterances, self.schema, noise_words(self.tokenizer, utterances))
        raise CompSLUError(f"there is no augmentation {self.args.augmentation!r}; use none, paired or recombined")

    def example(self, row: int, rng: Random, progress: float) -> Example:
        given = self.utterances[row]
        utterance = self.augment(given, rng) if self.augment else given
        try:
            encoded = self.encoder.encode(utterance.text)
        except CompSLUError:  # Augmentation made it too long.
            utterance, encoded = given, self.encoder.encode(given.text)
        return Example(
            encoded,
            noisy_matches(self.lexicon, utterance, encoded, self.openness, rng) if self.lexicon else [],
            IGNORE if utterance.intent is None else self.intent_ids[utterance.intent],
            [self.tag_ids[tag] for tag in slots_to_tags(utterance.slots, encoded.units)],
        )

    def collate(self, examples: list[Example]) -> dict[str, Tensor]:
        batch = [example.encoded for example in examples]
        arrays = {**pad_ids(batch)}
        arrays["tag_labels"] = arrays["input_ids"] * 0 + IGNORE
        for labels, example in zip(arrays["tag_labels"], examples, strict=True):
            labels[example.encoded.firsts] = example.tags
        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        if self.lexicon:
            matches = match_features(batch, [example.matches for example in examples], self.lexicon.slot_count)
            tensors["value_matches"] = torch.from_numpy(matches)
        return tensors | {"intent_labels": torch.tensor([example.intent for example in examples])}

    def loss(self, model: nn.Module, batch: dict[str, Tensor], progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        """Equation 4 of Ray et al."""
        args = self.args
        compositional = bool(args.slot_pair_weight or args.non_degenerate_weight)
        inputs = {name: tensor for name, tensor in batch.items() if not name.endswith("_labels")}
        output = model(**inputs, output_last_attention=compositional)
        with torch.autocast(output.slot_logits.device.type, enabled=False):
            terms = {"slot_loss": label_loss(output.slot_logits, batch["tag_labels"])}
            loss = args.slot_weight * terms["slot_loss"]
            if output.intent_logits is not None:
                terms["intent_loss"] = label_loss(output.intent_logits, batch["intent_labels"])
                loss = loss + terms["intent_loss"]
            if compositional:
                pair, non_degenerate = attention_terms(output.attentions[-1], batch["tag_labels"])
                terms |= {"slot_pair": pair, "non_degenerate": non_degenerate}
                loss = loss - args.slot_pair_weight * pair - args.non_degenerate_weight * non_degenerate
        return loss, terms


def _check_labels(utterances: Sequence[Utterance], schema: Schema) -> None:
    """A model that the caller built may know other labels than the data has."""
    for utterance in utterances:
        if utterance.intent is not None and utterance.intent not in schema.intents:
            raise CompSLUError(f"the model has no intent {utterance.intent!r}", utterance.location)
        if unknown := utterance.combination - schema.slots.keys():
            raise CompSLUError(f"the model has no slot {min(unknown)!r}", utterance.location)
