"""What every model of this package stores and returns."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from torch import Tensor
from transformers import PreTrainedConfig, PreTrainedModel
from transformers.utils import ModelOutput, cached_file

_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")


class SLUConfig(PreTrainedConfig):
    """The settings that parsing reads from `config.json`, with or without torch.

    Args:
        schema: The intents and slots, in the form of a schema file. Their order is that of the logits.
        combinations: The sets of slot types that occurred together in training.
        calibration: What turns logits into probabilities.
        compounds: The `heads` and `tails` of words that hold two slots.
        max_tokens: The longest input, in subwords.
        base_model: The Hub id of the encoder that training began from.
        recipe: The recipe that trained it.
    """

    format_version: int = 1
    schema: dict[str, Any] | None = None
    combinations: list[list[str]] | None = None
    calibration: dict[str, float] | None = None
    compounds: dict[str, list[str]] | None = None
    max_tokens: int = 512
    base_model: str | None = None
    recipe: str | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > SLUConfig.format_version:
            raise ValueError(f"this model has format version {self.format_version}; upgrade hf_compslu to open it")
        self.schema = {"intents": {}, "slots": {}} | (self.schema or {})
        super().__post_init__(**kwargs)

    @property
    def intents(self) -> list[str]:
        return list((self.schema or {})["intents"])

    @property
    def slots(self) -> list[str]:
        return list((self.schema or {})["slots"])

    def name_tags(self) -> None:
        """Set the labels from the schema."""
        tags = ["O", *(f"{prefix}-{name}" for name in self.slots for prefix in "BI")]
        self.id2label = dict(enumerate(tags))
        self.label2id = {tag: index for index, tag in enumerate(tags)}

    def to_json_string(self, use_diff: bool = True) -> str:
        # transformers sorts keys, which would lose the order of the logits.
        return json.dumps(json.loads(super().to_json_string(use_diff)) | {"schema": self.schema}, indent=2) + "\n"


@dataclass
class SLUOutput(ModelOutput):
    """
    Args:
        slot_logits: (batch, tokens, tags), over the schema's BIO tags. A word's tag is that of its first subword.
        intent_logits: (batch, intents).
        none_logit: (batch,): that no intent is meant, on the scale of `intent_logits`.
        novelty: (batch,): how far each utterance lies from the training examples.
        attentions: For each layer, (batch, heads, tokens, tokens), before dropout.
    """

    slot_logits: Tensor | None = None
    intent_logits: Tensor | None = None
    none_logit: Tensor | None = None
    novelty: Tensor | None = None
    attentions: tuple[Tensor, ...] | None = None


class SLUPreTrainedModel(PreTrainedModel):
    base_model_prefix = "slu"
    # Losses are means over utterances. If the Trainer took them for sums, accumulation would multiply them.
    accepts_loss_kwargs = False

    @classmethod
    def from_pretrained(cls, *args: Any, **kwargs: Any) -> Self:
        return super().from_pretrained(*args, **kwargs | {"use_safetensors": True})

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        """Save the model with the tokenizer that it was loaded beside, so that the folder or repository can parse."""
        super().save_pretrained(save_directory, *args, **kwargs)
        for name in _TOKENIZER_FILES if self.name_or_path else ():
            try:
                source = Path(cached_file(self.name_or_path, name))
            except (OSError, ValueError):
                return  # The source had no tokenizer, or is gone: the caller saves one, as for any other model.
            target = Path(save_directory, name)
            if not (target.exists() and target.samefile(source)):
                shutil.copyfile(source, target)
