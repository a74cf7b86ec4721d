"""Writing the native JSONL, and the schema beside it."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

from hf_compslu.core.corpus import Corpus
from hf_compslu.core.output import staged
from hf_compslu.core.schema import Schema
from hf_compslu.core.utterance import Utterance
from hf_compslu.formats.schema_file import schema_beside
from hf_compslu.formats.split_names import TRAIN

# JSON allows these raw, but many tools end a line at them.
_LINE_BREAKS = ("\x85", "\u2028", "\u2029")
_YAML_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def write_jsonl(utterances: Iterable[Utterance], path: str | PathLike[str]) -> None:
    _write_lines((utterance.to_dict() for utterance in utterances), Path(path))


def write_corpus(
    corpus: Corpus, path: Path, *, held_out: Mapping[str, Corpus] | None = None, overwrite: bool = False
) -> None:
    """Write the examples to `path` and the schema beside them, where reading finds it again.

    The examples of `held_out` follow, marked with their split so that training passes over them.
    """
    records = (
        utterance.to_dict() | ({"split": split} if held_out else {})
        for split, part in {TRAIN: corpus, **(held_out or {})}.items()
        for utterance in part.utterances
    )
    with staged(path, overwrite=overwrite) as examples, staged(schema_beside(path), overwrite=overwrite) as schema:
        _write_lines(records, examples)
        with schema.open("w", encoding="utf-8", newline="\n") as file:
            yaml.dump(_declared(corpus).to_dict(), file, _YAML_DUMPER, allow_unicode=True, sort_keys=False)


def _write_lines(records: Iterable[dict[str, Any]], path: Path) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for record in records:
            line = encode(record)
            for character in _LINE_BREAKS:
                line = line.replace(character, f"\\u{ord(character):04x}")
            file.write(line + "\n")


def _declared(corpus: Corpus) -> Schema:
    """The schema without the values that the examples show, which would go stale when an example is edited."""
    slots = dict(corpus.schema.slots)
    for name, inferred in Schema.infer(corpus.utterances).slots.items():
        if name in slots:
            shown = set(inferred.seen)
            slots[name] = replace(slots[name], seen=tuple(text for text in slots[name].seen if text not in shown))
    return replace(corpus.schema, slots=slots)
