"""Running any Hub encoder on packed rows, with its attention in view."""

import copy
from typing import Any

import torch
from torch import Tensor
from transformers import MODEL_MAPPING, AutoConfig, AutoModel, PreTrainedConfig, PreTrainedModel, logging

from .kernels import ATTENTION, Recording, ScoreBias, use_cpu_kernels
from .packing import Packing

# Encoders known to give the same states packed as padded. Any other runs padded.
_PACKABLE = {"bert", "camembert", "distilbert", "electra", "modernbert", "roberta", "xlm-roberta"}
# Encoders whose attention knows its layer's number, and whose positions are embeddings.
TAKE_SCORE_BIAS = ("bert", "camembert", "electra", "roberta", "xlm-roberta")
# A CPU compiles a bfloat16 kernel for each new shape, so training keeps to a few widths.
_WIDTH_STEP = 16
# Every token's, where positions are relative. At the first, a pretrained encoder takes them all for its opening token.
_ORDINARY_POSITION = 8


def build_encoder(config: PreTrainedConfig) -> PreTrainedModel:
    """An encoder with random weights and no pooler. It gets its own config, which no parent's settings can reset."""
    encoder_class = MODEL_MAPPING[type(config)]
    recordable = encoder_class._supports_sdpa and encoder_class.is_backend_compatible()
    encoder = AutoModel.from_config(
        copy.deepcopy(config), attn_implementation=ATTENTION if recordable else "eager", dtype=torch.get_default_dtype()
    )
    if hasattr(encoder, "pooler"):
        encoder.pooler = None
    use_cpu_kernels(encoder)
    return encoder


def _first_position(config: PreTrainedConfig) -> int:
    offset = config.model_type in {"camembert", "mpnet", "roberta", "xlm-roberta"}
    return config.pad_token_id + 1 if offset else 0


def max_tokens(config: PreTrainedConfig) -> int:
    """The longest input that the encoder can read, special tokens included."""
    return getattr(config, "max_position_embeddings", 512) - _first_position(config)


def _can_pack(config: PreTrainedConfig, tokens: int) -> bool:
    # A mask of our own replaces a sliding window, so pack only rows that fit in the window.
    window = getattr(config, "sliding_window", None)
    return config.model_type in _PACKABLE and (window is None or tokens <= window + 1)


def run_encoder(
    encoder: PreTrainedModel,
    input_ids: Tensor,
    attention_mask: Tensor,
    extra_embeds: Tensor | None = None,
    *,
    token_type_ids: Tensor | None = None,
    attention_layers: slice | None = None,
    attention_from: Tensor | None = None,
    with_previous_layer: bool = False,
    relative_positions: ScoreBias | None = None,
    last_layer_bias: Tensor | None = None,
    pack: bool = True,
) -> tuple[Tensor, tuple[Tensor, ...] | None]:
    """The last hidden states (batch, tokens, hidden), and the attention (batch, heads, tokens, tokens) of some layers.

    `extra_embeds` (batch, tokens, embedding) are added to the word embeddings. Packing does not show in the result.
    `attention_from` (batch, words) keeps only the attention of the tokens at these positions.
    `with_previous_layer` appends the states of the layer before the last: (batch, tokens, 2 * hidden).
    `relative_positions` replace the absolute ones. `last_layer_bias` (batch, tokens, tokens) adds to its scores.
    """
    embeds = encoder.get_input_embeddings()(input_ids)
    inputs = {"inputs_embeds": embeds if extra_embeds is None else embeds + extra_embeds}
    if token_type_ids is not None:
        inputs["token_type_ids"] = token_type_ids
    packing = None
    if pack and input_ids.size(0) > 1 and _can_pack(encoder.config, input_ids.size(1)):
        packing = Packing.plan(attention_mask, _WIDTH_STEP if encoder.training else 1)
        inputs = {name: packing.pack(tensor) for name, tensor in inputs.items()}
        inputs["position_ids"] = packing.positions + _first_position(encoder.config)
        device = embeds.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else embeds.dtype
        inputs["attention_mask"] = packing.mask(dtype)
    else:
        inputs["attention_mask"] = attention_mask

    options: dict[str, Any] = {"output_hidden_states": with_previous_layer}
    if relative_positions is not None:
        inputs["position_ids"] = input_ids.new_full(inputs["inputs_embeds"].shape[:2], _ORDINARY_POSITION)
        options["score_bias"] = relative_positions
    elif last_layer_bias is not None:
        bias = (last_layer_bias if packing is None else packing.pack_pairs(last_layer_bias))[:, None]
        options["score_bias"] = lambda layer, *_: bias if layer == encoder.config.num_hidden_layers - 1 else None
    recording: Recording = []
    if attention_layers is not None:
        recordable = encoder.config._attn_implementation == ATTENTION
        options |= {"recording": recording} if recordable else {"output_attentions": True}
    output = encoder(**inputs, **options)
    attentions = None
    if attention_layers is not None:
        layers = [weights() for weights in recording[attention_layers]] or output.attentions[attention_layers]
        attentions = tuple(_attention_rows(layer, packing, attention_mask, attention_from) for layer in layers)
    hidden = output.last_hidden_state
    if with_previous_layer:
        hidden = torch.cat([hidden, output.hidden_states[-2]], -1)
    return (hidden if packing is None else packing.unpack(hidden)), attentions


def _attention_rows(weights: Tensor, packing: Packing | None, attention_mask: Tensor, tokens: Tensor | None) -> Tensor:
    """(batch, heads, chosen tokens, tokens), from the weights of the rows that the encoder ran on."""
    heads, width = weights.shape[1:3]
    if packing is None:
        return weights if tokens is None else weights.take_along_dim(tokens[:, None, :, None], 2)
    cells = packing.cells if tokens is None else packing.cells.gather(1, tokens)
    lines = (cells // width * heads * width + cells % width)[:, None] + width * torch.arange(heads).to(cells)[:, None]
    rows = weights.flatten(0, 2).index_select(0, lines.flatten()).unflatten(0, lines.shape)
    columns = (packing.cells % width)[:, None, None, :].expand(*lines.shape, -1)
    return rows.gather(3, columns) * attention_mask[:, None, None, :].to(rows.dtype)


def load_encoder(name_or_path: str, layers: int | None = None) -> PreTrainedModel:
    """A pretrained encoder, or its first layers, in float32 and without attention dropout, which is slow on a CPU."""
    config = AutoConfig.from_pretrained(name_or_path)
    is_ours = hasattr(config, "schema")
    encoder_config = config.encoder_config if is_ours else config
    if layers and layers < encoder_config.num_hidden_layers:
        encoder_config.num_hidden_layers = layers
        if getattr(encoder_config, "layer_types", None):
            encoder_config.layer_types = encoder_config.layer_types[:layers]
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # Or else the pretraining heads are listed as unexpected.
    try:
        encoder, report = AutoModel.from_pretrained(
            name_or_path, config=config, dtype=torch.float32, use_safetensors=True, output_loading_info=True
        )
    finally:
        logging.set_verbosity(verbosity)
    if missing := [key for key in report["missing_keys"] if not key.startswith("pooler.")]:
        raise OSError(f"{name_or_path} lacks weights of its encoder, such as {min(missing)}")
    if is_ours:
        encoder = encoder.encoder
    for name in ("attention_probs_dropout_prob", "attention_dropout"):
        if hasattr(encoder.config, name):
            setattr(encoder.config, name, 0.0)
    encoder.config.name_or_path = ""  # A local path has no place in a shared model.
    if hasattr(encoder, "pooler"):
        encoder.pooler = None
    return encoder
