"""A labelled sentence."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hf_compslu.core.errors import CompSLUError, Location

MAX_TEXT_LENGTH = 10_000


def check_text_length(text: str, location: Location | None = None) -> None:
    if len(text) > MAX_TEXT_LENGTH:
        raise CompSLUError(f"the text has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}", location)


class Slot(NamedTuple):
    """A named span, in code points of the text as given. `end` is exclusive."""

    name: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Utterance:
    """A text with its intent and its slots, which are in order of their start."""

    text: str
    intent: str | None = None
    slots: tuple[Slot, ...] = ()
    location: Location | None = field(default=None, compare=False)

    @property
    def combination(self) -> frozenset[str]:
        """The set of slot types."""
        return frozenset(slot.name for slot in self.slots)

    @property
    def out_of_scope(self) -> bool:
        """Whether this is an example of what to reject. With slots but no intent, its intent is merely unknown."""
        return self.intent is None and not self.slots

    def value(self, slot: Slot) -> str:
        return self.text[slot.start : slot.end]

    def to_dict(self) -> dict[str, Any]:
        """A line of the native JSONL."""
        return {"text": self.text, "intent": self.intent, "slots": [slot._asdict() for slot in self.slots]}
