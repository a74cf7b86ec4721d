"""Telling training, validation and test data apart by name."""

import re
from collections.abc import Sequence
from pathlib import PurePath

TRAIN, VALIDATION, TEST = "train", "validation", "test"
# What `compslu split` puts in neither of its sets.
UNUSED = "unused"
SPLIT_FIELDS = ("partition", "split")

_SPLITS = {
    **dict.fromkeys(("train", "training", "trainset"), TRAIN),
    **dict.fromkeys(("dev", "devel", "devset", "val", "valid", "validation", "testa"), VALIDATION),
    **dict.fromkeys(("test", "tests", "testing", "testset", "testb", "eval", "holdout", "heldout"), TEST),
    UNUSED: UNUSED,
}
# Words that leave no doubt about a name: `test_data` is test data, while `blood_test` may be a topic.
_GENERIC = {"data", "dataset", "set", "split", "nlu", "examples", "utterances", "stories", "merged"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]+")


def split_named(name: str) -> str | None:
    """The split that a folder, a file, a sheet or a field plainly names: `dev`, `test_data.yml`, `de.test.conll`."""
    for piece in reversed(name.split(".")):
        words = [word for word in _words(piece) if word not in _GENERIC]
        if len(words) == 1 and words[0] in _SPLITS:
            return _SPLITS[words[0]]
    return None


def split_hinted(name: str) -> str | None:
    """The split that any word of a name suggests."""
    return next((_SPLITS[word] for word in reversed(_words(name)) if word in _SPLITS), None)


def splits_of(paths: Sequence[PurePath]) -> list[str | None]:
    """The split of each path, by its innermost telling name. `atis_test` tells only if there is an `atis_train`."""
    trained = {_topic(name) for path in paths for name in path.parts if split_hinted(name) == TRAIN}

    def split_of(name: str) -> str | None:
        return split_named(name) or (split_hinted(name) if _topic(name) in trained else None)

    return [next(filter(None, map(split_of, reversed(path.parts))), None) for path in paths]


def _topic(name: str) -> tuple[str, ...]:
    return tuple(word for word in _words(PurePath(name).stem) if word not in _SPLITS)


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]
