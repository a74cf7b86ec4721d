"""A file of an engine's answers: JSON lines or one JSON list, in our own shape or that of Rasa's `/model/parse`."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.core.parse import Parse, ParsedSlot, RankedIntent
from hf_compslu.core.utterance import Utterance
from hf_compslu.formats.draft import Draft
from hf_compslu.formats.files import read_text
from hf_compslu.formats.markup import rasa_slot_name
from hf_compslu.formats.rasa import offsets
from hf_compslu.formats.trees import as_list, as_mapping, as_name, as_text, decode_json, load_json, locate

_RASA_FALLBACK = "nlu_fallback"


def read_predictions(path: Path, gold: Sequence[Utterance]) -> list[Parse]:
    """A parse for each example, matched by its text, so that the order of the file doesn't matter."""
    by_text: dict[str, list[Parse]] = {}
    for record, location in _records(path):
        parse = _parse(as_mapping(record, "a prediction", location), location)
        by_text.setdefault(parse["text"], []).append(parse)
    missing = [example for example in gold if example.text not in by_text]
    if missing:
        others = f", nor for {len(missing) - 1:,} more" if len(missing) > 1 else ""
        raise CompSLUError(f"{path} has no prediction for {missing[0].text!r:.80}{others}", missing[0].location)
    # A text that occurs twice takes its predictions in turn, and the last one serves for the rest.
    turns = {text: iter(parses) for text, parses in by_text.items()}
    return [next(turns[example.text], by_text[example.text][-1]) for example in gold]


def _records(path: Path) -> Iterator[tuple[Any, Location]]:
    text, file = read_text(path), Location(str(path))
    if text.lstrip().startswith("["):
        yield from ((record, locate(record, file)) for record in load_json(text, file.path))
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            location = file._replace(line=number)
            yield decode_json(line, location), location


def _parse(record: dict[str, Any], location: Location) -> Parse:
    text = as_text(record.get("text"), "the prediction's `text`", location)
    if not record.keys() & {"intent", "slots", "entities"}:
        raise CompSLUError("a prediction needs an `intent`, `slots` or `entities`", location)
    is_rasa = isinstance(record.get("intent"), dict)
    intent, ranking = _rasa_intents(record, location) if is_rasa else _own_intents(record, location)
    slots = [_slot(span, text, location, is_rasa=False) for span in _objects(record, "slots", location)]
    slots += [_slot(span, text, location, is_rasa=True) for span in _objects(record, "entities", location)]
    # Two of Rasa's extractors may report the same entity, which is one answer.
    distinct = {(slot["name"], slot["start"], slot["end"]): slot for slot in reversed(slots)}
    score = ranking[0]["score"] if ranking else 0.0
    return Parse(text=text, intent=intent, score=score, slots=list(reversed(distinct.values())), ranking=ranking)


def _own_intents(record: dict[str, Any], location: Location) -> tuple[str | None, list[RankedIntent]]:
    intent = None if record.get("intent") in (None, "") else as_name(record["intent"], "the intent", location)
    return intent, [
        RankedIntent(intent=as_name(item.get("intent"), "an intent", location), score=_score(item, "score", location))
        for item in _objects(record, "ranking", location) or ([record] if intent else [])
    ]


def _rasa_intents(record: dict[str, Any], location: Location) -> tuple[str | None, list[RankedIntent]]:
    def is_intent(item: dict[str, Any]) -> bool:
        return item.get("name") not in (None, "", _RASA_FALLBACK)

    ranking = [
        RankedIntent(intent=_with_response(item["name"], record, location), score=_score(item, "confidence", location))
        for item in (record["intent"], *_objects(record, "intent_ranking", location))
        if is_intent(item)
    ]
    # Only the top is scored. After a fallback, that is the closest real intent.
    return ranking[0]["intent"] if is_intent(record["intent"]) else None, ranking[:1]


def _with_response(name: Any, record: dict[str, Any], location: Location) -> str:
    """Rasa answers `faq/hours` in two parts: the intent `faq`, and a key from its response selector."""
    name = as_name(name, "an intent's `name`", location)
    selectors = as_mapping(record.get("response_selector"), "`response_selector`", location)
    selector = as_mapping(selectors.get(name) or selectors.get("default"), "a response selector", location)
    key = as_mapping(selector.get("response"), "a selector's `response`", location).get("intent_response_key")
    return key if isinstance(key, str) and key.startswith(f"{name}/") else name


def _slot(span: dict[str, Any], text: str, location: Location, *, is_rasa: bool) -> ParsedSlot:
    if is_rasa:
        name, score = rasa_slot_name(span, "", Draft(), location), _score(span, "confidence_entity", location)
    else:
        name, score = as_name(span.get("name"), "a slot's `name`", location), _score(span, "score", location)
    start, end = offsets(span, location)
    if not 0 <= start < end <= len(text):
        raise CompSLUError(
            f"the slot {name!r} spans {start} to {end}, but the text has {len(text)} characters", location
        )
    return ParsedSlot(name=name, start=start, end=end, text=text[start:end], value=text[start:end], score=score)


def _objects(record: dict[str, Any], key: str, location: Location) -> list[dict[str, Any]]:
    return [as_mapping(item, f"each of `{key}`", location) for item in as_list(record.get(key), f"`{key}`", location)]


def _score(item: dict[str, Any], key: str, location: Location) -> float:
    """NaN where the engine gives none. Calibration is then not reported."""
    score = item.get(key)
    if score is not None and not isinstance(score, int | float):
        raise CompSLUError(f"`{key}` must be a number, not {score!r:.60}", location)
    return float(score) if score is not None and 0 <= score < 2 else math.nan
