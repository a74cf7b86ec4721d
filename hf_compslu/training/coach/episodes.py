"""Training `coach_encoder` on episodes: some utterances of one domain, and one way to describe its slots."""

from collections import defaultdict
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForQuestionAnswering, PreTrainedModel, PreTrainedTokenizerBase

from hf_compslu.augment.noise import common_word
from hf_compslu.augment.recombining import Recombiner
from hf_compslu.augment.values import ValuePool
from hf_compslu.core.corpus import Corpus
from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.schema import Schema, SlotSpec
from hf_compslu.core.utterance import Utterance
from hf_compslu.models.backbone import load_encoder
from hf_compslu.models.coach import CoachConfig, CoachModel
from hf_compslu.models.crf import boundary_tags
from hf_compslu.parsing.encoding import Encoded
from hf_compslu.parsing.lexicon import Lexicon, Match
from hf_compslu.parsing.questions import QUOTED_VALUES, Question, QuestionWriter, matches_among, reader_inputs
from hf_compslu.training.arguments import CompSLUTrainingArguments
from hf_compslu.training.coach.base import CoachObjective, check_slots, load_to_adapt
from hf_compslu.training.coach.losses import answer_loss, answer_marks, span_type_loss, summed_label_loss
from hf_compslu.training.hints import noisy_matches
from hf_compslu.training.losses import IGNORE
from hf_compslu.training.objective import hub_id
from hf_compslu.training.vocabulary import check_encodable, noise_words

UTTERANCES = 16
# The fine step costs most and learns soonest, so it reads only some pairs of an utterance and a slot.
PAIRS = 8
_ANSWERABLE = 0.6
# Shares of the episodes that show a domain as a new one would be: with values for some slots, or for all.
_DESCRIBED = 0.45
_SAMPLED = 0.45
_SOME_SLOTS = 0.3
# The share of slots with values whose description is random words, as unhelpful as a user's may be.
_MISNAMED = 0.25
_RECOMBINED = 0.5
# The share of the encoder's change that is taken back at the end.
_UNDONE = 0.3
_FROZEN_SHARE_OF_LAYERS = 1 / 3


class Episode(NamedTuple):
    """Tags, matches and pairs count slots by their place in `questions`."""

    questions: list[Question]
    texts: list[Encoded]
    tags: list[list[int]]
    matches: list[list[Match]]
    pairs: list[tuple[int, int]]  # a text and a slot


