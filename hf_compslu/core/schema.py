"""The intents and slots of a domain, and what is known of each slot's values."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import regex

from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.tags import tag_names
from hf_compslu.core.utterance import Utterance

SLOT_TYPES = ("number", "duration", "datetime")

# Each canonical value with its synonyms.
Values = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class SlotSpec:
    """What is known of one slot.

    `values` are listed by the user: they help to find the slot and to resolve it. `seen` are the texts annotated in
    the examples, which only help to find it. `entity`, `role` and `group` are the parts of a name that came from Rasa.
    """

    description: str | None = None
    values: Values = field(default_factory=dict)
    closed: bool | None = None
    type: str | None = None
    patterns: tuple[str, ...] = ()
    seen: tuple[str, ...] = ()
    entity: str | None = None
    role: str | None = None
    group: str | None = None

    @property
    def listed(self) -> list[str]:
        """Every listed spelling: the values and their synonyms."""
        return [text for value, synonyms in self.values.items() for text in (value, *synonyms)]

    def merged(self, other: "SlotSpec") -> "SlotSpec":
        """Both specs' lists, and the settings of `other` where it has them."""
        settings = {key: getattr(other, key) for key in ("closed", *_TEXT_KEYS) if getattr(other, key) is not None}
        return replace(
            self,
            values=_merge_lists(self.values, other.values),
            patterns=_union(self.patterns, other.patterns),
            seen=_union(self.seen, other.seen),
            **settings,
        )

    def to_dict(self) -> dict[str, Any]:
        data = {spec_field.name: getattr(self, spec_field.name) for spec_field in fields(self)}
        patterns = list(data.pop("patterns"))
        data |= {
            "values": _dump_values(self.values),
            "seen": list(self.seen),
            "pattern": patterns[0] if len(patterns) == 1 else patterns,
        }
        return {key: value for key, value in data.items() if value not in (None, [])}

    @classmethod
    def from_dict(cls, data: Any, where: str = "the slot") -> Self:
        data = _mapping(data, where, keys=("values", "closed", "pattern", "seen", *_TEXT_KEYS))
        settings = {key: _text(data[key], f"{where}.{key}") for key in _TEXT_KEYS if data.get(key) is not None}
        if settings.get("type", SLOT_TYPES[0]) not in SLOT_TYPES:
            raise CompSLUError(f"{where}.type is {settings['type']!r}; use one of {', '.join(SLOT_TYPES)}")
        patterns = _texts(data.get("pattern"), f"{where}.pattern")
        for pattern in patterns:
            try:
                regex.compile(pattern)
            except regex.error as error:
                raise CompSLUError(f"{where}.pattern {pattern!r} is not a regular expression: {error}") from None
        return cls(
            values=_load_values(data.get("values"), f"{where}.values"),
            closed=_flag(data.get("closed"), f"{where}.closed"),
            patterns=patterns,
            seen=_texts(data.get("seen"), f"{where}.seen"),
            **settings,
        )


_TEXT_KEYS = ("description", "type", "entity", "role", "group")


