"""What the Trainer needs to know of one kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

from torch import Tensor, nn
from transformers import AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

from hf_compslu.core.compounds import Compounds
from hf_compslu.core.corpus import Corpus
from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.schema import Schema
from hf_compslu.core.tags import slots_to_tags
from hf_compslu.core.utterance import Utterance
from hf_compslu.parsing.encoding import Encoded, TextEncoder
from hf_compslu.training.arguments import CompSLUTrainingArguments


class Objective(ABC):
    """Builds a model, makes its batches and computes its losses. `progress` runs from 0 to 1 over the run."""

    def __init__(
        self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, corpus: Corpus, args: CompSLUTrainingArguments
    ) -> None:
        self.model = model
        self.tokenizer = tokenizer
        self.utterances = corpus.utterances
        self.args = args
        self.schema = Schema.from_dict(model.config.schema)
        _check_labels(self.utterances, self.schema)
        model.config.compounds = Compounds.learn(self.utterances, self.schema).to_dict()
        self.encoder = TextEncoder(tokenizer.backend_tokenizer, model.config.max_tokens, model.config.compounds)
        self._tag_ids = {tag: index for index, tag in enumerate(self.schema.tags)}

    def tags(self, utterance: Utterance, encoded: Encoded) -> list[int]:
        return [self._tag_ids[tag] for tag in slots_to_tags(utterance.slots, encoded.units)]

    @classmethod
    @abstractmethod
    def build_model(
        cls, source: str, tokenizer: PreTrainedTokenizerBase, corpus: Corpus, args: CompSLUTrainingArguments
    ) -> PreTrainedModel:
        """A model for the corpus, from an encoder or from one of our checkpoints."""

    @classmethod
    def load_tokenizer(cls, source: str) -> PreTrainedTokenizerBase:
        tokenizer = AutoTokenizer.from_pretrained(source)
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise CompSLUError(f"{source} has no tokenizer.json, which parsing needs; choose another encoder")
        return tokenizer

    @abstractmethod
    def example(self, row: int, rng: Random, progress: float) -> Any:
        """What to train on when this row comes up. It depends on the arguments alone, so that a run can resume."""

    @abstractmethod
    def collate(self, examples: list[Any]) -> dict[str, Tensor]: ...

    @abstractmethod
    def loss(self, model: nn.Module, batch: dict[str, Tensor], progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss, and its terms to log. Each is a mean over utterances. Call `model`, which may be wrapped, once."""

    def learning_rate(self) -> float:
        """For the pretrained weights. Wider and deeper encoders need smaller steps."""
        config = self.model.encoder.config
        return 3e-4 * min(1.0, 384 / config.hidden_size * (6 / config.num_hidden_layers) ** 0.5)

    def after_step(self, step: int, steps: int) -> None:  # noqa: B027
        """Called after each of the optimiser's steps, counted from 1."""

    def finish(self) -> None:  # noqa: B027
        """Called with the final weights, which early stopping may have chosen, before they are saved."""


def _check_labels(utterances: Sequence[Utterance], schema: Schema) -> None:
    """A model that the caller built may know other labels than the data has."""
    for utterance in utterances:
        if utterance.intent is not None and utterance.intent not in schema.intents:
            raise CompSLUError(f"the model has no intent {utterance.intent!r}", utterance.location)
        if unknown := utterance.combination - schema.slots.keys():
            raise CompSLUError(f"the model has no slot {min(unknown)!r}", utterance.location)


def hub_id(source: str) -> str | None:
    """The source's name if others could load it: a local path has no place in a shared model."""
    return None if Path(source).exists() else source