class EpisodeObjective(CoachObjective):
    def __init__(
        self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, corpus: Corpus, args: CompSLUTrainingArguments
    ) -> None:
        super().__init__(model, tokenizer, corpus, args)
        check_encodable(self.utterances, self.encoder, tokenizer.unk_token_id)
        self.names = list(self.schema.slots)
        self.writer = QuestionWriter(self.encoder)
        self.questions = [self.writer.for_slot(self.schema, name) for name in self.names]
        # A model that is already trained goes on to learn these domains, not how to meet new ones.
        self.adapting = model.config.questions is not None
        model.config.questions = {
            "question_ids": [question.ids for question in self.questions],
            "question_roles": [question.roles for question in self.questions],
        }
        self.lexicon = Lexicon(self.schema)
        self.openness = ValuePool(self.utterances, self.schema, ()).openness
        self.by_domain: dict[str | None, list[Utterance]] = defaultdict(list)
        self.values: dict[tuple[str | None, str], list[str]] = defaultdict(list)
        for utterance in self.utterances:
            # Intents without slots make one domain together, or they could crowd out those that have some.
            domain = utterance.intent if self.schema.intents.get(utterance.intent or "") else None
            self.by_domain[domain].append(utterance)
            for slot in utterance.slots:
                self.values[domain, slot.name].append(utterance.value(slot))
        self.domains = list(self.by_domain)
        self.noise = noise_words(tokenizer, self.utterances)
        self.recombiners = {domain: Recombiner(own, self.schema, self.noise) for domain, own in self.by_domain.items()}
        _freeze(model)
        self._start = {
            name: weight.detach().clone() for name, weight in model.encoder.named_parameters() if weight.requires_grad
        }

    @classmethod
    def build_model(
        cls, source: str, tokenizer: PreTrainedTokenizerBase, corpus: Corpus, args: CompSLUTrainingArguments
    ) -> CoachModel:
        check_slots(corpus)
        if (model := load_to_adapt(source, "coach_encoder", corpus.schema)) is not None:
            return model
        encoder = load_encoder(source, args.encoder_layers)
        schema = corpus.schema.to_dict()
        model = CoachModel(
            CoachConfig(system="coach_encoder", encoder_config=encoder.config, schema=schema, base_model=hub_id(source))
        )
        model.encoder.load_state_dict(encoder.state_dict())
        model.reader.centre.copy_(encoder.get_input_embeddings().weight.detach().mean(0))
        if any(
            name.endswith("ForQuestionAnswering") for name in AutoConfig.from_pretrained(source).architectures or ()
        ):
            answerer = AutoModelForQuestionAnswering.from_pretrained(source, use_safetensors=True)
            model.reader.pointer.load_state_dict(answerer.qa_outputs.state_dict())
        return model

    def learning_rate(self) -> float:
        # To meet new slots, the encoder must keep what it was pretrained to do.
        return super().learning_rate() * (0.7 if self.adapting else 0.45)

    @torch.no_grad()
    def finish(self) -> None:
        """Go part of the way back to the first weights, which keeps what the examples gave no reason to change."""
        for name, start in self._start.items():
            weight = self.model.encoder.get_parameter(name)
            weight.lerp_(start.to(weight), _UNDONE)

    def example(self, row: int, rng: Random, progress: float) -> Episode:
        # Domains get equal turns, so that a few examples of a new one count beside thousands of others.
        domain = rng.choice(self.domains)
        slots, own = self.candidates[domain], self.by_domain[domain]
        drawn = [self._drawn(rng.choice(own), self.recombiners[domain], rng) for _ in range(UTTERANCES)]
        texts = [encoded for _, encoded in drawn]
        names = [self.names[slot] for slot in slots]
        kind = rng.random()
        if self.adapting or kind >= _DESCRIBED + _SAMPLED:
            questions = [self.questions[slot] for slot in slots]
            matches = [matches_among(noisy_matches(self.lexicon, *pair, self.openness, rng), slots) for pair in drawn]
        else:
            share = _SOME_SLOTS if kind < _DESCRIBED else 1
            shown = {name: self._some_values(domain, name, rng) if rng.random() < share else () for name in names}
            questions = [self.writer.write(self._describe(name, shown[name], rng), shown[name]) for name in names]
            lexicon = Lexicon(Schema(slots={name: SlotSpec(seen=values) for name, values in shown.items()}))
            matches = [lexicon.find(encoded.text, encoded.units) for encoded in texts]
        renumbered = {0: 0} | {2 * slot + bi: 2 * place + bi for place, slot in enumerate(slots) for bi in (1, 2)}
        tags = [[renumbered[tag] for tag in self.tags(*pair)] for pair in drawn]
        return Episode(questions, texts, tags, matches, _choose_pairs(tags, len(slots), rng))

    def _drawn(self, given: Utterance, recombine: Recombiner, rng: Random) -> tuple[Utterance, Encoded]:
        if rng.random() < _RECOMBINED:
            utterance = recombine(given, rng)
            try:
                return utterance, self.encoder.encode(utterance.text)
            except CompSLUError:  # Recombining made it too long.
                pass
        return given, self.encoder.encode(given.text)

    def _describe(self, name: str, values: tuple[str, ...], rng: Random) -> str:
        if values and rng.random() < _MISNAMED:
            return " ".join(common_word(self.noise, rng) for _ in range(rng.randint(1, 2)))
        return self.schema.description(name)

    def _some_values(self, domain: str | None, name: str, rng: Random) -> tuple[str, ...]:
        """Distinct values, the common ones more often, as a user would list them."""
        known = self.values.get((domain, name)) or self.schema.slots[name].listed
        return tuple(dict.fromkeys(rng.choices(known, k=8 * QUOTED_VALUES) if known else ()))[:QUOTED_VALUES]

    def collate(self, examples: list[Episode]) -> dict[str, Tensor]:
        """The episodes' slots stand side by side, and an utterance's candidates are those of its own episode."""
        questions: list[Question] = []
        offsets: list[int] = []
        for index, episode in enumerate(examples):
            # Episodes that ask the same, as all do when adapting to one domain, share their questions.
            twin = next(at for at, other in enumerate(examples) if other.questions == episode.questions)
            offsets.append(offsets[twin] if twin < index else len(questions))
            questions += [] if twin < index else episode.questions
        placed = list(zip(examples, offsets, strict=True))
        texts = [text for episode in examples for text in episode.texts]
        matches = [
            [match._replace(slot=match.slot + offset) for match in found]
            for episode, offset in placed
            for found in episode.matches
        ]
        arrays = reader_inputs(texts, questions, matches)
        candidates = np.zeros((len(texts), len(questions)), bool)
        token_tags = np.full_like(arrays["input_ids"], IGNORE)
        pairs = []
        for first, (episode, offset) in zip(range(0, len(texts), UTTERANCES), placed, strict=True):
            candidates[first : first + UTTERANCES, offset : offset + len(episode.questions)] = True
            pairs += [(first + text, offset + slot) for text, slot in episode.pairs]
            for row, (text, tags) in enumerate(zip(episode.texts, episode.tags, strict=True), first):
                token_tags[row, : len(text.ids)] = _spread([tag and tag + 2 * offset for tag in tags], text)
        arrays |= {"candidates": candidates, "pairs": np.array(pairs), "tag_labels": token_tags}
        return {name: torch.from_numpy(array) for name, array in arrays.items()}

    def loss(self, model: nn.Module, batch: dict[str, Tensor], progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        tags = batch["tag_labels"]
        output = model(**{name: tensor for name, tensor in batch.items() if name != "tag_labels"})
        terms = {
            "boundary_loss": summed_label_loss(output.boundary_logits, boundary_tags(tags)),
            "type_loss": span_type_loss(output.type_logits, tags.masked_fill(batch["unit_starts"] == 0, IGNORE)),
            "answer_loss": answer_loss(output.answer_log_probs, answer_marks(tags, batch["pairs"])),
        }
        return torch.stack(list(terms.values())).sum(), terms


def _spread(tags: list[int], text: Encoded) -> list[int]:
    """A tag for every token. A unit's later subwords go on with its slot, for input from a plain tokenizer."""
    stops = [*text.firsts[1:], len(text.ids) - 1]
    spread = [IGNORE]
    for tag, first, stop in zip(tags, text.firsts, stops, strict=False):
        spread += [tag] + [tag + tag % 2] * (stop - first - 1)
    return [*spread, IGNORE]


def _choose_pairs(tags: list[list[int]], slots: int, rng: Random) -> list[tuple[int, int]]:
    pairs = [(text, slot) for text in range(len(tags)) for slot in range(slots)]
    rng.shuffle(pairs)
    answerable = [(text, slot) for text, slot in pairs if 2 * slot + 1 in tags[text]][: round(PAIRS * _ANSWERABLE)]
    others = sorted(
        (pair for pair in pairs if pair not in answerable), key=lambda pair: 2 * pair[1] + 1 in tags[pair[0]]
    )
    return (answerable + others)[:PAIRS]


def _freeze(model: PreTrainedModel) -> None:
    """Keep the pointer and the lowest layers as pretrained, which also saves time."""
    model.reader.pointer.requires_grad_(False)
    stack = next(module for module in model.encoder.modules() if isinstance(module, nn.ModuleList))
    stack[: int(len(stack) * _FROZEN_SHARE_OF_LAYERS)].requires_grad_(False)
