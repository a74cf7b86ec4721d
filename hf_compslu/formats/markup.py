"""Slots marked inside a sentence: Rasa's `[value](slot)`, Snips' `[slot](value)` and MASSIVE's `[slot : value]`."""

import json
import re
from typing import Any

from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.core.schema import SlotSpec
from hf_compslu.core.utterance import MAX_TEXT_LENGTH, Slot
from hf_compslu.formats.draft import Chunk, Draft
from hf_compslu.formats.trees import as_name, as_text

MAX_MARKUP_LENGTH = 10 * MAX_TEXT_LENGTH

# No part of these patterns reads past an opening bracket, so a sentence is scanned once.
_PARENTHESES = r"\((?P<inside>(?:[^()\[]|\([^()\[]*+\))*+)\)"
_RASA = re.compile(rf"\[(?P<text>[^\[\]]*+)\](?:{_PARENTHESES}|(?=\{{|\[\s*+\{{))")
_SNIPS = re.compile(rf"\[(?P<slot>[^\[\]:]++)(?::(?P<entity>[^\[\]]*+))?\](?:{_PARENTHESES}|(?!\())")
_MASSIVE = re.compile(r"\[(?P<slot>[^\[\]:]++):\s*+(?P<text>[^\[\]]*+)\]")
_BROKEN_RASA = re.compile(r"\](?:[({（]|\[\s*+\{)|\]\s++(?:\([\w.:-]++\)|\{)|\[[^\[\]()]*+\([\w.-]++\)(?![^\[\]]*+\])")
_LINK = re.compile(r"\s*(?:\w++://|www\.|mailto:|#|\.{0,2}/)")
_QUOTES = "\"'`“”‘’„«»"
# Rasa doesn't insist on commas between the entities of a list.
_BEFORE_OBJECT = re.compile(r"[\s,]*+(?=\{)")
_LIST_END = re.compile(r"[\s,]*+\]")
_JSON = json.JSONDecoder()


def parse_rasa(markup: str, draft: Draft, location: Location) -> tuple[str, list[Slot]]:
    """The plain text and its slots. What only looks like an annotation stays as typed, and is reported."""
    _check_length(markup, location)
    if "]" not in markup and "[" not in markup:
        return markup, []
    text, slots, copied = "", [], 0
    for match in _RASA.finditer(markup):
        if match.start() < copied:
            continue
        entities, end = _rasa_entities(match)
        if not entities:
            continue
        text += markup[copied : match.start()]
        start, text, copied = len(text), text + match["text"], end
        slots += [Slot(rasa_slot_name(entity, match["text"], draft, location), start, len(text)) for entity in entities]
    text += markup[copied:]
    if "]" in text or "[" in text:
        _report_leftovers(text, draft, location)
    return text, slots


def _rasa_entities(match: re.Match[str]) -> tuple[list[dict[str, Any]], int]:
    """The entities that follow the square brackets, if they are well formed, and where they end."""
    inside = match["inside"]
    if inside is not None:
        name, _, value = inside.partition(":")
        if not name.strip().strip(_QUOTES).strip() or _LINK.match(inside):
            return [], 0
        return [{"entity": name, "value": value}], match.end()
    markup, entities = match.string, []
    several = markup[match.end()] == "["
    end = match.end() + several
    while gap := _BEFORE_OBJECT.match(markup, end):
        try:
            entity, end = _JSON.raw_decode(markup, gap.end())
        except (ValueError, RecursionError):
            return [], 0
        if not isinstance(entity.get("entity"), str):
            return [], 0
        entities.append(entity)
        if not several:
            return entities, end
    closing = _LIST_END.match(markup, end)
    return (entities, closing.end()) if closing else ([], 0)


def _report_leftovers(text: str, draft: Draft, location: Location) -> None:
    for match in _BROKEN_RASA.finditer(text):
        if match[0] == "](" and _LINK.match(text, match.end()):
            draft.report("note", "annotation", "a link is kept as plain text", location)
        else:
            _report_broken(text, "[value](slot)", draft, location)
            return


def rasa_slot_name(entity: dict[str, Any], text: str, draft: Draft, location: Location) -> str:
    """The name of the slot for one of Rasa's entities. Its role, its group and its synonym are recorded."""
    name = base = _unquoted(as_name(entity.get("entity"), "the entity's name", location), draft, location)
    role = group = None
    if entity.keys() != {"entity", "value"}:
        role, group = (
            None if entity.get(key) in (None, "") else as_name(entity[key], f"the {key}", location)
            for key in ("role", "group")
        )
        name = ".".join(filter(None, (base, role, group)))
        draft.unused_fields(entity.keys() - {"entity", "role", "group", "value", "start", "end"}, location)
    if "." in name and name not in draft.parts:
        draft.parts[name] = SlotSpec(entity=base, role=role, group=group)
    value = entity.get("value")
    if value is not None and value != "":
        value = as_text(value, "the value", location).strip() if isinstance(value, str) else json.dumps(value)
        if value and text.strip() and value != text.strip():
            draft.inline_synonyms[name, value, text.strip()] = None
    return name


def parse_snips(markup: str, draft: Draft, location: Location) -> list[Chunk]:
    _check_length(markup, location)
    chunks, copied = [], 0
    for match in _SNIPS.finditer(markup):
        if match["slot"].strip():
            name = _unquoted(match["slot"].strip(), draft, location)
            entity = (match["entity"] or "").strip() or None
            chunks += [Chunk(markup[copied : match.start()]), Chunk(match["inside"], name, entity)]
            copied = match.end()
    chunks.append(Chunk(markup[copied:]))
    if any(chunk.slot is None and chunk.text and ("[" in chunk.text or "]" in chunk.text) for chunk in chunks):
        _report_broken(markup, "[slot](value)", draft, location)
    return chunks


def parse_massive(markup: str, draft: Draft, location: Location) -> tuple[str, list[Slot]]:
    _check_length(markup, location)
    text, slots, copied = "", [], 0
    for match in _MASSIVE.finditer(markup):
        if name := match["slot"].strip():
            text += markup[copied : match.start()]
            start, text, copied = len(text), text + match["text"].rstrip(), match.end()
            slots.append(Slot(_unquoted(name, draft, location), start, len(text)))
    text += markup[copied:]
    if "[" in text or "]" in text:
        _report_broken(text, "[slot : value]", draft, location)
    return text, slots


def _report_broken(text: str, form: str, draft: Draft, location: Location) -> None:
    message = f"an unfinished or malformed annotation is kept as plain text in {text[:120]!r}; write {form}"
    draft.report("warning", "annotation", message, location)


def _unquoted(name: str, draft: Draft, location: Location) -> str:
    if name[0] not in _QUOTES and name[-1] not in _QUOTES:
        return name
    bare = as_name(name.strip(_QUOTES), "the slot's name", location)
    draft.report("warning", "annotation", f"the slot's name {name!r} has quotes; it is read as {bare!r}", location)
    return bare


def _check_length(markup: str, location: Location) -> None:
    if len(markup) > MAX_MARKUP_LENGTH:
        cause = f"the example has {len(markup):,} characters; the limit is {MAX_TEXT_LENGTH:,} of text"
        raise CompSLUError(f"{cause} and {MAX_MARKUP_LENGTH:,} with its annotations", location)
