"""Giving Snips' slots what their entities declare, and filling the blanks of its utterances."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce
from itertools import cycle

from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.core.schema import Schema, SlotSpec
from hf_compslu.core.utterance import Slot
from hf_compslu.formats.draft import Draft, Template

_TYPES = {
    "snips/number": "number",
    "snips/duration": "duration",
    "snips/datetime": "datetime",
    "snips/date": "datetime",
    "snips/time": "datetime",
}
# For a blank of a built-in entity of which the data has no value at all.
_SAMPLES = {
    "snips/number": ("3", "twelve", "45", "two"),
    "snips/ordinal": ("second", "4th", "tenth"),
    "snips/percentage": ("40%", "fifteen percent"),
    "snips/temperature": ("21 degrees", "68°F", "five degrees celsius"),
    "snips/amountOfMoney": ("$25", "forty euros", "7 pounds"),
    "snips/duration": ("20 minutes", "two hours", "a week"),
    "snips/datetime": ("tomorrow", "on Friday at 9 am", "in ten minutes", "next week"),
    "snips/date": ("tomorrow", "on Friday", "March 14"),
    "snips/time": ("at 9 am", "at noon", "at 18:45"),
    "snips/datePeriod": ("next week", "in April", "this weekend"),
    "snips/timePeriod": ("this evening", "from 2 to 4 pm"),
    "snips/city": ("Lisbon", "Nairobi", "Buenos Aires"),
    "snips/country": ("Portugal", "Kenya", "New Zealand"),
    "snips/region": ("Bavaria", "Ontario", "New South Wales"),
}


def resolve_snips(draft: Draft) -> Schema:
    """Turn the draft's templates into utterances, in place, and return what the entities say of the slots."""
    specs: defaultdict[str, SlotSpec] = defaultdict(SlotSpec)
    declarations = [declaration for declaration in draft.declarations if declaration.kind == "entity"]
    for declaration in declarations:
        specs[declaration.entity] = specs[declaration.entity].merged(declaration.spec)
    annotated: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for template in draft.examples:
        if isinstance(template, Template):
            for text, slot, entity in template.chunks:
                if slot and entity:
                    draft.slot_entities.setdefault((template.intent, slot, entity), template.location)
                    if text and text.strip():
                        annotated[entity][text.strip()] = None
    used = {entity for _, _, entity in draft.slot_entities}
    for declaration in declarations:
        if declaration.entity not in used:
            message = f"no slot is of the entity {declaration.entity!r}, so it is not used"
            draft.report("note", "unused", message, declaration.location)
    if not used and not any(isinstance(example, Template) for example in draft.examples):
        return Schema()

    fillers = {entity: cycle(dict.fromkeys([*specs[entity].listed, *annotated[entity]])) for entity in used}
    samples = {entity: cycle(values) for entity, values in _SAMPLES.items()}
    examples, draft.examples = draft.examples, []
    for example in examples:
        if isinstance(example, Template):
            with draft.attempt(example.location):
                _fill(example, fillers, samples, draft)
        else:
            draft.examples.append(example)
    return _schema({entity: _complete(entity, specs[entity], list(annotated[entity])) for entity in used}, draft)


def _fill(
    template: Template, fillers: Mapping[str, Iterator[str]], samples: Mapping[str, Iterator[str]], draft: Draft
) -> None:
    """As in Snips, each blank takes the next of its entity's values."""
    text, slots = "", []
    for value, slot, entity in template.chunks:
        if value is None:
            assert entity is not None
            value = next(fillers[entity], None)
            if value is None and entity in samples:
                value = next(samples[entity])
                message = f"the data has no value of {entity}, so its blanks are filled with English ones"
                draft.report("warning", "filled", message, template.location)
            if value is None:
                raise CompSLUError(
                    f"the entity {entity!r} has no value to fill [{slot}] with; list one, or write [{slot}](value)"
                )
        if slot:
            slots.append(Slot(slot, len(text), len(text) + len(value)))
        text += value
    draft.add(text, template.intent, slots, template.location)


def _complete(entity: str, spec: SlotSpec, annotated: list[str]) -> SlotSpec:
    """In Snips, an entity that isn't extensible still takes the values that its utterances show."""
    if spec.closed:
        listed = {text.casefold() for text in spec.listed}
        spec = spec.merged(SlotSpec(values={text: () for text in annotated if text.casefold() not in listed}))
    return replace(spec, type=_TYPES.get(entity))


def _schema(specs: dict[str, SlotSpec], draft: Draft) -> Schema:
    intents: defaultdict[str, dict[str, None]] = defaultdict(dict)
    entities: defaultdict[str, dict[str, Location]] = defaultdict(dict)
    for (intent, slot, entity), location in draft.slot_entities.items():
        intents[intent][slot] = None
        entities[slot].setdefault(entity, location)
        if entity.startswith("snips/") and entity not in _TYPES:
            message = f"there is no type for {entity}, so the value of the slot {slot!r} is its text"
            draft.report("note", "unused", message, location)
    slots = {}
    for slot, locations in entities.items():
        own = [specs[entity] for entity in locations]
        slots[slot] = reduce(SlotSpec.merged, own)
        if len({(spec.type, spec.closed) for spec in own}) > 1:
            slots[slot] = replace(slots[slot], type=None, closed=None)
            for location in locations.values():
                message = f"the slot {slot!r} is of unlike entities ({', '.join(locations)}), so it is open and untyped"
                draft.report("warning", "schema", message, location)
    return Schema({intent: tuple(names) for intent, names in intents.items()}, slots)
