import math
from types import SimpleNamespace

import pytest
import torch

from hf_compslu.models.crf import IMPOSSIBLE
from hf_compslu.models.spans import boundary_log_probs, matched_spans, spans_to_tags
from hf_compslu.parsing.decoding import decode_spans
from hf_compslu.parsing.lexicon import Match, match_features


def best_first(margins):
    slots, tokens, _ = margins.shape
    cells = [(slot, first, last) for slot in range(slots) for first in range(tokens) for last in range(first, tokens)]
    taken = []
    for slot, first, last in sorted(cells, key=lambda cell: -margins[cell]):
        if margins[slot, first, last] > 0 and all(last < start or stop <= first for _, start, stop in taken):
            taken.append((slot, first, last + 1))
    return set(taken)


@pytest.mark.parametrize("exporting", [False, True])
def test_tags_spell_the_spans_that_a_greedy_choice_takes(exporting, monkeypatch):
    monkeypatch.setattr(torch.compiler, "is_exporting", lambda: exporting)
    torch.manual_seed(0)
    margins = torch.randn(60, 3, 9, 9) - 1.2
    logits = spans_to_tags(margins, -torch.rand(60, 9, 3, 2) - 0.01)
    decoded = decode_spans(logits.flatten(0, 1).numpy(), [9] * 60)
    assert [{span[:3] for span in spans} for spans in decoded] == [best_first(row) for row in margins]


def test_a_span_is_as_likely_as_its_tags_and_its_not_going_on():
    # An opening token, a word of two subwords, a word of one, and a closing token.
    chances = torch.tensor([[[0.3, 0.3, 0.4], [0.1, 0.8, 0.1], [0.3, 0.3, 0.4], [0.1, 0.2, 0.7], [0.3, 0.3, 0.4]]])
    starts, ends = torch.tensor([[0, 1, 0, 1, 0]]).bool(), torch.tensor([[0, 0, 1, 1, 0]]).bool()
    [scores] = boundary_log_probs(chances.log(), starts, ends)
    possible = {tuple(cell): math.exp(scores[tuple(cell)]) for cell in (scores > IMPOSSIBLE).nonzero().tolist()}
    assert possible == pytest.approx({(1, 2): 0.8 * 0.3, (1, 3): 0.8 * 0.7, (3, 3): 0.2}, abs=1e-6)


def test_a_span_is_matched_only_if_it_is_a_whole_match_of_that_slot():
    # Between the special tokens are four units, at tokens 1-2, 3, 4-5 and 6.
    text = SimpleNamespace(ids=range(8), firsts=[1, 3, 4, 6])
    starts, ends = torch.tensor([[0, 1, 0, 1, 1, 0, 1, 0]]), torch.tensor([[0, 0, 1, 1, 0, 1, 1, 0]])
    matches = match_features([text], [[Match(0, 0, 1), Match(0, 1, 3), Match(1, 1, 4)]], 2)
    [matched] = matched_spans(torch.from_numpy(matches), starts.float()) * ends
    assert matched.nonzero().tolist() == [[0, 1, 2], [0, 3, 5], [1, 3, 6]]
