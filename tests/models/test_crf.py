from itertools import pairwise, product

import pytest
import torch

from hf_compslu.models.crf import CRF

TAGS = 5
LENGTHS = [4, 1, 3]


@pytest.fixture
def case():
    torch.manual_seed(0)
    crf = CRF(TAGS)
    torch.nn.init.normal_(crf.transitions)
    return crf, torch.randn(len(LENGTHS), max(LENGTHS), TAGS), torch.arange(4) < torch.tensor(LENGTHS)[:, None]


def valid_paths(crf, emissions):
    """Every valid BIO path with its score, by brute force."""
    scores = {}
    for path in product(range(TAGS), repeat=len(emissions)):
        steps = list(pairwise((TAGS, *path, TAGS)))
        if all(after not in (2, 4) or before in (after - 1, after) for before, after in steps):
            moved = sum(crf.transitions[step].item() for step in steps)
            scores[path] = moved + sum(row[tag].item() for row, tag in zip(emissions, path, strict=True))
    return scores


def test_likelihood_is_a_paths_share_of_all_valid_paths(case):
    crf, emissions, real = case
    tags = torch.tensor([[1, 2, 0, 3], [3, -100, -100, -100], [3, 4, 4, -100]])
    for row, found in enumerate(crf.log_likelihood(emissions, tags, real)):
        paths = valid_paths(crf, emissions[row, : LENGTHS[row]])
        total = torch.tensor(list(paths.values())).logsumexp(0).item()
        assert found.item() == pytest.approx(paths[tuple(tags[row, : LENGTHS[row]].tolist())] - total, abs=1e-4)


def test_max_marginals_are_the_best_paths_through_each_tag(case):
    crf, emissions, real = case
    for row, found in enumerate(crf.max_marginals(emissions, real)):
        paths = valid_paths(crf, emissions[row, : LENGTHS[row]])
        assert tuple(found[: LENGTHS[row]].argmax(1).tolist()) == max(paths, key=paths.get)
        for unit, tag in product(range(LENGTHS[row]), (0, 1, 3)):
            best = max(score for path, score in paths.items() if path[unit] == tag)
            assert found[unit, tag].item() == pytest.approx(best, abs=1e-4)
