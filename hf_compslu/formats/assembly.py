"""Putting the files together: one list of examples and one schema."""

from collections import defaultdict
from collections.abc import Iterable

from hf_compslu.core.corpus import Corpus
from hf_compslu.core.schema import Schema, SlotSpec
from hf_compslu.core.utterance import Utterance
from hf_compslu.formats.draft import Draft
from hf_compslu.formats.snips_entities import resolve_snips


def assemble(draft: Draft) -> Corpus:
    snips = resolve_snips(draft)
    utterances = [example for example in draft.examples if isinstance(example, Utterance)]
    schema = Schema.infer(utterances)
    for declared in (_annotated(draft, schema), snips, *draft.schemas):
        if declared != Schema():
            schema = schema.merged(declared)
    schema = schema.merged(_lookups_and_regexes(draft, schema))
    return Corpus(utterances, schema, draft.findings)


def _annotated(draft: Draft, inferred: Schema) -> Schema:
    """What Rasa's annotations say beyond their spans, and its synonyms."""
    pairs = defaultdict(list)
    for name, value, text in draft.inline_synonyms:
        pairs[name].append((value, text))
    slots = {
        name: draft.parts.get(name, SlotSpec()).merged(SlotSpec(values=_grouped(pairs[name])))
        for name in inferred.slots
        if name in draft.parts or name in pairs
    }
    return Schema(slots=slots, synonyms=_grouped(draft.synonyms))


def _lookups_and_regexes(draft: Draft, schema: Schema) -> Schema:
    entities = {schema.rasa_parts(name)[0] for name in schema.slots} | set(schema.slots)
    values: defaultdict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
    patterns: defaultdict[str, list[str]] = defaultdict(list)
    for kind, entity, spec, location in draft.declarations:
        if kind == "entity":
            continue
        if entity in entities:
            values[entity].update(spec.values)
            patterns[entity] += spec.patterns
        else:
            draft.report("note", "unused", f"the {kind} {entity!r} names no annotated entity and is not used", location)
    return Schema(slots={name: SlotSpec(values=values[name], patterns=tuple(patterns[name])) for name in values})


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, tuple[str, ...]]:
    groups = defaultdict(list)
    for value, synonym in pairs:
        groups[value].append(synonym)
    return {value: tuple(synonyms) for value, synonyms in groups.items()}
