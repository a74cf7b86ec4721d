"""The parts that the systems of Liu et al. (2020) share: word vectors, BiLSTMs and attention pooling."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .crf import IMPOSSIBLE, reverse

# Many rows are read in a few groups of like length, which leaves out most of their padding.
_FEWEST_IN_A_GROUP = 16
_MOST_GROUPS = 4


def is_word(pieces: Tensor) -> Tensor:
    """(..., words, pieces) to (..., words): False at padding."""
    return pieces[..., 0] >= 0


class WordVectors(nn.Module):
    """E of Equations 1 and 5: the mean of a word's pretrained vectors, beside the mean of its n-grams' learned ones.

    A word is a row of `pieces`: its ids in the table, then its n-gram buckets counted on from there, then -1.
    """

    def __init__(self, vocabulary: int, word_size: int, buckets: int, ngram_size: int) -> None:
        super().__init__()
        self.table = nn.Embedding(vocabulary, word_size)
        self.ngrams = nn.Embedding(buckets, ngram_size)
        self.size = word_size + ngram_size

    def forward(self, pieces: Tensor) -> Tensor:
        """(..., pieces) to (..., size). Padding gives zeros."""
        rows = pieces.flatten(0, -2)
        halves = _mean(self.table, rows), _mean(self.ngrams, rows - self.table.num_embeddings)
        return torch.cat(halves, 1).unflatten(0, pieces.shape[:-1])


def _mean(table: nn.Embedding, ids: Tensor) -> Tensor:
    own = (ids >= 0) & (ids < table.num_embeddings)
    counts = own.sum(1)
    return F.embedding_bag(ids[own], table.weight, counts.cumsum(0) - counts, mode="mean")


class BiLSTM(nn.Module):
    """(batch, words, input) to (batch, words, 2 * hidden), whatever the padding.

    Each direction reads padded rows from their real start. Packed sequences would lose the CPU's fused kernel.
    """

    def __init__(self, input_size: int, hidden_size: int, layers: int = 1, dropout: float = 0.0) -> None:
        super().__init__()
        sizes = [input_size] + [2 * hidden_size] * (layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(size, hidden_size, batch_first=True) for size in sizes)
        self.backwards = nn.ModuleList(nn.LSTM(size, hidden_size, batch_first=True) for size in sizes)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, real: Tensor) -> Tensor:
        groups = min(len(states) // _FEWEST_IN_A_GROUP, _MOST_GROUPS)
        if groups < 2:
            return self._read(states, real)
        order = real.sum(1).argsort()
        parts = []
        for rows, own in zip(states.index_select(0, order).chunk(groups), real[order].chunk(groups), strict=True):
            width = max(int(own[-1].sum()), 1)
            parts.append(F.pad(self._read(rows[:, :width], own[:, :width]), (0, 0, 0, real.size(1) - width)))
        return torch.cat(parts).index_select(0, order.argsort())

    def _read(self, states: Tensor, real: Tensor) -> Tensor:
        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            states = self.dropout(states)
            states = torch.cat([forwards(states)[0], reverse(backwards(reverse(states, real))[0], real)], 2)
        return states * real[..., None]


class AttentionPooling(nn.Module):
    """Equation 6: (batch, words, size) to (batch, size)."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.score = nn.Linear(size, 1, bias=False)

    def forward(self, states: Tensor, real: Tensor) -> Tensor:
        weights = self.score(states).masked_fill(~real[..., None], IMPOSSIBLE).softmax(1)
        return (weights * states).sum(1)
