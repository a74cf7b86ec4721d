"""One way in for every kind of data that training and evaluation accept."""

import os
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import reduce
from itertools import groupby
from pathlib import Path
from typing import Any

from hf_compslu import formats
from hf_compslu.core.corpus import Corpus, Finding
from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.core.schema import Schema
from hf_compslu.core.utterance import Utterance
from hf_compslu.corpora.configs import CONFIGS, domain_schema

_SPLIT_NAMES = {"train": ("train",), "validation": ("validation", "dev", "valid"), "test": ("test",)}


def load(data: Any, split: str = "train") -> Corpus:
    """Read a path, a config name, a `Dataset` or `DatasetDict`, a `Corpus`, examples, or a list of these.

    Examples are `Utterance`s or dicts of the native JSONL. `split` picks from what has splits: a config, a
    `DatasetDict`, or a folder that holds `train` and `dev` or `test`, as subfolders or as files of those names.
    A string that names a config is that config; write `./name` for a folder of the same name.
    """
    if split not in _SPLIT_NAMES:
        raise CompSLUError(f"there is no split {split!r}; use one of {', '.join(_SPLIT_NAMES)}")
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
            parts.append(formats.read_dataset(items))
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
        return "dict" if item.keys() & {"text", "tokens"} else "splits"
    return "dataset" if hasattr(item, "features") else "other"


def _load_one(item: Any, kind: str, split: str) -> Corpus:
    if kind == "config":
        config = CONFIGS[item]
        utterances = getattr(config.splits(), split)
        schema = Schema.infer(utterances)
        return Corpus(utterances, schema.merged(domain_schema(item)) if config.domain else schema)
    if kind == "splits":
        for name in _SPLIT_NAMES[split]:
            if name in item:
                return load(item[name], split)
        raise CompSLUError(f"expected a {split} split, or an example with a text, but found the keys {list(item)}")
    if kind == "dataset":
        return formats.read_dataset(item)
    if isinstance(item, Corpus):
        return item
    if isinstance(item, list | tuple):
        return load(item, split)
    raise CompSLUError(f"cannot read {item!r:.60} as data; give a path, a config name, a dataset or examples")


def _read_paths(items: list[Any], split: str) -> Corpus:
    paths: list[Path] = []
    findings = []
    for path in map(Path, items):
        if not path.exists() and (close := get_close_matches(str(path), CONFIGS, n=3)):
            raise CompSLUError(f"{path} is neither a file, a folder nor a config; did you mean {' or '.join(close)}?")
        chosen, others = _pick_split(path, split)
        paths += chosen
        if others:
            message = f"only the {split} split of this folder is read, and not {', '.join(others)}"
            findings.append(Finding("note", "other_splits", message, (Location(str(path)),)))
    corpus = formats.read(*paths)
    return Corpus(corpus.utterances, corpus.schema, findings + corpus.findings)


def _pick_split(path: Path, split: str) -> tuple[list[Path], list[str]]:
    """What to read of a path, and the names of what is passed over."""
    entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith(".")) if path.is_dir() else []

    def named(*stems: str) -> list[Path]:
        return [entry for entry in entries if entry.name.partition(".")[0] in stems]

    if not (named("train") and named(*_SPLIT_NAMES["validation"], "test")):
        return [path], []
    chosen = named(*_SPLIT_NAMES[split])
    if not chosen:
        raise CompSLUError(f"{path} holds splits, but no {split} split; name the file or folder to read")
    chosen += named("schema")
    return chosen, [entry.name for entry in entries if entry not in chosen]
