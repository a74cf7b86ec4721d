"""What the commands share."""

from typing import Annotated

import typer

from hf_compslu.core.corpus import Corpus
from hf_compslu.core.schema import Schema

Data = Annotated[
    list[str], typer.Argument(metavar="DATA", help="Files, folders or dataset configs.", show_default=False)
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier output at the same path.")]


def load_splits(data: list[str]) -> dict[str, Corpus]:
    """Every split of the DATA argument. What can't be read is among the findings."""
    from hf_compslu.corpora.configs import CONFIGS
    from hf_compslu.corpora.loading import load
    from hf_compslu.formats import read_splits

    paths = [item for item in data if item not in CONFIGS]
    configs = [item for item in data if item in CONFIGS]
    splits = read_splits(*paths) if paths else {}
    for split in ("train", "validation", "test") if configs else ():
        splits[split] = load([splits[split], *configs] if split in splits else configs, split)
    return splits


def pop_main_split(splits: dict[str, Corpus]) -> Corpus:
    """Take out the training data; or, if there is none and only one other split has examples, that one."""
    from hf_compslu.corpora.loading import load

    filled = [split for split, corpus in splits.items() if corpus.utterances]
    main = filled[0] if len(filled) == 1 else "train"
    names = [split for split in splits if split == main or split not in filled]
    return load([splits.pop(split) for split in names]) if names else Corpus([], Schema())