@dataclass(frozen=True)
class Schema:
    """Intents with the slots that each takes, the slots, and synonyms that hold for any slot, as Rasa's do."""

    intents: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    slots: Mapping[str, SlotSpec] = field(default_factory=dict)
    synonyms: Values = field(default_factory=dict)

    @property
    def tags(self) -> list[str]:
        return tag_names(self.slots)

    @classmethod
    def infer(cls, utterances: Iterable[Utterance]) -> Self:
        """The schema that the examples show, with its names sorted."""
        intents: dict[str, set[str]] = {}
        seen: dict[str, dict[str, None]] = {}
        for utterance in utterances:
            if utterance.intent is not None:
                intents.setdefault(utterance.intent, set()).update(utterance.combination)
            for slot in utterance.slots:
                seen.setdefault(slot.name, {})[utterance.value(slot)] = None
        return cls(
            {intent: tuple(sorted(intents[intent])) for intent in sorted(intents)},
            {name: SlotSpec(seen=tuple(seen[name])) for name in sorted(seen)},
        )

    def merged(self, other: "Schema") -> "Schema":
        """This schema with what `other` adds. Known names keep their order, so a model's tags keep their meaning.

        What `other` says of an entity, such as `city`, also holds for its roles and groups, such as `city.to`.
        """
        slots = dict(self.slots)
        for name, spec in other.slots.items():
            if name in slots or spec.entity is not None:
                slots[name] = slots.get(name, SlotSpec()).merged(spec)
        combined = Schema(slots=slots)
        by_entity: dict[str, list[str]] = {}
        for name in slots:
            by_entity.setdefault(combined.rasa_parts(name)[0], []).append(name)
        for name, spec in other.slots.items():
            variants = [slot for slot in by_entity.get(name, ()) if slot != name]
            for variant in variants:
                slots[variant] = slots[variant].merged(replace(spec, entity=None, role=None, group=None))
            if not variants or spec.seen:
                slots.setdefault(name, spec)
        intents = _merge_lists(self.intents, other.intents)
        for names in intents.values():
            slots |= {name: other.slots.get(name, SlotSpec()) for name in names if name not in slots}
        return Schema(intents, slots, _merge_lists(self.synonyms, other.synonyms))

    def rasa_parts(self, name: str) -> tuple[str, str | None, str | None]:
        """A slot's entity, role and group: as recorded, or else read from a name like `city.to` or `topping.1`."""
        spec = self.slots.get(name)
        if spec is not None and spec.entity is not None:
            return spec.entity, spec.role, spec.group
        entity, *rest = name.split(".")
        group = rest.pop() if rest and rest[-1].isdigit() else None
        return entity, ".".join(rest) or None, group

    def description(self, name: str) -> str:
        """The slot's description, or else its name split into words."""
        spec = self.slots.get(name)
        if spec is not None and spec.description:
            return spec.description
        return regex.sub(r"[\W_]+|(?<=\p{Ll})(?=\p{Lu})", " ", name).strip().lower() or name

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = {
            "intents": {intent: list(names) for intent, names in self.intents.items()},
            "slots": {name: spec.to_dict() for name, spec in self.slots.items()},
        }
        return data | {"synonyms": _dump_values(self.synonyms)} if self.synonyms else data

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """Read the form of a schema file. Every key is optional."""
        data = _mapping(data, "the schema", keys=("intents", "slots", "synonyms"))
        intents = {
            intent: _texts(names, f"intents.{intent}")
            for intent, names in _mapping(data.get("intents"), "intents").items()
        }
        slots = {
            name: SlotSpec.from_dict(spec, f"slots.{name}")
            for name, spec in _mapping(data.get("slots"), "slots").items()
        }
        slots |= {name: SlotSpec() for names in intents.values() for name in names if name not in slots}
        return cls(intents, slots, _load_values(data.get("synonyms"), "synonyms"))


def _union(first: Iterable[str], second: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*first, *second)))


def _merge_lists(first: Values, second: Values) -> dict[str, tuple[str, ...]]:
    return {**first, **{key: _union(first[key], items) if key in first else items for key, items in second.items()}}


def _dump_values(values: Values) -> list[Any]:
    return [{value: list(synonyms)} if synonyms else value for value, synonyms in values.items()]


def _load_values(data: Any, where: str) -> Values:
    values: dict[str, tuple[str, ...]] = {}
    for item in _items(data):
        for value, synonyms in (item if isinstance(item, Mapping) else {_text(item, where): None}).items():
            value = _text(value, where)
            values[value] = _union(values.get(value, ()), _texts(synonyms, f"{where}.{value}"))
    return values


def _items(data: Any) -> Iterable[Any]:
    """A list, where one item may stand for a list of one."""
    if data is None or data == "":
        return ()
    return data if isinstance(data, list | tuple | set | frozenset) else (data,)


def _texts(data: Any, where: str) -> tuple[str, ...]:
    return tuple(_text(item, where) for item in _items(data))


def _text(data: Any, where: str) -> str:
    if isinstance(data, bool) or not isinstance(data, str | int | float):
        raise CompSLUError(f"{where} must hold text, not {data!r:.60}")
    return str(data)


def _flag(data: Any, where: str) -> bool | None:
    # YAML is read with every scalar as text, so that a value `no` stays a word.
    flags = {"none": None, "": None, "true": True, "yes": True, "false": False, "no": False}
    if str(data).lower() not in flags:
        raise CompSLUError(f"{where} must be true or false, not {data!r:.60}")
    return flags[str(data).lower()]


def _mapping(data: Any, where: str, keys: tuple[str, ...] | None = None) -> dict[str, Any]:
    if data is None or data == "":
        return {}
    if not isinstance(data, Mapping):
        raise CompSLUError(f"{where} must be a mapping of names to settings, not {data!r:.60}")
    for key in data:
        if keys is not None and key not in keys:
            raise CompSLUError(f"{where} has the unknown key {key!r}; its keys are {', '.join(keys)}")
    return {_text(key, where): value for key, value in data.items()}
