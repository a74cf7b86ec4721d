"""Rasa's training data, in YAML and in JSON."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import regex

from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.core.schema import SlotSpec
from hf_compslu.core.utterance import Slot
from hf_compslu.formats.draft import Declaration, Draft
from hf_compslu.formats.files import read_text
from hf_compslu.formats.markup import parse_rasa, rasa_slot_name
from hf_compslu.formats.trees import Scalar, as_list, as_mapping, as_name, as_text, locate

FALLBACK_INTENT = "nlu_fallback"
# The keys of a project's other files: dialogue, the domain, the pipeline and its connections.
OTHER_RASA_KEYS = frozenset(
    {"stories", "rules", "responses", "flows", "test_cases", "entities", "actions", "forms", "session_config"}
    | {"pipeline", "policies", "recipe", "action_endpoint", "tracker_store", "rest", "rasa"}
)
_WHOLE_NUMBER = regex.compile(r"([0-9]{1,9})(\.0+)?")
_BLOCKS = ("intent", "synonym", "regex", "lookup")
_EXAMPLE_KEYS = ("common_examples", "intent_examples", "entity_examples")


def read_rasa_yaml(document: dict[str, Any], file: Location, draft: Draft) -> None:
    for key in document:
        if key in OTHER_RASA_KEYS or key in ("intents", "slots"):
            draft.report("note", "unused", f"the section {key!r} is not used", locate(key, file))
        elif key not in ("nlu", "version"):
            draft.unused_fields([key], locate(key, file), "section")
    for block in as_list(document.get("nlu"), "`nlu`", file):
        location = locate(block, file)
        with draft.attempt(location):
            _read_block(as_mapping(block, "an item of `nlu`", location), draft, location)


def _read_block(block: dict[str, Any], draft: Draft, location: Location) -> None:
    kind = next((kind for kind in _BLOCKS if kind in block), None)
    if kind is None:
        raise CompSLUError(f"an item of `nlu` needs one of the keys {', '.join(_BLOCKS)}", location)
    name = as_name(block[kind], f"the name of the {kind}", location)
    draft.unused_fields(block.keys() - {kind, "examples"}, location)
    examples = list(_examples(block.get("examples"), draft, location))
    if not examples:
        draft.report("warning", "empty", f"the {kind} {name!r} has no examples here", location)
    elif kind == "intent":
        for markup, place in examples:
            try:
                text, slots = parse_rasa(markup, draft, place)
                draft.add(text, None if name == FALLBACK_INTENT else name, slots, place)
            except CompSLUError as error:
                draft.fail(error, place)
    elif kind == "synonym":
        draft.synonyms.update({(name, text): None for text, _ in examples if text})
    elif kind == "lookup":
        _declare_lookup(name, [text for text, _ in examples], draft, location)
    else:
        for pattern, place in examples:
            _declare_regex(name, pattern, draft, place)


def _examples(node: Any, draft: Draft, location: Location) -> Iterator[tuple[str, Location]]:
    """The lines of a `|` block, or the items of a list, which may have metadata."""
    if isinstance(node, Scalar):
        if node.style != "|" and " - " in node and (node.style == ">" or "\n" not in node.strip()):
            raise CompSLUError("the examples run together into one line; write `examples: |`", locate(node, location))
        for number, line in enumerate(node.split("\n"), node.line):
            line, place = line.strip(), Location(location.path, number if node.style == "|" else node.line)
            if line.startswith("-"):
                yield line[1:].lstrip(), place
            elif line.startswith("#"):
                draft.report("note", "unused", "a comment among the examples is not used", place)
            elif line:
                draft.report("warning", "unused", f"{line!r:.80} doesn't start with '- ' and is left out", place)
        return
    for item in as_list(node, "`examples`", location):
        place = locate(item, location)
        if isinstance(item, dict) and "text" in item:
            draft.unused_fields(item.keys() - {"text"}, place)
            item = item["text"]
        if not isinstance(item, str):
            raise CompSLUError("YAML doesn't read this example as text; quote it, or write `examples: |`", place)
        yield item.strip(), locate(item, place)


def read_rasa_json(document: dict[str, Any], file: Location, draft: Draft) -> None:
    data = as_mapping(document["rasa_nlu_data"], "`rasa_nlu_data`", file)
    draft.unused_fields(document.keys() - {"rasa_nlu_data"}, file, "section")
    for key, items in data.items():
        if key not in (*_EXAMPLE_KEYS, "entity_synonyms", "lookup_tables", "regex_features"):
            draft.unused_fields([key], file, "section")
            continue
        for item in as_list(items, f"`{key}`", file):
            location = locate(item, file)
            try:
                _read_item(key, as_mapping(item, f"an item of `{key}`", location), draft, location)
            except CompSLUError as error:
                draft.fail(error, location)


def _read_item(key: str, item: dict[str, Any], draft: Draft, location: Location) -> None:
    if key in _EXAMPLE_KEYS:
        text = as_text(item.get("text"), "the text", location)
        intent = None if item.get("intent") is None else as_text(item["intent"], "the intent", location).strip()
        slots = rasa_slots(item.get("entities"), text, draft, location)
        draft.unused_fields(item.keys() - {"text", "intent", "entities"}, Location(location.path))
        draft.add(text, None if intent == FALLBACK_INTENT else intent, slots, location)
    elif key == "entity_synonyms":
        value = as_name(item.get("value"), "the value", location)
        for synonym in as_list(item.get("synonyms"), "`synonyms`", location):
            draft.synonyms[value, as_name(synonym, "a synonym", location)] = None
    elif key == "regex_features":
        name = as_name(item.get("name"), "the name", location)
        _declare_regex(name, as_text(item.get("pattern"), "the pattern", location), draft, location)
    else:
        name = as_name(item.get("name"), "the name", location)
        _declare_lookup(name, _lookup_elements(item.get("elements"), draft, location), draft, location)


def rasa_slots(entities: Any, text: str, draft: Draft, location: Location) -> list[Slot]:
    slots = []
    for entity in as_list(entities, "`entities`", location):
        start, end = offsets(as_mapping(entity, "an entity", location), location)
        slots.append(Slot(rasa_slot_name(entity, text[start:end], draft, location), start, end))
    return slots


def offsets(span: dict[str, Any], location: Location) -> tuple[int, int]:
    start, end = span.get("start"), span.get("end")
    if type(start) is int and type(end) is int:
        return start, end
    # Data that went through a spreadsheet or a data frame has 7.0 or "7".
    first, last = (_WHOLE_NUMBER.fullmatch(str(offset)) for offset in (start, end))
    if not (first and last):
        raise CompSLUError(f"`start` and `end` must be whole numbers in {span!r:.100}", location)
    return int(first[1]), int(last[1])


def _lookup_elements(elements: Any, draft: Draft, location: Location) -> list[str]:
    """A list, or the name of a text file with a value on each line, relative to a folder that holds the data."""
    if not isinstance(elements, str):
        return [as_text(element, "an element", location) for element in as_list(elements, "`elements`", location)]
    relative = Path(elements)
    # The values are saved with the model, so a data file may not pull in just any file.
    if relative.suffix == ".txt" and not relative.is_absolute() and ".." not in relative.parts:
        for folder in Path(location.path).absolute().parents[:2]:
            if (folder / relative).is_file():
                return read_text(folder / relative).split("\n")
    message = (
        f"the lookup file {elements!r:.100} is not used: it is no .txt file under this file's folder or its parent"
    )
    draft.report("warning", "unused", message, location)
    return []


def _declare_lookup(name: str, values: list[str], draft: Draft, location: Location) -> None:
    spec = SlotSpec(values={value.strip(): () for value in values if value.strip()})
    draft.declarations.append(Declaration("lookup", name, spec, location))


def _declare_regex(name: str, pattern: str, draft: Draft, location: Location) -> None:
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        draft.report("warning", "unused", f"the regex {pattern!r:.80} is not valid ({error}) and is not used", location)
    else:
        if pattern:
            draft.declarations.append(Declaration("regex", name, SlotSpec(patterns=(pattern,)), location))
