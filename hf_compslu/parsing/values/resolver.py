"""Choosing how each slot's text is resolved."""

from collections.abc import Callable
from datetime import UTC, datetime

import regex

from hf_compslu.core.parse import Value
from hf_compslu.core.schema import Schema, SlotSpec
from hf_compslu.parsing.values.lists import ValueList, fold

# Those in which text2num reads numbers.
LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "da")
_EXAMPLES_TO_TELL_LANGUAGE = 20

Reader = Callable[[str, datetime], Value | None]


class ValueResolver:
    """Resolves the slots of a schema. Where a text could mean two things, it is kept: no value is a guess."""

    def __init__(self, schema: Schema) -> None:
        self._specs = schema.slots
        self._synonyms = {fold(text): value for value, texts in schema.synonyms.items() for text in texts}
        self._lists = {name: ValueList(spec) for name, spec in schema.slots.items() if spec.values}
        typed = {name: spec for name, spec in schema.slots.items() if spec.type}
        language = _language(list(typed.values()))
        self._readers = {name: _reader(spec, language) for name, spec in typed.items()}

    def resolve(self, slot_name: str, text: str, now: datetime) -> Value | None:
        """The value, or else the text. None means that the slot is closed and does not take the text."""
        spec = self._specs.get(slot_name) or SlotSpec()
        values, read = self._lists.get(slot_name), self._readers.get(slot_name)
        listed = values.find(text) if values else None
        canonical = listed or self._synonyms.get(fold(text), text)
        if values and not listed:
            listed = values.find(canonical)
        if read and (value := read(listed or canonical, now)) is not None:
            refused = spec.closed and values and not listed and values.find(str(value)) is None
            return None if refused else value
        if listed:
            return listed
        # What fits a pattern is a code of its own, however close it is to a listed one.
        if any(regex.fullmatch(pattern, text, regex.IGNORECASE) for pattern in spec.patterns):
            return canonical
        if values and canonical == text and (meant := values.find_misspelt(text)):
            return meant
        return None if spec.closed else canonical


def _reader(spec: SlotSpec, language: str) -> Reader:
    # Imported here, so that a schema without such slots starts sooner.
    if spec.type == "number":
        from hf_compslu.parsing.values.numbers import read_number

        return lambda text, _: read_number(text, language)
    if spec.type == "duration":
        from hf_compslu.parsing.values.durations import read_duration

        return lambda text, _: read_duration(text, language)
    from hf_compslu.parsing.values.dates import read_datetime

    return lambda text, now: read_datetime(text, now, language)


def _language(specs: list[SlotSpec]) -> str:
    """The language that reads most of the annotated examples. Trying each in turn would make 11 of "once"."""
    now = datetime.now(UTC)
    examples = [(spec, text) for spec in specs for text in spec.seen[:_EXAMPLES_TO_TELL_LANGUAGE]]

    def count_read(language: str) -> int:
        return sum(_reader(spec, language)(text, now) is not None for spec, text in examples)

    if count_read("en") == len(examples):
        return "en"
    return max(LANGUAGES, key=count_read)
