"""The joint model: one encoder, with a head for the intent and a head for BIO tags."""

import re
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AutoConfig, PreTrainedConfig
from transformers import initialization as init
from transformers.configuration_utils import SubConfigSpec

from .attention_biases import RelativePositions, tree_bias
from .backbone import TAKE_SCORE_BIAS, build_encoder, load_encoder, max_tokens, run_encoder
from .base import SLUConfig, SLUOutput, SLUPreTrainedModel
from .novelty import Novelty

_NAME_PARTS = r"[._-]"
_MATCH_KINDS = 3  # begins, continues, ends
# The heads learn much faster than the encoder, so what they feed into it is damped.
_MATCH_EMBEDDING_SCALE = 0.1


class CompSLUConfig(SLUConfig):
    """
    Args:
        encoder_config: The config of any Hub encoder.
        use_value_matches: Whether the model reads where the text matches known values.
        share_name_parts: Whether slots such as `city.from` and `city.to` share what is learned of `city`.
        rejects: Whether the model also scores that no intent is meant.
        slot_costs: What decoding charges for a `span`, for each slot's `repeat` and for one `foreign` to each intent.
        relative_positions: Whether attention reads the distance between tokens, in place of their positions.
        dependency_parser: The spaCy pipeline whose trees weight the last layer's attention.
        packing: Whether to pack a batch's utterances into fewer rows, if the encoder allows. No logit changes.
    """

    model_type = "compslu"
    sub_configs_defaults = {"encoder_config": SubConfigSpec(config_class=AutoConfig, model_type="bert")}  # noqa: RUF012

    encoder_config: PreTrainedConfig | dict[str, Any] | None = None
    use_value_matches: bool = False
    share_name_parts: bool = False
    rejects: bool = False
    slot_costs: dict[str, Any] | None = None
    relative_positions: bool = False
    dependency_parser: str | None = None
    packing: bool = True

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        self.max_tokens = max_tokens(self.encoder_config)
        self.name_tags()
        if self.relative_positions and self.dependency_parser:
            raise ValueError("choose relative positions or a dependency parser, not both")
        kind = self.encoder_config.model_type  # type: ignore[union-attr]
        if (self.relative_positions or self.dependency_parser) and kind not in TAKE_SCORE_BIAS:
            raise ValueError(f"this recipe needs an encoder of type {', '.join(TAKE_SCORE_BIAS)}, not {kind}")


class TagHead(nn.Module):
    """A tag's weights are its own, plus shared ones for `B`, for `I` and for each word in its slot's name."""

    def __init__(self, hidden_size: int, slots: list[str], share_name_parts: bool) -> None:
        super().__init__()
        self.own = nn.Linear(hidden_size, 1 + 2 * len(slots))
        tag_parts = (
            [{f"{prefix}-", *re.split(_NAME_PARTS, name)} for name in slots for prefix in "BI"]
            if share_name_parts
            else []
        )
        parts = sorted(set().union(*tag_parts))
        self.membership_rows = [[float(part in own) for part in parts] for own in (set(), *tag_parts)]
        self.membership = nn.Buffer(torch.tensor(self.membership_rows), persistent=False)
        self.shared = nn.Linear(hidden_size, len(parts), bias=False) if parts else None

    def forward(self, hidden: Tensor) -> Tensor:
        weight = self.own.weight if self.shared is None else self.own.weight + self.membership @ self.shared.weight
        return F.linear(hidden, weight, self.own.bias)


class ZeroLinear(nn.Linear):
    """Starts at zero, so that it does not disturb what is pretrained."""


class MatchReader(nn.Module):
    """Lets value matches (batch, tokens, slots, 3) inform the encoder, and vote for their tags as context permits."""

    def __init__(self, slots: int, embedding_size: int, hidden_size: int) -> None:
        super().__init__()
        self.of_slot = ZeroLinear(slots * _MATCH_KINDS, embedding_size, bias=False)
        self.of_any_slot = ZeroLinear(_MATCH_KINDS, embedding_size, bias=False)
        self.trust = ZeroLinear(hidden_size, _MATCH_KINDS * 2)

    def embed(self, matches: Tensor) -> Tensor:
        return (self.of_slot(matches.flatten(2)) + self.of_any_slot(matches.amax(2))) * _MATCH_EMBEDDING_SCALE

    def vote(self, matches: Tensor, hidden: Tensor) -> Tensor:
        """(batch, tokens, tags). At first, a match's beginning votes for `B` and its inside for `I`."""
        trust = self.trust(hidden).unflatten(-1, (_MATCH_KINDS, 2)) + hidden.new_tensor([[1, 0], [0, 1], [0, 0]])
        return F.pad((matches @ trust).flatten(2), (1, 0))


