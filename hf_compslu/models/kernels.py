"""Attention, dropout and products for the encoder, where torch's own are slow on a CPU or hide what the losses need."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

ATTENTION = "compslu_sdpa"
# Below this, setting up a kernel for the shape costs more than it saves.
_ONEDNN_TOKENS = 128


# For each layer, a function that gives its attention weights.
Recording = list[Callable[[], Tensor]]
# From a layer's number, its queries and its keys, what to add to its scores, if anything.
ScoreBias = Callable[[int, Tensor, Tensor], Tensor | None]


def _weights(query: Tensor, key: Tensor, mask: Tensor | None, scaling: float | None) -> Tensor:
    """Equation 1 of Ray et al.: (rows, heads, width, width), under a boolean or an additive mask."""
    return _masked((query * (scaling or query.size(-1) ** -0.5)) @ key.transpose(2, 3), mask).softmax(-1)


def _masked(scores: Tensor, mask: Tensor | None) -> Tensor:
    if mask is None:
        return scores
    return scores.masked_fill(~mask, torch.finfo(scores.dtype).min / 2) if mask.dtype == torch.bool else scores + mask


def _recording_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    recording: Recording | None = None,
    score_bias: ScoreBias | None = None,
    **kwargs: Any,
) -> tuple[Tensor, None]:
    """Fused attention returns no weights, so keep what is needed to work them out afterwards, free of dropout."""
    recording = [] if recording is None else recording
    if score_bias is not None and (bias := score_bias(module.layer_idx, query, key)) is not None:
        attention_mask = _masked(bias.to(query.dtype), attention_mask)
    weights = partial(_weights, query, key, attention_mask, kwargs.get("scaling"))
    # On short rows in bfloat16, the CPU's fused kernel takes eight times as long as two plain products.
    if query.is_cpu and query.dtype == torch.bfloat16 and query.shape == key.shape and not kwargs.get("dropout"):
        known = weights()
        recording.append(lambda: known)
        return (known @ value).transpose(1, 2).contiguous(), None
    recording.append(weights)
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


class OneDNNLinear(nn.Linear):
    """Parses large float32 batches through oneDNN. torch's default, MKL, runs at half speed on AMD's AVX-512."""

    def forward(self, hidden: Tensor) -> Tensor:
        if (
            torch.compiler.is_compiling()
            or not (torch.is_inference_mode_enabled() and hidden.is_cpu and hidden.dtype == torch.float32)
            or torch.is_autocast_enabled("cpu")
            or hidden.shape[:-1].numel() < _ONEDNN_TOKENS
        ):
            return super().forward(hidden)
        return F.linear(hidden.to_mkldnn(), self.weight, self.bias).to_dense()


def use_cpu_kernels(model: nn.Module) -> None:
    """Swap the classes in place. They add no state, so a checkpoint is the same either way."""
    faster: dict[type, type] = {nn.Dropout: ByteDropout}
    if torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512":
        faster[nn.Linear] = OneDNNLinear
    for module in model.modules():
        module.__class__ = faster.get(type(module), type(module))
