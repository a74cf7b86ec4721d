"""Writing the native JSONL, and the schema beside it."""

import json
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path

import yaml

from hf_compslu.core.corpus import Corpus
from hf_compslu.core.output import staged
from hf_compslu.core.schema import Schema
from hf_compslu.core.utterance import Utterance
from hf_compslu.formats.schema_file import schema_beside

# JSON allows these raw, but many tools end a line at them.
_LINE_BREAKS = ("\x85", "\u2028", "\u2029")


def write_jsonl(utterances: Iterable[Utterance], path: str | PathLike[str]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    with Path(path).open("w", encoding="utf-8", newline="\n") as file:
        for utterance in utterances:
            line = encode(utterance.to_dict())
            for character in _LINE_BREAKS:
                line = line.replace(character, f"\\u{ord(character):04x}")
            file.write(line + "\n")


def write_corpus(corpus: Corpus, path: Path, *, overwrite: bool = False) -> None:
    """Write the examples to `path` and the schema beside them, where reading finds it again."""
    with staged(path, overwrite=overwrite) as examples, staged(schema_beside(path), overwrite=overwrite) as schema:
        write_jsonl(corpus.utterances, examples)
        with schema.open("w", encoding="utf-8", newline="\n") as file:
            yaml.safe_dump(_declared(corpus).to_dict(), file, allow_unicode=True, sort_keys=False)


def _declared(corpus: Corpus) -> Schema:
    """The schema without the values that the examples show, which would go stale when an example is edited."""
    slots = dict(corpus.schema.slots)
    for name, inferred in Schema.infer(corpus.utterances).slots.items():
        if name in slots:
            shown = set(inferred.seen)
            slots[name] = replace(slots[name], seen=tuple(text for text in slots[name].seen if text not in shown))
    return replace(corpus.schema, slots=slots)
