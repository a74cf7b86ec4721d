"""Attention and dropout for the encoder, where torch's own are slow on a CPU or hide what the losses need."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

ATTENTION = "compslu_sdpa"


class AttentionInputs(NamedTuple):
    query: Tensor  # (rows, heads, width, head size)
    key: Tensor
    mask: Tensor | None  # boolean or additive
    scaling: float

    def weights(self) -> Tensor:
        """Equation 1 of Ray et al.: (rows, heads, width, width)."""
        scores = (self.query * self.scaling) @ self.key.transpose(2, 3)
        if self.mask is not None and self.mask.dtype == torch.bool:
            scores = scores.masked_fill(~self.mask, torch.finfo(scores.dtype).min)
        elif self.mask is not None:
            scores = scores + self.mask
        return scores.softmax(-1)


def _recording_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    recorded_layers: list[AttentionInputs] | None = None,
    **kwargs: Any,
) -> tuple[Tensor, None]:
    """Fused attention returns no weights, so keep what is needed to work them out afterwards, free of dropout."""
    inputs = AttentionInputs(query, key, attention_mask, kwargs.get("scaling") or query.size(-1) ** -0.5)
    if recorded_layers is not None:
        recorded_layers.append(inputs)
    # On short rows in bfloat16, the CPU's fused kernel takes eight times as long as two plain products.
    if query.is_cpu and query.dtype == torch.bfloat16 and query.shape == key.shape and not kwargs.get("dropout"):
        return (inputs.weights() @ value).transpose(1, 2).contiguous(), None
    return sdpa_attention_forward(module, query, key, value, attention_mask, **kwargs)


AttentionInterface.register(ATTENTION, _recording_attention)
# Without a mask function under the same name, transformers ignores padding.
AttentionMaskInterface.register(ATTENTION, sdpa_mask)


class ByteDropout(nn.Dropout):
    """Dropout that spends one random byte on each element. On a CPU, drawing numbers is most of dropout's cost."""

    def forward(self, hidden: Tensor) -> Tensor:
        dropped = round(self.p * 256)
        if not (self.training and hidden.is_cpu and 0 < dropped < 256):
            return super().forward(hidden)
        words = torch.empty(-(-hidden.numel() // 8), dtype=torch.int64).random_(-(2**63), None)
        noise = words.view(torch.uint8)[: hidden.numel()].view(hidden.shape).to(hidden.dtype)
        return hidden * noise.sub_(dropped - 1).clamp_(0, 1).mul_(256 / (256 - dropped))


def use_byte_dropout(model: nn.Module) -> None:
    for module in model.modules():
        for name, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, name, ByteDropout(child.p))
