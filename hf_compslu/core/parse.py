"""What a model makes of a text. These are plain dicts, ready for `json.dumps`."""

from typing import TypedDict

Value = str | int | float


class ParsedSlot(TypedDict):
    name: str
    start: int
    end: int
    text: str
    value: Value
    score: float


class RankedIntent(TypedDict):
    intent: str
    score: float


class Parse(TypedDict):
    text: str
    intent: str | None
    score: float
    slots: list[ParsedSlot]
    ranking: list[RankedIntent]