class CompSLUModel(SLUPreTrainedModel):
    """Intent and slot logits from any Hub encoder. `CompSLUTrainer` computes its losses."""

    config_class = CompSLUConfig
    supports_gradient_checkpointing = True

    def __init__(self, config: CompSLUConfig) -> None:
        super().__init__(config)
        self.encoder = build_encoder(config.encoder_config)
        size = self.encoder.config.hidden_size
        self.tag_head = TagHead(size, config.slots, config.share_name_parts)
        self.intent_head = nn.Linear(size, len(config.intents)) if config.intents else None
        rejects = config.rejects and bool(config.intents)
        self.none_head = nn.Linear(size, 1) if rejects else None
        self.novelty: Any = Novelty(size, len(config.intents)) if rejects else None
        self.match_reader: Any = None
        if config.use_value_matches:
            self.match_reader = MatchReader(len(config.slots), self.get_input_embeddings().embedding_dim, size)
        self.relative_positions = None
        if config.relative_positions:
            layers, heads = self.encoder.config.num_hidden_layers, self.encoder.config.num_attention_heads
            self.relative_positions = RelativePositions(layers, size // heads)
        self.post_init()

    @classmethod
    def from_encoder(
        cls, name_or_path: str, schema: dict[str, Any], layers: int | None = None, **settings: Any
    ) -> Self:
        """New heads for a schema, on a pretrained encoder or on the encoder of one of our checkpoints."""
        encoder = load_encoder(name_or_path, layers)
        model = cls(CompSLUConfig(encoder_config=encoder.config, schema=schema, **settings))
        model.encoder.load_state_dict(encoder.state_dict())
        return model

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        # `from_pretrained` leaves whatever is not in the checkpoint, and not set here, as uninitialised memory.
        super()._init_weights(module)
        if isinstance(module, TagHead):
            init.copy_(module.membership, torch.tensor(module.membership_rows))
        elif isinstance(module, ZeroLinear | Novelty | RelativePositions):
            for tensor in (*module.parameters(), *module.buffers()):
                init.zeros_(tensor)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder.get_input_embeddings()

    def activation_checkpointing_enable(self, activation_checkpointing_kwargs: Any = None, **kwargs: Any) -> None:
        # The reentrant kind would detach the attention from its losses.
        settings = (activation_checkpointing_kwargs or {}) | {"use_reentrant": False}
        super().activation_checkpointing_enable(settings, **kwargs)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        value_matches: Tensor | None = None,
        output_attentions: bool | None = None,
        attention_from: Tensor | None = None,
        tree_distances: Tensor | None = None,
    ) -> SLUOutput:
        """
        Args:
            input_ids: (batch, tokens).
            value_matches: (batch, tokens, slots, 3): where known values begin, continue and end. Optional hints.
            attention_from: (batch, words) positions. `attentions` then holds only what the losses need: these
                tokens' attention in the last layer, (batch, heads, words, tokens).
            tree_distances: (batch, tokens, tokens), from the `dependency_parser`. Without them, no token is favoured.
        """
        if attention_mask is None:
            attention_mask = torch.ones_like(input_ids)
        if output_attentions is None:
            output_attentions = self.config.output_attentions
        if value_matches is not None:
            value_matches = None if self.match_reader is None else value_matches.to(self.dtype)
        every_layer = slice(None) if output_attentions else None
        measures_novelty = self.novelty is not None and not self.training
        states, attentions = run_encoder(
            self.encoder,
            input_ids,
            attention_mask,
            None if value_matches is None else self.match_reader.embed(value_matches),
            token_type_ids=token_type_ids,
            attention_layers=slice(-1, None) if attention_from is not None else every_layer,
            attention_from=attention_from,
            with_previous_layer=measures_novelty,
            relative_positions=self.relative_positions,
            last_layer_bias=None if tree_distances is None else tree_bias(tree_distances),
            pack=self.config.packing,
        )
        # The heads are cheap, and their shapes change with every batch, for which bfloat16 would compile kernels.
        with torch.autocast(states.device.type, enabled=False):
            size = self.encoder.config.hidden_size
            states, weights = states.to(self.dtype), attention_mask.to(self.dtype).unsqueeze(1)
            hidden, means = states[..., :size], (weights @ states).squeeze(1) / weights.sum(2)
            slot_logits = self.tag_head(hidden)
            if value_matches is not None:
                slot_logits = slot_logits + self.match_reader.vote(value_matches, hidden)
            return SLUOutput(
                slot_logits=slot_logits,
                intent_logits=None if self.intent_head is None else self.intent_head(means[:, :size]),
                none_logit=None if self.none_head is None else self.none_head(means[:, :size]).squeeze(1),
                # The last layer has learned to drop whatever does not tell the intents apart; the one before has not.
                novelty=self.novelty(means[:, size:]) if measures_novelty else None,
                attentions=attentions,
            )
