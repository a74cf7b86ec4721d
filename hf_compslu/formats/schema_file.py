"""Schema files, in YAML or JSON."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.core.schema import Schema
from hf_compslu.formats.files import check_characters, read_text
from hf_compslu.formats.trees import load_json, load_yaml, locate


def schema_beside(path: Path) -> Path:
    """The schema file that belongs to a JSONL file."""
    return path.with_suffix(".schema.yml")


def is_schema(document: dict[str, Any]) -> bool:
    """Rasa's domain has `intents` and `slots` too, but lists its intents and maps its slots."""
    slots = document.get("slots")
    return (
        bool(document)
        and document.keys() <= {"intents", "slots", "synonyms"}
        and not isinstance(document.get("intents"), list)
        and not (isinstance(slots, dict) and any(isinstance(s, dict) and "mappings" in s for s in slots.values()))
    )


def read_schema(path: str | PathLike[str]) -> Schema:
    file = Path(path).expanduser()
    text = read_text(file)
    documents = [load_json(text, str(file))] if file.suffix.lower() == ".json" else load_yaml(text, str(file))
    if len(documents) > 1:
        raise CompSLUError("a schema file holds one YAML document", locate(documents[1], Location(str(file))))
    return schema_of(documents[0] if documents else None, Location(str(file)))


def schema_of(document: Any, file: Location) -> Schema:
    check_characters(json.dumps(document, ensure_ascii=False), file)
    try:
        return Schema.from_dict(document)
    except CompSLUError as error:
        raise CompSLUError(error.cause, _place_of(error, document, file)) from None


def _place_of(error: CompSLUError, document: Any, file: Location) -> Location:
    """The line of the entry that gives the same error on its own."""
    for section, entries in document.items() if isinstance(document, dict) else ():
        for name, entry in entries.items() if isinstance(entries, dict) else [(None, entries)]:
            try:
                Schema.from_dict({section: entry if name is None else {name: entry}})
            except CompSLUError as own:
                if own.cause == error.cause:
                    return locate(name, locate(entry, locate(section, file)))
    return locate(document, file)
