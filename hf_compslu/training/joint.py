"""Batches and losses of the joint model."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from random import Random
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from hf_compslu.augment.noise import nonsense
from hf_compslu.augment.pairing import Pairer
from hf_compslu.augment.recombining import Recombiner
from hf_compslu.core.corpus import Corpus
from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.schema import Schema
from hf_compslu.core.utterance import Utterance
from hf_compslu.models.joint import CompSLUModel
from hf_compslu.parsing.calibration import Calibration
from hf_compslu.parsing.encoding import Encoded
from hf_compslu.parsing.joint import JointScorer, joint_inputs
from hf_compslu.parsing.lexicon import Lexicon, Match
from hf_compslu.parsing.priors import SlotPriors
from hf_compslu.parsing.torch_engine import TorchEngine
from hf_compslu.training.arguments import CompSLUTrainingArguments
from hf_compslu.training.calibrating import THRESHOLD, calibrate, hold_out, widen_scope
from hf_compslu.training.hints import noisy_matches
from hf_compslu.training.label_names import start_from_names
from hf_compslu.training.losses import IGNORE, attention_terms, label_loss, slot_words
from hf_compslu.training.objective import Objective, hub_id
from hf_compslu.training.slot_costs import estimate_costs
from hf_compslu.training.vocabulary import check_encodable, noise_words

Augmenter = Callable[[Utterance, Random], Utterance]

# The share of the run that comes before calibration, and the held-out examples' least share of the draws after it.
_BEFORE_CALIBRATION = 0.7
_CATCHING_UP = 0.2
_RATE_SHARE = 2 / 3  # of the usual learning rate for an encoder of this size
_NOVELTY_EXAMPLES = 1024
_RANDOM_TEXTS = 128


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
        self._settings = model.config.to_dict()
        self.intent_ids = {name: index for index, name in enumerate(self.schema.intents)}
        check_encodable(self.utterances, self.encoder, tokenizer.unk_token_id)
        self.lexicon = Lexicon(self.schema) if model.config.use_value_matches else None
        held_rows = hold_out(self.utterances, args.seed) if args.calibrate else []
        self.held_out = [self.utterances[row] for row in held_rows]
        self._unseen = set(self.held_out)
        self.kept = [utterance for utterance in self.utterances if utterance not in self._unseen]
        self.vocabulary = noise_words(tokenizer, self.utterances) if args.augmentation == "recombined" else []
        self.augment = self._augmenter(self.utterances)
        self.augment_kept = self._augmenter(self.kept) if self.held_out else self.augment
        self.openness = self.augment.values.openness if isinstance(self.augment, Recombiner) else {}
        if args.use_slot_priors:
            model.config.slot_costs = estimate_costs(self.utterances, self.schema)
        if model.config.rejects:
            model.config.calibration = {"threshold": THRESHOLD}

    @classmethod
    def build_model(
        cls, source: str, tokenizer: PreTrainedTokenizerBase, corpus: Corpus, args: CompSLUTrainingArguments
    ) -> CompSLUModel:
        if not corpus.schema.intents and not corpus.schema.slots:
            raise CompSLUError("the examples have neither intents nor slots, so there is nothing to learn")
        model = CompSLUModel.from_encoder(
            source,
            corpus.schema.to_dict(),
            layers=args.encoder_layers,
            base_model=hub_id(source),
            use_value_matches=args.use_value_matches and bool(corpus.schema.slots),
            share_name_parts=args.share_name_parts,
            relative_positions=bool(args.relative_positions),
            dependency_parser=args.dependency_parser,
            rejects=args.calibrate or any(utterance.out_of_scope for utterance in corpus.utterances),
        )
        if args.start_from_names:
            start_from_names(model, tokenizer, corpus.schema)
        return model

    def learning_rate(self) -> float:
        return _RATE_SHARE * super().learning_rate()

    def _augmenter(self, utterances: Sequence[Utterance]) -> Augmenter:
        match self.args.augmentation:
            case "none":
                return lambda utterance, rng: utterance
            case "paired":
                return Pairer(utterances)
            case "recombined":
                return Recombiner(utterances, self.schema, self.vocabulary)
        raise CompSLUError(f"there is no augmentation {self.args.augmentation!r}; use none, paired or recombined")

    def example(self, row: int, rng: Random, progress: float) -> Example:
        given = self.utterances[row]
        if progress < _BEFORE_CALIBRATION:
            return self._example(rng.choice(self.kept) if given in self._unseen else given, self.augment_kept, rng)
        if self.held_out and rng.random() < min(_CATCHING_UP, 2 * len(self.held_out) / len(self.utterances)):
            given = rng.choice(self.held_out)
        return self._example(given, self.augment, rng)

    def _example(self, given: Utterance, augment: Augmenter, rng: Random) -> Example:
        utterance = augment(given, rng)
        try:
            encoded = self.encoder.encode(utterance.text)
        except CompSLUError:  # Augmentation made it too long.
            utterance, encoded = given, self.encoder.encode(given.text)
        matches = noisy_matches(self.lexicon, utterance, encoded, self.openness, rng) if self.lexicon else []
        if utterance.out_of_scope and self.model.none_head is not None:
            # The class after the intents. Nothing is known of the slots: an unrelated request may name a city too.
            return Example(encoded, matches, len(self.intent_ids), [IGNORE] * len(encoded.units))
        intent = IGNORE if utterance.intent is None else self.intent_ids[utterance.intent]
        return Example(encoded, matches, intent, self.tags(utterance, encoded))

    def collate(self, examples: list[Example]) -> dict[str, Tensor]:
        batch = [example.encoded for example in examples]
        arrays = joint_inputs(batch, [example.matches for example in examples], self._settings)
        arrays["tag_labels"] = arrays["input_ids"] * 0 + IGNORE
        for labels, example in zip(arrays["tag_labels"], examples, strict=True):
            labels[example.encoded.firsts] = example.tags
        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        return tensors | {"intent_labels": torch.tensor([example.intent for example in examples])}

    def loss(self, model: nn.Module, batch: dict[str, Tensor], progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        """Equation 4 of Ray et al."""
        args: Any = self.args  # The recipe has filled in every weight.
        smoothing = args.label_smoothing_factor
        compositional = bool(args.slot_pair_weight or args.non_degenerate_weight)
        slot_types, positions = slot_words(batch["tag_labels"])
        output = model(**_inputs(batch), attention_from=positions if compositional else None)
        with torch.autocast(output.slot_logits.device.type, enabled=False):
            terms = {"slot_loss": label_loss(output.slot_logits, batch["tag_labels"], smoothing)}
            loss = args.slot_weight * terms["slot_loss"]
            if output.intent_logits is not None:
                none = () if output.none_logit is None else (output.none_logit[:, None],)
                choices = torch.cat([output.intent_logits, *none], 1)
                terms["intent_loss"] = label_loss(choices, batch["intent_labels"], smoothing)
                loss = loss + terms["intent_loss"]
            if compositional:
                pair, non_degenerate = attention_terms(output.attentions[-1], slot_types, positions)
                terms |= {"slot_pair": pair, "non_degenerate": non_degenerate}
                loss = loss - args.slot_pair_weight * pair - args.non_degenerate_weight * non_degenerate
        return loss, terms

    def after_step(self, step: int, steps: int) -> None:
        # The last step that has drawn no held-out example.
        if self.args.calibrate and step == max(int(_BEFORE_CALIBRATION * steps), 1):
            self._fit_novelty(self.kept, self.augment_kept)
            priors = SlotPriors(self.model.config.slot_costs, self.schema)
            calibration = calibrate(self._scorer_of_kept(), self.held_out, priors, self._random_words())
            self.model.config.calibration = asdict(calibration)

    def finish(self) -> None:
        if self.args.calibrate:
            self._fit_novelty(self.utterances, self.augment)
            calibration = Calibration(**self.model.config.calibration or {})
            scorer = JointScorer(TorchEngine(self.model), self.encoder, self.schema, self._settings)
            self.model.config.calibration = asdict(widen_scope(calibration, scorer, self._random_words()))

    def _random_words(self) -> list[Encoded]:
        rng = Random(f"random words {self.args.seed}")
        given = rng.choices(self.utterances, k=_RANDOM_TEXTS) if self.vocabulary else []
        texts = [self._example(row, lambda row, rng: nonsense(row, self.vocabulary, rng, 1), rng) for row in given]
        return [text.encoded for text in texts if text.encoded.units]

    def _scorer_of_kept(self) -> JointScorer:
        """Its lexicon lacks the values that only held-out examples have."""
        known = Schema.infer(self.kept).slots
        slots = {name: replace(spec, seen=known.get(name, spec).seen) for name, spec in self.schema.slots.items()}
        schema = replace(self.schema, slots=slots)
        return JointScorer(TorchEngine(self.model), self.encoder, schema, self.model.config.to_dict())

    def _fit_novelty(self, utterances: Sequence[Utterance], augment: Augmenter) -> None:
        """On augmented examples, which vary more as new input does."""
        if self.model.novelty is None:
            return
        rng = Random(f"novelty {self.args.seed}")
        by_intent = {utterance.intent: utterance for utterance in utterances}
        examples = [self._example(utterance, lambda given, _: given, rng) for utterance in by_intent.values()]
        examples += [self._example(rng.choice(utterances), augment, rng) for _ in range(_NOVELTY_EXAMPLES)]
        examples = [example for example in examples if 0 <= example.intent < len(self.intent_ids)]
        if not examples:
            return
        features: list[Tensor] = []
        with (
            self.model.novelty.register_forward_pre_hook(lambda _, inputs: features.append(inputs[0])),
            torch.autocast(self.model.device.type, torch.bfloat16, enabled=bool(self.args.bf16)),
        ):
            for at in range(0, len(examples), 64):
                inputs = _inputs(self.collate(examples[at : at + 64]))
                TorchEngine(self.model).run({name: tensor.numpy() for name, tensor in inputs.items()})
        self.model.novelty.fit(torch.cat(features), torch.tensor([example.intent for example in examples]))


def _inputs(batch: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor for name, tensor in batch.items() if not name.endswith("_labels")}
