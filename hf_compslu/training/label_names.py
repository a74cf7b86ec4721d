"""A start for the heads: what the labels' own names mean to the encoder."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import PreTrainedTokenizerBase

from hf_compslu.core.schema import Schema
from hf_compslu.models.backbone import run_encoder
from hf_compslu.models.joint import CompSLUModel

_LONGEST_NAME = 32


@torch.no_grad()
def start_from_names(model: CompSLUModel, tokenizer: PreTrainedTokenizerBase, schema: Schema) -> None:
    """Point each label's weights at its name or description, so that `cancel_order` leans to "cancel my order"."""

    def directions(names: Iterable[str]) -> Tensor:
        texts = [schema.description(name) for name in names]
        ids = [tokenizer(text)["input_ids"][:_LONGEST_NAME] for text in texts]
        batch = tokenizer.pad({"input_ids": ids}, return_attention_mask=True, return_tensors="pt")
        hidden, _ = run_encoder(model.encoder, batch["input_ids"], batch["attention_mask"])
        weights = batch["attention_mask"].unsqueeze(-1)
        means = (hidden * weights).sum(1) / weights.sum(1)
        return F.normalize(means - means.mean(0), dim=1)

    model.eval()
    if model.intent_head is not None:
        model.intent_head.weight.copy_(directions(schema.intents))
    if schema.slots:
        model.tag_head.own.weight[1:] = directions(schema.slots).repeat_interleave(2, 0)
