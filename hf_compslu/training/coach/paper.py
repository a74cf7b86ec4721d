"""Batches and losses of Coach, Coach+TR and their baselines (Liu et al., 2020)."""

from random import Random
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from hf_compslu.core.corpus import Corpus
from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.utterance import MAX_TEXT_LENGTH
from hf_compslu.models.coach import CoachConfig, CoachModel
from hf_compslu.models.coach_bilstm import ENTITY_ENCODERS
from hf_compslu.parsing.encoding import Encoded
from hf_compslu.parsing.words import WordFeeder, Words, pad_words
from hf_compslu.training.arguments import CompSLUTrainingArguments
from hf_compslu.training.coach.base import CoachObjective, check_slots, load_to_adapt
from hf_compslu.training.coach.losses import slot_boundary_labels, span_type_loss, summed_label_loss, template_losses
from hf_compslu.training.coach.word_vectors import is_vec_file, load_table, vec_tokenizer
from hf_compslu.training.losses import IGNORE
from hf_compslu.training.objective import hub_id

WRONG_TEMPLATES = 2


class Example(NamedTuple):
    encoded: Encoded
    tags: list[int]
    candidates: list[int]
    templates: list[Words]  # the right one first


class PaperObjective(CoachObjective):
    def __init__(
        self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, corpus: Corpus, args: CompSLUTrainingArguments
    ) -> None:
        super().__init__(model, tokenizer, corpus, args)
        self.feeder = WordFeeder(self.encoder, self.schema, model.config.to_dict())
        self.descriptions = [self.feeder.read(self.schema.description(name)) for name in self.schema.slots]
        # A text with no unit has nothing to tag.
        self.utterances = [row for row in self.utterances if self.encoder.encode(row.text, row.location).units]

    @classmethod
    def load_tokenizer(cls, source: str) -> PreTrainedTokenizerBase:
        return vec_tokenizer(source) if is_vec_file(source) else super().load_tokenizer(source)

    @classmethod
    def build_model(
        cls, source: str, tokenizer: PreTrainedTokenizerBase, corpus: Corpus, args: CompSLUTrainingArguments
    ) -> CoachModel:
        check_slots(corpus)
        system = args.recipe.removesuffix("_tr")
        if not is_vec_file(source) and (model := load_to_adapt(source, system, corpus.schema)) is not None:
            if args.template_weight and not model.config.use_templates:
                raise CompSLUError(f"{source} was trained without templates; go on from it with the recipe {system}")
            return model
        if system == "coach" and args.entity_encoder not in ENTITY_ENCODERS:
            raise CompSLUError(f"there is no entity encoder {args.entity_encoder!r}; use {', '.join(ENTITY_ENCODERS)}")
        table = load_table(source)
        config = CoachConfig(
            system=system,
            schema=corpus.schema.to_dict(),
            base_model=hub_id(source),
            max_tokens=MAX_TEXT_LENGTH,
            vocabulary_size=table.size(0),
            word_size=table.size(1),
            entity_encoder=args.entity_encoder or CoachConfig.entity_encoder,
            use_templates=system == "coach" and bool(args.template_weight),
        )
        model = CoachModel(config)
        model.get_input_embeddings().weight.data.copy_(table)
        return model

    def example(self, row: int, rng: Random, progress: float) -> Example:
        utterance = self.utterances[row]
        encoded = self.encoder.encode(utterance.text)
        tags = self.tags(utterance, encoded)
        templates = []
        if self.model.config.use_templates:
            words = self.feeder.words(encoded)
            templates = [template(words, tags, self.descriptions)]
            templates += [template(words, tags, self.descriptions, rng) for _ in range(WRONG_TEMPLATES)]
        return Example(encoded, tags, self.candidates[utterance.intent], templates)

    def collate(self, examples: list[Example]) -> dict[str, Tensor]:
        texts, tags, candidates, templates = zip(*examples, strict=True)
        batch = {name: torch.from_numpy(array) for name, array in self.feeder.mixed_inputs(texts, candidates).items()}
        batch["tags"] = pad_sequence([torch.tensor(row) for row in tags], batch_first=True, padding_value=IGNORE)
        if self.model.config.use_templates:
            padded = pad_words([words for own in templates for words in own])
            batch["templates"] = torch.from_numpy(padded).unflatten(0, (len(examples), -1))
        return batch

    def loss(self, model: nn.Module, batch: dict[str, Tensor], progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        output, tags = model(**batch), batch["tags"]
        terms = {}
        if output.boundary_logits is not None:
            labels = slot_boundary_labels(tags, batch["candidates"])
            terms["boundary_loss"] = summed_label_loss(output.boundary_logits, labels)
        if output.log_likelihood is not None:
            terms["crf_loss"] = -output.log_likelihood.mean()
        if output.type_logits is not None:
            terms["type_loss"] = span_type_loss(output.type_logits, tags)
        loss = torch.stack(list(terms.values())).sum()
        if output.template_vectors is not None:
            # At first the templates alone move, until their vectors mean something. The product with 0 keeps the
            # pooling weights in the graph, which several processes need.
            vectors = output.utterance_vectors
            if progress < (self.args.template_warmup or 0):
                vectors = vectors.detach() + 0 * vectors
            right, wrong = template_losses(vectors, output.template_vectors)
            terms |= {"right_template_loss": right, "wrong_template_loss": wrong}
            loss = loss + (self.args.template_weight or 0) * (right + wrong)
        return loss, terms


def template(words: Words, tags: list[int], descriptions: list[Words], rng: Random | None = None) -> Words:
    """The words with each value replaced by its slot's description or, given `rng`, by that of another slot."""
    result: Words = []
    for word, tag in zip(words, tags, strict=True):
        if tag == 0:
            result.append(word)
        elif tag % 2:
            shift = rng.randrange(1, len(descriptions)) if rng and len(descriptions) > 1 else 0
            result += descriptions[(tag // 2 + shift) % len(descriptions)]
    return result or words
