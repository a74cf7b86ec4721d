"""Examples as dicts: lines of JSONL and rows of a dataset, in the native form, MASSIVE's, SLURP's, or with tags."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.core.utterance import Slot
from hf_compslu.formats.draft import Draft
from hf_compslu.formats.files import check_characters
from hf_compslu.formats.markup import parse_massive, parse_rasa
from hf_compslu.formats.rasa import offsets, rasa_slots
from hf_compslu.formats.split_names import SPLIT_FIELDS, split_named
from hf_compslu.formats.tagged import on_sentence, spans_of_tags
from hf_compslu.formats.trees import as_list, as_mapping, as_name, as_text, decode_json

_TEXT = ("text", "utt", "sentence", "utterance")
_INTENT = ("intent", "label")
_ANNOTATED = ("annot_utt", "sentence_annotation")
_WORDS = ("tokens", "words")
_TAGS = ("tags", "ner_tags", "slot_tags", "slot_labels", "labels", "slots")


def is_record(node: Any) -> bool:
    return isinstance(node, dict) and any(key in node for key in (*_TEXT, *_ANNOTATED, *_WORDS))


def jsonl_records(text: str, path: str, draft: Draft) -> Iterator[tuple[Any, Location]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            location = Location(path, number)
            try:
                yield decode_json(line, location), location
            except CompSLUError as error:
                draft.fail(error, location)


def dataset_records(dataset: Any) -> Iterator[tuple[Any, Location]]:
    """The rows of a `datasets.Dataset`, with names for its `ClassLabel`s, or of any iterable of dicts."""
    names = {}
    for column, feature in (getattr(dataset, "features", None) or {}).items():
        if labels := getattr(getattr(feature, "feature", feature), "names", None):
            names[column] = dict(enumerate(labels))
    for number, row in enumerate(dataset.with_format(None) if hasattr(dataset, "with_format") else dataset, 1):
        for column, labels in names.items():
            value = row[column]
            row[column] = [labels.get(item, item) for item in value] if isinstance(value, list) else labels.get(value)
        yield dict(row) if isinstance(row, Mapping) else row, Location("dataset", number)


def read_records(records: Iterable[tuple[Any, Location]], draft: Draft) -> None:
    layouts: dict[tuple[str, ...], _Layout] = {}
    for record, location in records:
        own = draft
        try:
            keys = tuple(as_mapping(record, "an example", location))
            layout = layouts.get(keys)
            if layout is None:
                layout = layouts[keys] = _Layout(keys, location)
            own = draft.of_split(split_named(str(record[layout.split])) if layout.split else None)
            layout.read(record, own, location)
        except CompSLUError as error:
            own.fail(error, location)


class _Layout:
    """Which key holds what. It is worked out once for all the records that have the same keys."""

    def __init__(self, keys: Sequence[str], location: Location) -> None:
        def first(names: Sequence[str]) -> str | None:
            return next((name for name in names if name in keys), None)

        self.text, self.intent, self.split = first(_TEXT), first(_INTENT), first(SPLIT_FIELDS)
        self.annotated = first(_ANNOTATED)
        self.words = None if self.annotated or not first(_TAGS) else first(_WORDS)
        self.slots = None if self.annotated else first(_TAGS if self.words else ("slots", "entities"))
        if not (self.text or self.annotated or self.words):
            cause = "an example needs `text`, `tokens` with `tags`, `annot_utt` or `sentence_annotation`"
            raise CompSLUError(f"{cause}; its keys are {list(keys)!r:.200}", location)
        self.unused = set(keys) - {self.text, self.intent, self.split, self.annotated, self.words, self.slots}
        if self.annotated:  # SLURP says the same again, by word.
            self.unused -= {"tokens", "entities"}
        self.unused_in_slots: set[str] = set()

    def read(self, record: dict[str, Any], draft: Draft, location: Location) -> None:
        if self.unused:
            draft.unused_fields(map(str, self.unused), location)
            self.unused = set()
        intent = record[self.intent] if self.intent else None
        if intent is not None:
            intent = as_text(intent, "the intent", location).strip()
        text, slots = self._text_and_slots(record, draft, location)
        draft.add(text, intent, slots, location)

    def _text_and_slots(self, record: dict[str, Any], draft: Draft, location: Location) -> tuple[str, Sequence[Slot]]:
        text = as_text(record[self.text], "the text", location) if self.text else ""
        if self.annotated:
            markup = as_text(record[self.annotated], f"`{self.annotated}`", location)
            return on_sentence(text, *parse_massive(markup, draft, location), draft, location)
        if self.slots is None:
            return parse_rasa(text, draft, location)
        marks = record[self.slots]
        if self.slots == "entities":
            return text, rasa_slots(_rows(marks), text, draft, location)
        if self.words and not (self.slots == "slots" and text and not _are_tags(marks)):
            words, tags = _strings(record[self.words], self.words, location), _strings(marks, self.slots, location)
            return on_sentence(text, *spans_of_tags(words, tags, location), draft, location)
        return text, [self._slot(item, text, draft, location) for item in as_list(_rows(marks), "`slots`", location)]

    def _slot(self, item: Any, text: str, draft: Draft, location: Location) -> Slot:
        start, end = offsets(as_mapping(item, "a slot", location), location)
        name = as_name(item.get("name"), "the slot's `name`", location)
        if len(item) > 3:
            if item.get("text") not in (None, text[start:end]):
                cause = f"the slot {name!r} says {item['text']!r:.60}, but its offsets give {text[start:end]!r:.60}"
                raise CompSLUError(f"{cause}; offsets count Unicode code points", location)
            unused = item.keys() - {"name", "start", "end", "text"} - self.unused_in_slots
            draft.unused_fields(unused, location, "slot field")
            self.unused_in_slots |= unused
        return Slot(name, start, end)


def _are_tags(marks: Any) -> bool:
    return isinstance(marks, str) or (isinstance(marks, list) and bool(marks) and not isinstance(marks[0], dict))


def _rows(marks: Any) -> Any:
    """`datasets` may keep a list of dicts as a dict of lists."""
    if isinstance(marks, dict) and marks and all(isinstance(column, list) for column in marks.values()):
        count = max(map(len, marks.values()))
        return [{key: column[i] for key, column in marks.items() if i < len(column)} for i in range(count)]
    return list(marks) if isinstance(marks, tuple) else marks


def _strings(node: Any, key: str, location: Location) -> list[str]:
    items = node.split() if isinstance(node, str) else as_list(node, f"`{key}`", location)
    for item in items:
        if not isinstance(item, str):
            raise CompSLUError(f"`{key}` must hold text, or in a dataset a ClassLabel, not {item!r:.60}", location)
    check_characters("".join(items), location)
    return items
