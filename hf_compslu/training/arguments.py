"""The settings of a run."""

from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import TrainingArguments

from hf_compslu.training.recipes import find_recipe


def _from_recipe(meaning: str) -> Any:
    return field(default=None, metadata={"help": f"{meaning} By default, the recipe's."})


def has_fast_bf16(use_cpu: bool) -> bool:
    if use_cpu:
        capabilities = torch.cpu.get_capabilities()
        return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)


@dataclass
class CompSLUTrainingArguments(TrainingArguments):
    """`TrainingArguments`, in which whatever is left as None comes from the recipe.

    The learning rate and the number of steps also depend on the encoder and the data, so the Trainer fills them in.
    """

    recipe: str = field(default="default", metadata={"help": "The named settings to start from."})
    overwrite: bool = field(default=False, metadata={"help": "Replace a model that is already in output_dir."})

    encoder_layers: int | None = field(
        default=None, metadata={"help": "Keep only the encoder's first layers. By default, all of one that is named."}
    )

    per_device_train_batch_size: int | None = _from_recipe("Utterances in a batch.")
    learning_rate: float | None = _from_recipe("The encoder's peak learning rate.")
    head_learning_rate: float | None = _from_recipe("The peak learning rate of weights that are not pretrained.")
    bottom_rate_share: float | None = _from_recipe("The share of the learning rate left at the encoder's bottom.")
    label_smoothing_factor: float | None = _from_recipe("Label smoothing, for tags and intents.")
    num_train_epochs: float | None = _from_recipe("Passes over the data; max_steps overrides it.")
    warmup_steps: float | None = _from_recipe("Steps of warm-up or, under 1, their share of the run.")
    weight_decay: float | None = _from_recipe("AdamW's weight decay.")
    freeze_word_embeddings: bool | None = _from_recipe("Leave the encoder's word embeddings as they are.")
    dropout: float | None = field(default=None, metadata={"help": "Replaces every dropout rate of the model."})

    augmentation: str | None = _from_recipe("none, paired (Ray et al.) or recombined.")
    slot_weight: float | None = _from_recipe("Lambda 1 of Ray et al.'s Equation 4.")
    slot_pair_weight: float | None = _from_recipe("Lambda 2 of Ray et al.'s Equation 4.")
    non_degenerate_weight: float | None = _from_recipe("Lambda 3 of Ray et al.'s Equation 4.")
    relative_positions: bool | None = _from_recipe("Let attention read distances between tokens, not positions.")
    dependency_parser: str | None = _from_recipe("A spaCy pipeline whose trees weight the last layer's attention.")
    use_value_matches: bool | None = _from_recipe("Let known values and patterns help to find slots.")
    share_name_parts: bool | None = _from_recipe("Let slots such as city.from and city.to share weights.")
    start_from_names: bool | None = _from_recipe("Start the heads from the meaning of the labels' names.")
    use_slot_priors: bool | None = _from_recipe("Make decoding doubt repeated slots, and those of other intents.")
    calibrate: bool | None = _from_recipe("Calibrate scores and rejection on examples held out for part of the run.")

    entity_encoder: str | None = _from_recipe("Of the paper's Coach: bilstm, transformer or sum.")
    template_weight: float | None = _from_recipe("The weight of Liu et al.'s Equations 7 and 8.")
    template_warmup: float | None = _from_recipe("The share of the run in which they train the templates alone.")

    bf16: bool | None = field(default=None, metadata={"help": "Mixed precision. By default, where it is faster."})
    logging_steps: float = field(default=0.1, metadata={"help": "Steps between logs or, under 1, a share of the run."})
    logging_nan_inf_filter: bool = field(default=False, metadata={"help": "Hide losses that are not finite."})
    hub_strategy: str = field(default="end", metadata={"help": "When to push. Only a finished model is calibrated."})
    save_total_limit: int | None = field(default=2, metadata={"help": "How many checkpoints to keep."})

    def __post_init__(self) -> None:
        for name, value in find_recipe(self.recipe).settings.items():
            if getattr(self, name) is None:
                setattr(self, name, value)
        self.label_smoothing_factor = self.label_smoothing_factor or 0.0
        # Several CPU processes join up only if this is set.
        self.use_cpu: bool = self.use_cpu or not torch.accelerator.is_available()
        if self.bf16 is None:
            self.bf16 = not self.fp16 and has_fast_bf16(self.use_cpu)
        super().__post_init__()
        if self.bf16:
            # The Trainer casts the training step itself. accelerate would cast the model for good, and scores measured
            # in training would then differ from those of the saved model.
            self.mixed_precision = "no"

    @property
    def n_gpu(self) -> int:
        """One for each process. `DataParallel` would split Coach's slots among the GPUs as if they were rows."""
        return min(super().n_gpu, 1)
