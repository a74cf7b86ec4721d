"""Examples and parses written as `to [Oslo](city)`."""

from hf_compslu.core.errors import Location
from hf_compslu.core.utterance import Utterance
from hf_compslu.formats.draft import Draft
from hf_compslu.formats.markup import parse_rasa


def example(markup, intent=None):
    text, slots = parse_rasa(markup, Draft(), Location("test"))
    return Utterance(text, intent, tuple(slots))


def parse(markup, intent=None, score=1.0, rejected=False):
    """Every slot has the intent's score."""
    marked = example(markup)
    return {
        "text": marked.text,
        "intent": None if rejected else intent,
        "score": score if intent else 0.0,
        "slots": [
            slot._asdict() | {"text": marked.value(slot), "value": marked.value(slot), "score": score}
            for slot in marked.slots
        ],
        "ranking": [{"intent": intent, "score": score}] if intent else [],
    }
