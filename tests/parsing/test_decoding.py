import itertools

import numpy as np
import pytest

from hf_compslu.parsing.decoding import best_valid_tags, decode_spans


def is_valid(tags):
    return all(tag == 0 or tag % 2 or before in (tag - 1, tag) for before, tag in itertools.pairwise([0, *tags]))


@pytest.mark.parametrize("seed", range(40))
def test_the_decoded_path_is_the_best_valid_one(seed):
    logits = np.random.default_rng(seed).normal(size=(1 + seed % 5, 5)).astype(np.float32)
    paths = filter(is_valid, itertools.product(range(5), repeat=len(logits)))
    best = max(paths, key=lambda path: logits[range(len(path)), path].sum())
    assert best_valid_tags(logits) == list(best)
    tags = [0] * len(logits)
    for slot, start, end, _ in decode_spans(logits, [len(logits)])[0]:
        tags[start:end] = [2 * slot + 1] + [2 * slot + 2] * (end - start - 1)
    assert tags == list(best)


def test_a_span_does_not_run_on_into_the_next_text():
    logits = np.log(np.array([[0.1, 0.8, 0.1], [0.3, 0.1, 0.6]], np.float32))
    assert [[span[:3] for span in spans] for spans in decode_spans(logits, [1, 1])] == [[(0, 0, 1)], []]


def test_a_span_is_as_sure_as_its_weakest_decision():
    logits = np.log(np.array([[0.05, 0.9, 0.05], [0.1, 0.1, 0.8], [0.6, 0.1, 0.3]], np.float32))
    [[span]] = decode_spans(logits, [3])
    assert span == (0, 0, 2, pytest.approx(0.7))


def spans_of(probabilities, cost):
    [spans] = decode_spans(np.log(np.array(probabilities, np.float32)), [len(probabilities)], [cost])
    return [(span.start, span.end) for span in spans]


def test_a_price_on_repeats_mends_a_value_that_was_cut_in_two():
    cut = [[0.2, 0.79, 0.01], [0.01, 0.6, 0.39], [0.02, 0.01, 0.97]]
    assert spans_of(cut, 0) == [(0, 1), (1, 3)]
    assert spans_of(cut, 2) == [(0, 3)]


@pytest.mark.parametrize(("second", "expected"), [(0.7, [(0, 1)]), (0.98, [(0, 1), (2, 3)])])
def test_a_second_value_must_be_surer_than_its_price(second, expected):
    assert spans_of([[0.005, 0.99, 0.005], [0.998, 0.001, 0.001], [0.99 - second, second, 0.01]], 3) == expected


def test_a_lone_value_pays_no_price():
    assert spans_of([[0.4, 0.59, 0.01]], 4) == [(0, 1)]
