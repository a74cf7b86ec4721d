"""The Coach of Liu et al. (2020): a BiLSTM-CRF finds entities, and their likeness to descriptions types them."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .crf import CRF, IMPOSSIBLE, boundary_tags
from .recurrent import AttentionPooling, BiLSTM, WordVectors, is_word

ENTITY_ENCODERS = ("bilstm", "transformer", "sum")
_TRANSFORMER_HEADS = 4


class EntityEncoder(nn.Module):
    """Equation 3, and its two ablations: the states of entities (entities, words, size) to (entities, output size)."""

    def __init__(self, kind: str, size: int, output_size: int, dropout: float) -> None:
        super().__init__()
        self.bilstm = BiLSTM(size, size // 2) if kind == "bilstm" else None
        self.transformer = None
        if kind == "transformer":
            self.transformer = nn.TransformerEncoderLayer(size, _TRANSFORMER_HEADS, size, dropout, batch_first=True)
        # The paper's sizes make the two the same.
        self.resize = nn.Identity() if size == output_size else nn.Linear(size, output_size, bias=False)

    def forward(self, states: Tensor, real: Tensor) -> Tensor:
        if self.bilstm is not None:
            states = self.bilstm(states, real)
        elif self.transformer is not None:
            states = self.transformer(states + _sinusoids(states), src_key_padding_mask=~real)
        return self.resize((states * real[..., None]).sum(1))


def _sinusoids(states: Tensor) -> Tensor:
    words, size = states.shape[1:]
    angles = torch.arange(words)[:, None] / 10_000 ** (torch.arange(0, size, 2) / size)
    return torch.stack([angles.sin(), angles.cos()], 2).flatten(1).to(states)


class TemplateEncoder(nn.Module):
    """Equation 6, for an utterance's states and for its templates, which have a BiLSTM of their own."""

    def __init__(self, config: Any, input_size: int) -> None:
        super().__init__()
        self.bilstm = BiLSTM(input_size, config.hidden_size, config.lstm_layers, config.dropout)
        self.pool_template = AttentionPooling(2 * config.hidden_size)
        self.pool_utterance = AttentionPooling(2 * config.hidden_size)

    def forward(self, vectors: Tensor, real: Tensor) -> Tensor:
        """(batch, templates, words, size) to (batch, templates, size)."""
        rows = real.flatten(0, 1)
        return self.pool_template(self.bilstm(vectors.flatten(0, 1), rows), rows).unflatten(0, real.shape[:2])


class Coach(nn.Module):
    def __init__(self, config: Any, input_size: int) -> None:
        super().__init__()
        size = 2 * config.hidden_size
        self.bilstm = BiLSTM(input_size, config.hidden_size, config.lstm_layers, config.dropout)
        self.emissions = nn.Linear(size, 3)
        self.crf = CRF(3)
        self.entity_encoder = EntityEncoder(config.entity_encoder, size, input_size, config.dropout)
        self.template_encoder = TemplateEncoder(config, input_size) if config.use_templates else None

    def forward(
        self,
        embed: WordVectors,
        words: Tensor,
        descriptions: Tensor,
        candidates: Tensor,
        tags: Tensor | None = None,
        templates: Tensor | None = None,
    ) -> dict[str, Tensor]:
        real = is_word(words)
        states = self.bilstm(embed(words), real)  # Equation 1
        emissions = self.emissions(states).float()
        slots = embed(descriptions).sum(1)  # Equation 5
        if tags is None:
            paths = self.crf.max_marginals(emissions, real)  # Equation 2
            types = self._types(states, paths.argmax(2) * real, slots, candidates)
            # Relative to the best type, so that doubt about a type never moves a boundary.
            typed = paths[:, :, None, 1:] + (types - types.amax(2, keepdim=True))[..., None]
            return {"slot_logits": torch.cat([paths[..., :1], typed.flatten(2)], 2)}

        boundaries = boundary_tags(tags) * real
        outputs = {
            "log_likelihood": self.crf.log_likelihood(emissions, boundaries, real),
            "type_logits": self._types(states, boundaries, slots, candidates),
        }
        if self.template_encoder is not None and templates is not None:
            outputs["utterance_vectors"] = self.template_encoder.pool_utterance(states, real)
            outputs["template_vectors"] = self.template_encoder(embed(templates), is_word(templates))
        return outputs

    def _types(self, states: Tensor, boundaries: Tensor, slots: Tensor, candidates: Tensor) -> Tensor:
        """Equation 4 for all the entities that `boundaries` mark, at each of their words: (batch, words, slots)."""
        begins, inside = boundaries.flatten() == 1, boundaries.flatten() > 0
        entity = begins.cumsum(0) * inside  # counted from 1 over the whole batch
        logits = slots.new_zeros(1, len(slots), dtype=torch.float32)
        if begins.any():
            lengths = entity.bincount()[1:]
            offsets = torch.arange(int(lengths.max()), device=states.device)
            real = offsets < lengths[:, None]
            entities = self.entity_encoder(states.flatten(0, 1)[(begins.nonzero() + offsets) * real], real)
            logits = F.pad((entities @ slots.T).float(), (0, 0, 1, 0))
        return logits[entity].unflatten(0, boundaries.shape).masked_fill(~candidates[:, None], IMPOSSIBLE)
