from random import Random

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from hf_compslu import CompSLUError
from hf_compslu.parsing import trees
from hf_compslu.parsing.encoding import Encoded


@pytest.mark.parametrize("seed", range(20))
def test_path_lengths_are_the_shortest_paths_of_a_forest(seed):
    rng = Random(seed)
    order = rng.sample(range(9), 9)
    heads, edges = [0] * 9, np.zeros((10, 10))
    for placed, word in enumerate(order, 1):
        heads[word] = rng.choice(order[:placed])
        edges[word, 9 if heads[word] == word else heads[word]] = 1
    assert (trees.path_lengths(heads) == shortest_path(edges, directed=False)).all()


def test_subwords_share_their_word_and_special_tokens_stand_above_the_root(monkeypatch):
    monkeypatch.setattr(trees, "load_pipeline", lambda name: None)
    monkeypatch.setattr(trees, "_heads", lambda name, words: [0, 0, 1])
    encoded = Encoded("fly to Oslo", [(0, 3), (4, 6), (7, 11)], [0, 5, 6, 7, 8, 2], [1, 2, 3])
    [distances] = trees.tree_distances([encoded], "any")
    assert distances[3].tolist() == [3, 2, 1, 0, 0, 3]


def test_a_missing_pipeline_says_how_to_get_it():
    with pytest.raises(CompSLUError, match="spacy download xx_absent"):
        trees.load_pipeline("xx_absent")
