"""One way in for every kind of data that training and evaluation accept."""

import os
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import reduce
from itertools import groupby
from pathlib import Path
from typing import Any

from hf_compslu import formats
from hf_compslu.core.corpus import Corpus
from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.schema import Schema
from hf_compslu.core.utterance import Utterance
from hf_compslu.corpora.configs import CONFIGS, domain_schema
from hf_compslu.corpora.splits import Splits
from hf_compslu.formats.records import is_record
from hf_compslu.formats.split_names import split_named


def load(data: Any, split: str = "train") -> Corpus:
    """Read a path, a config name, a `Dataset` or `DatasetDict`, a `Corpus`, examples, or a list of these.

    Examples are `Utterance`s or dicts of the native JSONL. `split` picks from what has splits: a config, a
    `DatasetDict`, or a folder whose subfolders or files are named as splits.
    A string that names a config is that config; write `./name` for a folder of the same name.
    """
    if split not in Splits._fields:
        raise CompSLUError(f"there is no split {split!r}; use one of {', '.join(Splits._fields)}")
    is_one = _kind(data) != "other" or isinstance(data, Corpus) or not isinstance(data, Iterable)
    parts: list[Corpus] = []
    # Neighbours of a kind are read together: one file may declare the entities that another uses.
    for kind, group in groupby([data] if is_one else data, _kind):
        items = list(group)
        if kind == "path":
            parts.append(_read_paths(items, split))
        elif kind == "utterance":
            parts.append(Corpus(items, Schema.infer(items)))
        elif kind == "dict":
            parts.append(formats.read_dataset(items, split))
        else:
            parts += [_load_one(item, kind, split) for item in items]
    if not parts:
        raise CompSLUError("no data was given")
    return Corpus(
        [utterance for part in parts for utterance in part.utterances],
        reduce(Schema.merged, (part.schema for part in parts)),
        [finding for part in parts for finding in part.findings],
    )


def _kind(item: Any) -> str:
    if isinstance(item, str) and item in CONFIGS:
        return "config"
    if isinstance(item, str | os.PathLike):
        return "path"
    if isinstance(item, Utterance):
        return "utterance"
    if isinstance(item, Mapping):
        return "dict" if is_record(dict(item)) else "splits"
    return "dataset" if hasattr(item, "features") else "other"


def _load_one(item: Any, kind: str, split: str) -> Corpus:
    if kind == "config":
        config = CONFIGS[item]
        utterances = getattr(config.splits(), split)
        schema = Schema.infer(utterances)
        return Corpus(utterances, schema.merged(domain_schema(item)) if config.domain else schema)
    if kind == "splits":
        if chosen := [rows for name, rows in item.items() if split_named(str(name)) == split]:
            return load(chosen, split)
        raise CompSLUError(f"expected a {split} split, or an example with a text, but found the keys {list(item)}")
    if kind == "dataset":
        return formats.read_dataset(item, split)
    if isinstance(item, Corpus):
        return item
    if isinstance(item, list | tuple):
        return load(item, split)
    raise CompSLUError(f"cannot read {item!r:.60} as data; give a path, a config name, a dataset or examples")


def _read_paths(paths: list[Any], split: str) -> Corpus:
    for path in map(Path, paths):
        if not path.expanduser().exists() and (close := get_close_matches(str(path), CONFIGS, n=1, cutoff=0.7)):
            raise CompSLUError(f"{path} is neither a file, a folder nor a config; did you mean {close[0]}?")
    return formats.read(*paths, split=split)
