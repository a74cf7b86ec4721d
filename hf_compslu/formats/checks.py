"""What is wrong or doubtful in data that could be read."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from unicodedata import normalize

from hf_compslu.core.compounds import Compounds
from hf_compslu.core.corpus import Corpus, Finding
from hf_compslu.core.errors import Location
from hf_compslu.core.messages import counted
from hf_compslu.core.schema import Schema, Values
from hf_compslu.core.tags import covering_units
from hf_compslu.core.units import split_units
from hf_compslu.core.utterance import Slot, Utterance
from hf_compslu.formats.garbage import paused_collector
from hf_compslu.formats.similar_names import similar_names

MIN_INTENT_EXAMPLES = 5
MIN_SLOT_EXAMPLES = 3

# Control characters, and the mark of bytes that were decoded wrongly.
_GARBLED = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ufffd]")
_ORDER = {"error": 0, "warning": 1, "note": 2}

# The examples that have each text, intent or slot.
Groups = dict[str, list[Utterance]]


@paused_collector()
def check(corpus: Corpus, test: Corpus | None = None, *, zero_shot: bool = False) -> list[Finding]:
    """The findings of the readers and of the checks, worst first. `test` is data that is held out from `corpus`.

    A `zero_shot` model has a use for a declared intent or slot that no example shows.
    """
    texts, (intents, slots) = _by_text(corpus.utterances), _by_label(corpus.utterances)
    findings = [
        *corpus.findings,
        *_spans(corpus),
        *_garbled(corpus.utterances),
        *_duplicates(texts),
        *_similar("intent", intents),
        *_similar("slot", slots),
        *_thin("intent", intents, intents if zero_shot else corpus.schema.intents, MIN_INTENT_EXAMPLES),
        *_thin("slot", slots, slots if zero_shot else corpus.schema.slots, MIN_SLOT_EXAMPLES),
        *_values(corpus.schema, slots),
    ]
    if intents:
        findings += _without_intent(corpus.utterances)
    if test is not None:
        test_texts, (test_intents, test_slots) = _by_text(test.utterances), _by_label(test.utterances)
        findings += [
            *test.findings,
            *_spans(test),
            *_garbled(test.utterances),
            *_duplicates(test_texts),
            *_overlap(texts, test_texts),
            *_untrained("intent", test_intents, intents),
            *_untrained("slot", test_slots, slots),
        ]
    return sorted(findings, key=lambda finding: _ORDER[finding.severity])


def _folded(text: str) -> str:
    return " ".join(normalize("NFC", text).casefold().split())


def _by_text(utterances: Iterable[Utterance]) -> Groups:
    """Texts are the same if they differ only in case, spacing and the punctuation at their end."""
    groups = defaultdict(list)
    for utterance in utterances:
        text = _folded(utterance.text)
        groups[text.rstrip(" .!?。！？") or text].append(utterance)
    return groups


def _by_label(utterances: Iterable[Utterance]) -> tuple[Groups, Groups]:
    intents, slots = defaultdict(list), defaultdict(list)
    for utterance in utterances:
        if utterance.intent is not None:
            intents[utterance.intent].append(utterance)
        for name in dict.fromkeys(slot.name for slot in utterance.slots):
            slots[name].append(utterance)
    return dict(intents), dict(slots)


def _places(utterances: Iterable[Utterance]) -> tuple[Location, ...]:
    return tuple(dict.fromkeys(utterance.location for utterance in utterances if utterance.location))


def _quoted(text: str) -> str:
    return repr(text if len(text) <= 80 else text[:77] + "...")


def _marked(utterance: Utterance, slot: Slot) -> str:
    return f"[{utterance.value(slot):.60}]({slot.name})"


def _spans(corpus: Corpus) -> Iterator[Finding]:
    compounds = Compounds.learn(corpus.utterances, corpus.schema)
    for utterance in corpus.utterances:
        text, units, furthest = utterance.text, None, None
        for slot in utterance.slots:
            if furthest is not None and slot.start < furthest.end:
                pair = (f"{_marked(utterance, s)} at {s.start}-{s.end}" for s in (furthest, slot))
                message = f"{' overlaps '.join(pair)}; where they do, training takes the first"
                yield Finding("warning", "overlapping-spans", message, _places([utterance]))
            if furthest is None or slot.end > furthest.end:
                furthest = slot
            if text[slot.start - 1 : slot.start] in ("", " ") and text[slot.end : slot.end + 1] in ("", " "):
                continue
            if units is None:
                units = compounds.cut(text, split_units(text)) if compounds.heads else split_units(text)
            covered = covering_units(units, slot.start, slot.end)
            if covered and (units[covered[0]][0] < slot.start or units[covered[-1]][1] > slot.end):
                widened = text[units[covered[0]][0] : units[covered[-1]][1]]
                message = (
                    f"{_marked(utterance, slot)} starts or ends inside a word; training widens it to {_quoted(widened)}"
                )
                yield Finding("warning", "inside-word", message, _places([utterance]))


def _garbled(utterances: Iterable[Utterance]) -> Iterator[Finding]:
    for utterance in utterances:
        if match := _GARBLED.search(utterance.text):
            message = f"{_quoted(utterance.text)} holds U+{ord(match[0]):04X}, which is no part of a sentence"
            yield Finding("warning", "garbled", message, _places([utterance]))


def _duplicates(texts: Groups) -> Iterator[Finding]:
    for group in texts.values():
        if len(group) == 1:
            continue
        intents = dict.fromkeys(u.intent for u in group if u.intent is not None or u.out_of_scope)
        markings = {tuple((slot.name, _folded(u.value(slot)).rstrip(".")) for slot in u.slots): u for u in group}
        text = _quoted(group[0].text)
        if len(intents) > 1:
            names = " and ".join("no intent" if intent is None else repr(intent) for intent in intents)
            yield Finding("warning", "conflict", f"{text} occurs under {names:.200}", _places(group))
        elif len(markings) > 1:
            ways = " and as ".join(" ".join(_marked(u, s) for s in u.slots) or "no slots" for u in markings.values())
            yield Finding("warning", "conflict", f"{text} is annotated as {ways:.300}", _places(group))
        else:
            yield Finding("note", "duplicate", f"{text} occurs {len(group):,} times", _places(group))


def _similar(what: str, groups: Groups) -> Iterator[Finding]:
    for names in similar_names(groups):
        listed = " and ".join(f"{name!r} ({counted(len(groups[name]), 'example')})" for name in names)
        yield Finding(
            "warning", "similar-labels", f"the {what}s {listed} look alike", _places(groups[n][0] for n in names)
        )


def _thin(what: str, groups: Groups, declared: Iterable[str], minimum: int) -> Iterator[Finding]:
    for name in declared:
        group = groups.get(name, [])
        if len(group) < minimum:
            message = f"the {what} {name!r} has {counted(len(group), 'example')}; give it at least {minimum}"
            yield Finding("warning", f"thin-{what}", message, _places(group[:1]))


def _values(schema: Schema, slots: Groups) -> Iterator[Finding]:
    yield from _ambiguous(schema.synonyms, "any slot")
    for name, spec in schema.slots.items():
        yield from _ambiguous(spec.values, f"the slot {name!r}")
        if spec.closed:
            listed = set(map(_folded, spec.listed))
            listed |= {
                _folded(s) for value, synonyms in schema.synonyms.items() if _folded(value) in listed for s in synonyms
            }
            for utterance in slots.get(name, []):
                for slot in utterance.slots:
                    if slot.name == name and _folded(utterance.value(slot)) not in listed:
                        message = f"{_marked(utterance, slot)} is not among the values of that closed slot"
                        yield Finding("warning", "unlisted-value", message, _places([utterance]))


def _ambiguous(values: Values, owner: str) -> Iterator[Finding]:
    meanings: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for value, synonyms in values.items():
        for synonym in synonyms:
            meanings[_folded(synonym)][value] = None
    for synonym, meant in meanings.items():
        if len(meant) > 1:
            message = f"in {owner}, {synonym!r} is a synonym of {' and of '.join(map(repr, meant)):.200}"
            yield Finding("warning", "ambiguous-synonym", message)


def _without_intent(utterances: Sequence[Utterance]) -> Iterator[Finding]:
    if rejected := [u for u in utterances if u.out_of_scope]:
        message = f"out of scope, for having neither intent nor slots: {counted(len(rejected), 'example')}"
        yield Finding("note", "out-of-scope", message, _places(rejected))
    if unknown := [u for u in utterances if u.intent is None and u.slots]:
        message = f"with slots but no intent, so that only the slots are learned: {counted(len(unknown), 'example')}"
        yield Finding("warning", "no-intent", message, _places(unknown))


def _overlap(texts: Groups, test_texts: Groups) -> Iterator[Finding]:
    for text, group in test_texts.items():
        if text in texts:
            message = f"{_quoted(group[0].text)} is held out but also in the training data, which flatters the scores"
            yield Finding("warning", "train-test-overlap", message, _places([texts[text][0], *group, *texts[text]]))


def _untrained(what: str, tested: Groups, trained: Groups) -> Iterator[Finding]:
    for name, group in tested.items():
        if name not in trained:
            message = f"the {what} {name!r} has {counted(len(group), 'example')} held out, but none to train on"
            yield Finding("warning", "untrained-label", message, _places(group[:1]))
