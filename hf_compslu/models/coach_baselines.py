"""The baselines of Liu et al. (2020): the Concept Tagger, the Robust Zero-shot Tagger and a BiLSTM-CRF."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional as F

from .crf import CRF, IMPOSSIBLE
from .recurrent import BiLSTM, WordVectors, is_word


class ConceptTagger(nn.Module):
    """Tags an utterance once for each slot, with a second BiLSTM that also reads the slot's description.

    As `rzt` it also reads, at each word, the slot's example values weighted by attention. The second BiLSTM's inputs
    are projected and summed, not concatenated, so each is projected once and not for every utterance and slot.
    """

    def __init__(self, config: Any, input_size: int) -> None:
        super().__init__()
        size = 2 * config.hidden_size
        self.bilstm = BiLSTM(input_size, config.hidden_size, dropout=config.dropout)
        self.dropout = nn.Dropout(config.dropout)
        self.from_states = nn.Linear(size, config.hidden_size)
        self.from_descriptions = nn.Linear(input_size, config.hidden_size, bias=False)
        if config.system == "rzt":
            self.from_values = nn.Linear(input_size, config.hidden_size, bias=False)
            self.value_query = nn.Linear(size, config.hidden_size, bias=False)
        self.slot_bilstm = BiLSTM(config.hidden_size, config.hidden_size)
        self.boundaries = nn.Linear(size, 3)

    def forward(
        self,
        embed: WordVectors,
        words: Tensor,
        descriptions: Tensor,
        candidates: Tensor,
        values: Tensor | None = None,
        tags: Tensor | None = None,
    ) -> dict[str, Tensor]:
        real = is_word(words)
        rows, slots = candidates.nonzero().unbind(1)
        states = self.dropout(self.bilstm(embed(words), real))
        described = self.from_descriptions(self.dropout(embed(descriptions).sum(1)))
        paired = self.from_states(states).index_select(0, rows) + described[slots, None]
        if values is not None:
            # (pairs, values, size); zeros for a value that is missing
            examples = self.from_values(self.dropout(embed(values).sum(2)))[slots]
            attention = self.value_query(states).index_select(0, rows) @ examples.transpose(1, 2)
            missing = ~is_word(values)[slots, None, :, 0]
            paired = paired + attention.masked_fill(missing, IMPOSSIBLE).softmax(2) @ examples
        logits = self.boundaries(self.slot_bilstm(paired, real[rows])).float()
        by_slot = logits.new_zeros(*candidates.shape, words.size(1), 3).index_put((rows, slots), logits).transpose(1, 2)
        if tags is not None:
            return {"boundary_logits": by_slot}
        # Where slots claim the same word, the odds against `O` decide.
        odds = (by_slot[..., 1:] - by_slot[..., :1]).masked_fill(~candidates[:, None, :, None], IMPOSSIBLE)
        return {"slot_logits": F.pad(odds.flatten(2), (1, 0))}


class BiLSTMCRF(nn.Module):
    """A tag set fixed by training, so it takes no descriptions."""

    def __init__(self, config: Any, input_size: int) -> None:
        super().__init__()
        tags = 1 + 2 * len(config.slots)
        self.bilstm = BiLSTM(input_size, config.hidden_size, config.lstm_layers, config.dropout)
        self.emissions = nn.Linear(2 * config.hidden_size, tags)
        self.crf = CRF(tags)

    def forward(
        self, embed: WordVectors, words: Tensor, candidates: Tensor, tags: Tensor | None = None
    ) -> dict[str, Tensor]:
        real = is_word(words)
        ruled_out = F.pad(~candidates.repeat_interleave(2, 1), (1, 0))[:, None]
        emissions = self.emissions(self.bilstm(embed(words), real)).float().masked_fill(ruled_out, IMPOSSIBLE)
        if tags is not None:
            return {"log_likelihood": self.crf.log_likelihood(emissions, tags, real)}
        return {"slot_logits": self.crf.max_marginals(emissions, real)}
