"""Labels that are probably one label, spelled in two ways."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from unicodedata import normalize

_WORD = re.compile(r"[^\W\d_]+|\d+")
# In a shorter word, another letter mostly means another word: `get` and `set`, `on` and `in`.
_MIN_LETTERS = 5
_MAX_LETTERS = 30


def similar_names(names: Iterable[str]) -> Iterator[list[str]]:
    """Groups that differ only in case and separators, then pairs that differ by a plural or by one slip in a word."""
    from rapidfuzz.distance import OSA

    spellings = defaultdict(list)
    for name in names:
        spellings["".join(_words(name)) or name].append(name)
    yield from (group for group in spellings.values() if len(group) > 1)

    # Two words one slip apart are equal once each loses at most one letter, so no pair of labels is compared blindly.
    neighbours = defaultdict(list)
    for name, *_ in spellings.values():
        words = _words(name)
        for index, word in enumerate(words if len(name) <= 100 else ()):
            # Only alphabets with case: in Chinese, one character is a whole meaning.
            if word.islower() and len(word) <= _MAX_LETTERS:
                rest = "".join(words[:index]), "".join(words[index + 1 :])
                cuts = range(len(word)) if len(word) >= _MIN_LETTERS else [len(word) - 1] * (word[2:][-1:] == "s")
                for variant in dict.fromkeys([word, *(word[:cut] + word[cut + 1 :] for cut in cuts)]):
                    neighbours[rest, variant].append((name, word))
    pairs = {
        (first, second): None
        for group in neighbours.values()
        for (first, first_word), (second, second_word) in combinations(group, 2)
        if OSA.distance(first_word, second_word) == 1
    }
    yield from map(list, pairs)


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", normalize("NFKC", name))
    return _WORD.findall(spaced.casefold())
