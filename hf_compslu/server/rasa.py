"""A parse in the shape of Rasa's `POST /model/parse`."""

import json
import re
from typing import Any

from hf_compslu.core.parse import Parse, ParsedSlot
from hf_compslu.core.schema import Schema

FALLBACK_INTENT = "nlu_fallback"
_EXTRACTOR = "CompSLU"
_PAYLOAD = re.compile(
    r"/(?P<intent>[\w.-][^\s{@]*)(?:@(?P<confidence>[01](?:\.\d+)?))? *(?P<entities>\{.*\})?", re.DOTALL
)


class RasaShaper:
    def __init__(self, schema: Schema, threshold: float) -> None:
        self._schema = schema
        self._threshold = threshold
        self._retrieval_intents = sorted({intent.partition("/")[0] for intent in schema.intents if "/" in intent})

    def shape(self, parse: Parse) -> dict[str, Any]:
        # To Rasa, `faq/hours` is the intent `faq` and the response `hours`.
        confidences: dict[str, float] = {}
        for ranked in parse["ranking"]:
            name = ranked["intent"].partition("/")[0]
            confidences[name] = min(confidences.get(name, 0) + ranked["score"], 1)
        ranking = [_intent(name, confidence) for name, confidence in confidences.items()]
        if ranking and parse["intent"] is None:
            ranking.insert(0, _intent(FALLBACK_INTENT, self._threshold))
        return {
            "text": parse["text"],
            "intent": ranking[0] if ranking else _intent(None, 0),
            "entities": [self._entity(slot) for slot in parse["slots"]],
            "intent_ranking": ranking,
            "response_selector": self._response_selector(parse),
        }

    def _entity(self, slot: ParsedSlot) -> dict[str, Any]:
        name, role, group = self._schema.rasa_parts(slot["name"])
        entity = {"entity": name, "start": slot["start"], "end": slot["end"], "value": slot["value"]}
        entity |= {"confidence_entity": slot["score"], "extractor": _EXTRACTOR}
        for part, label in (("role", role), ("group", group)):
            if label is not None:
                entity |= {part: label, f"confidence_{part}": slot["score"]}
        return entity

    def _response_selector(self, parse: Parse) -> dict[str, Any]:
        by_intent: dict[str, list[dict[str, Any]]] = {}
        for ranked in parse["ranking"]:
            name, slash, _ = ranked["intent"].partition("/")
            if slash:
                response = {"intent_response_key": ranked["intent"], "confidence": ranked["score"]}
                by_intent.setdefault(name, []).append(response)
        selector: dict[str, Any] = {"all_retrieval_intents": self._retrieval_intents}
        for name, ranking in by_intent.items():
            best = ranking[0] | {"utter_action": f"utter_{ranking[0]['intent_response_key']}"}
            selector[name] = {"response": best, "ranking": ranking}
            selector.setdefault("default", selector[name])
        return selector


def read_payload(text: str) -> dict[str, Any] | None:
    """What a button's payload such as `/inform{"city": "Oslo"}` says. Rasa leaves these to its `nlu` endpoint."""
    text = text.strip()
    match = _PAYLOAD.fullmatch(text)
    if match is None:
        return None
    try:
        given = json.loads(match["entities"] or "{}")
        # It goes back out as JSON in UTF-8, which has no NaN and no lone surrogate.
        json.dumps(given, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        given = {}  # Rasa, too, goes on without the entities.
    start, end = match.span("entities")
    intent = _intent(match["intent"], min(float(match["confidence"] or 1), 1))
    entities = [
        {"entity": name, "start": start, "end": end, "value": value, "extractor": "RegexMessageHandler"}
        for name, values in given.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    return {"text": text, "intent": intent, "entities": entities, "intent_ranking": [intent]}


def _intent(name: str | None, confidence: float) -> dict[str, Any]:
    return {"name": name, "confidence": float(confidence)}
