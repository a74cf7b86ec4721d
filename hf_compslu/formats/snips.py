"""Snips NLU's datasets, in YAML and in JSON."""

from typing import Any

from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.core.schema import SlotSpec
from hf_compslu.formats.draft import Chunk, Declaration, Draft, Template
from hf_compslu.formats.markup import parse_snips
from hf_compslu.formats.trees import as_list, as_mapping, as_name, as_text, locate

_ENTITY_KEYS = {"type", "name", "values", "data", "automatically_extensible", "use_synonyms", "matching_strictness"}
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def is_snips_yaml(document: dict[str, Any]) -> bool:
    return document.get("type") in ("intent", "entity") or {"name", "utterances"} <= document.keys()


def read_snips_yaml(document: dict[str, Any], file: Location, draft: Draft) -> None:
    location = locate(document, file)
    name = as_name(document.get("name"), "the name", location)
    if document.get("type") == "entity":
        values = as_list(document.get("values"), "`values`", location)
        _declare_entity(name, document, [v if isinstance(v, list) else [v] for v in values], draft, location)
        return
    draft.unused_fields(document.keys() - {"type", "name", "slots", "utterances"}, location)
    entities = {}
    for slot in as_list(document.get("slots"), "`slots`", location):
        place = locate(slot, location)
        slot_name = as_name(as_mapping(slot, "a slot", place).get("name"), "the slot's name", place)
        entities[slot_name] = as_name(slot.get("entity", slot_name), "the slot's entity", place)
        draft.slot_entities[name, slot_name, entities[slot_name]] = place
    parsed = []
    for markup in _utterances(document, name, draft, location):
        place = locate(markup, location)
        with draft.attempt(place):
            if not isinstance(markup, str):
                raise CompSLUError("YAML doesn't read this utterance as text; put it in quotes", place)
            parsed.append((parse_snips(markup.strip(), draft, place), place))
    # `[slot:entity]` in one utterance holds for the whole intent. A slot without an entity is of its own name.
    entities = {c.slot: c.entity for chunks, _ in reversed(parsed) for c in chunks if c.slot and c.entity} | entities
    for chunks, place in parsed:
        chunks = [Chunk(c.text, c.slot, c.entity or entities.get(c.slot, c.slot)) if c.slot else c for c in chunks]
        draft.examples.append(Template(chunks, name, place))


def read_snips_json(document: dict[str, Any], file: Location, draft: Draft) -> None:
    draft.unused_fields(document.keys() - {"intents", "entities"}, file)
    for name, entity in as_mapping(document.get("entities"), "`entities`", file).items():
        location = locate(entity, file)
        with draft.attempt(location):
            values = []
            for item in as_list(as_mapping(entity, "an entity", location).get("data"), "`data`", location):
                value = as_mapping(item, "a value", location).get("value")
                values.append([value, *as_list(item.get("synonyms") if item else None, "`synonyms`", location)])
            if entity:
                _declare_entity(name, entity, values, draft, location)
    for name, intent in as_mapping(document["intents"], "`intents`", file).items():
        location = locate(intent, file)
        name = as_name(name, "the intent's name", location)
        for utterance in _utterances(as_mapping(intent, "an intent", location), name, draft, location):
            place = locate(utterance, location)
            with draft.attempt(place):
                data = as_list(as_mapping(utterance, "an utterance", place).get("data"), "`data`", place)
                chunks = [_chunk(as_mapping(chunk, "a chunk", place), place) for chunk in data]
                draft.examples.append(Template(chunks, name, place))


def _utterances(intent: dict[str, Any], name: str, draft: Draft, location: Location) -> list[Any]:
    utterances = as_list(intent.get("utterances"), "`utterances`", location)
    if not utterances:
        draft.report("warning", "empty", f"the intent {name!r} has no examples here", location)
    return utterances


def _chunk(chunk: dict[str, Any], location: Location) -> Chunk:
    slot = chunk.get("slot_name") or chunk.get("entity")
    if not slot:
        return Chunk(as_text(chunk.get("text"), "the chunk's text", location))
    text = None if chunk.get("text") is None else as_text(chunk["text"], "the chunk's text", location)
    entity = chunk.get("entity") or slot
    return Chunk(text, as_name(slot, "the slot's name", location), as_name(entity, "the entity", location))


def _declare_entity(name: str, entity: dict[str, Any], rows: list[list[Any]], draft: Draft, location: Location) -> None:
    """Each row is a value, then its synonyms."""
    draft.unused_fields(entity.keys() - _ENTITY_KEYS, location)
    if str(entity.get("matching_strictness", 1)) not in ("1", "1.0"):
        draft.unused_fields(["matching_strictness"], location)
    use_synonyms = _flag(entity, "use_synonyms", location)
    values: dict[str, tuple[str, ...]] = {}
    for row in rows:
        spellings = [text for item in row if (text := as_text(item, "a value", location).strip())]
        if use_synonyms and spellings:
            values[spellings[0]] = tuple(dict.fromkeys((*values.get(spellings[0], ()), *spellings[1:])))
        else:
            values |= dict.fromkeys(spellings, ())
    closed = None if _flag(entity, "automatically_extensible", location) else True
    draft.declarations.append(Declaration("entity", name, SlotSpec(values=values, closed=closed), location))


def _flag(entity: dict[str, Any], key: str, location: Location) -> bool:
    value = entity.get(key, True)
    if str(value).lower() not in _FLAGS:
        raise CompSLUError(f"`{key}` must be true or false, not {value!r:.60}", locate(value, location))
    return _FLAGS[str(value).lower()]
