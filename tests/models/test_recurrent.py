import math

import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from hf_compslu.models.recurrent import AttentionPooling, BiLSTM, WordVectors


@pytest.mark.parametrize("rows", [3, 70, 150])  # Many rows are read in groups.
def test_bilstm_equals_torchs_on_packed_sequences(rows):
    torch.manual_seed(rows)
    ours, theirs = BiLSTM(3, 4, layers=2), nn.LSTM(3, 4, 2, batch_first=True, bidirectional=True)
    for suffix, layers in (("", ours.forwards), ("_reverse", ours.backwards)):
        for depth, layer in enumerate(layers):
            for name, weight in layer.named_parameters():
                getattr(theirs, f"{name[:-1]}{depth}{suffix}").data.copy_(weight)
    states, lengths = torch.randn(rows, 5, 3), torch.randint(1, 6, [rows])
    packed = pack_padded_sequence(states, lengths, batch_first=True, enforce_sorted=False)
    expected, _ = pad_packed_sequence(theirs(packed)[0], batch_first=True, total_length=5)
    torch.testing.assert_close(ours(states, torch.arange(5) < lengths[:, None]), expected)


def test_a_word_is_the_mean_of_its_subwords_beside_the_mean_of_its_ngrams():
    embed = WordVectors(3, 1, 2, 1)
    embed.table.weight.data = torch.tensor([[1.0], [2.0], [6.0]])
    embed.ngrams.weight.data = torch.tensor([[10.0], [20.0]])
    words = torch.tensor([[[0, 2, 3, 4], [1, 4, -1, -1], [-1, -1, -1, -1]]])
    assert embed(words).tolist() == [[[3.5, 15.0], [2.0, 20.0], [0.0, 0.0]]]


def test_attention_pooling_is_equation_6():
    pool = AttentionPooling(2)
    pool.score.weight.data = torch.tensor([[math.log(3), 0.0]])
    pooled = pool(torch.tensor([[[1.0, 4.0], [0.0, 8.0], [9.0, 9.0]]]), torch.tensor([[True, True, False]]))
    torch.testing.assert_close(pooled, torch.tensor([[0.75, 5.0]]))
