"""What the readers gather, before the files are put together into a corpus."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hf_compslu.core.corpus import Finding
from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.core.schema import Schema, SlotSpec
from hf_compslu.core.utterance import Slot, Utterance, check_text_length
from hf_compslu.formats.files import check_characters

Severity = Literal["error", "warning", "note"]

# Fields that say nothing of what to learn. Any other unused field may be labels under a name that we don't know.
_BOOKKEEPING = re.compile(
    r"(.*[_ ])?(id|idx|index|no|notes?|comments?|metadata|language|locale|source|author|date|score)|#|version"
    r"|scenario|action|slot_method|judgments|recordings|ranking|extractor|confidence|matching_strictness",
    re.IGNORECASE,
)


class Chunk(NamedTuple):
    """A piece of a Snips utterance. A slot without text is a blank to fill."""

    text: str | None
    slot: str | None = None
    entity: str | None = None


class Template(NamedTuple):
    """A Snips utterance. It waits for its entities, which may be in another file."""

    chunks: Sequence[Chunk]
    intent: str
    location: Location


class Declaration(NamedTuple):
    """What a file says of an entity. It counts only if some slot, in any file, turns out to be of that entity."""

    kind: Literal["lookup", "regex", "entity"]
    entity: str
    spec: SlotSpec
    location: Location


@dataclass
class Draft:
    examples: list[Utterance | Template] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)
    schemas: list[Schema] = field(default_factory=list)
    # From Rasa's annotations: each slot's entity, role and group, and each (slot, value, text that stands for it).
    parts: dict[str, SlotSpec] = field(default_factory=dict)
    inline_synonyms: dict[tuple[str, str, str], None] = field(default_factory=dict)
    # Each (value, synonym) that holds for any slot.
    synonyms: dict[tuple[str, str], None] = field(default_factory=dict)
    # From Snips' slot lists: each (intent, slot, entity).
    slot_entities: dict[tuple[str, str, str], Location] = field(default_factory=dict)
    places: defaultdict[tuple[Severity, str, str], list[Location]] = field(default_factory=lambda: defaultdict(list))
    # The drafts of the splits that the data marks. They all share this one dict.
    splits: dict[str, "Draft"] = field(default_factory=dict, repr=False, compare=False)

    def of_split(self, split: str | None) -> "Draft":
        if split is not None and split not in self.splits:
            self.splits[split] = Draft(splits=self.splits)
        return self if split is None else self.splits[split]

    def extend(self, other: "Draft") -> None:
        self.examples += other.examples
        self.declarations += other.declarations
        self.schemas += other.schemas
        self.parts |= other.parts
        self.inline_synonyms |= other.inline_synonyms
        self.synonyms |= other.synonyms
        self.slot_entities |= other.slot_entities
        for key, locations in other.places.items():
            self.places[key] += locations

    @property
    def findings(self) -> list[Finding]:
        return [Finding(*key, tuple(dict.fromkeys(locations))) for key, locations in self.places.items()]

    def report(self, severity: Severity, kind: str, message: str, location: Location) -> None:
        self.places[severity, kind, message].append(location)

    def fail(self, error: CompSLUError, location: Location) -> None:
        self.report("error", "unreadable", error.cause, error.location or location)

    @contextmanager
    def attempt(self, location: Location) -> Iterator[None]:
        """Record a mistake and go on, so that one run of `check` shows them all."""
        try:
            yield
        except CompSLUError as error:
            self.fail(error, location)

    def unused_fields(self, names: Iterable[str], location: Location, what: str = "field") -> None:
        for name in sorted(names):
            severity: Severity = "note" if _BOOKKEEPING.fullmatch(name) else "warning"
            self.report(severity, "unused", f"the {what} {name!r:.60} is not used", location)

    def add(self, text: str, intent: str | None, slots: Sequence[Slot], location: Location) -> None:
        """Keep an example, with its spans trimmed and in order."""
        check_text_length(text, location)
        check_characters(text, location)
        if not text or text.isspace():
            self.report("warning", "empty", "an example without text is left out", location)
            return
        kept = []
        for slot in slots:
            name, start, end = slot
            if not 0 <= start <= end <= len(text):
                cause = f"the slot {name!r} spans {start} to {end}, but the text has {len(text)} characters"
                raise CompSLUError(cause, location)
            span = text[start:end]
            value = span.strip()
            if not value:
                self.report("warning", "annotation", f"the slot {name!r} marks no text and is left out", location)
            elif len(value) == len(span):
                kept.append(slot)
            else:
                start += span.index(value)
                kept.append(Slot(name, start, start + len(value)))
        if len(kept) > 1:
            kept.sort(key=lambda slot: (slot.start, -slot.end))
        self.examples.append(Utterance(text, intent or None, tuple(kept), location))
