"""Words with a tag each, in BIO, BIOES or BILOU."""

from bisect import bisect_left
from collections.abc import Sequence

from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.core.tags import OUTSIDE, join_tokens, tags_to_slots
from hf_compslu.core.utterance import Slot
from hf_compslu.formats.draft import Draft

_AS_BIO = {"B-": "B-", "I-": "I-", "M-": "I-", "E-": "I-", "L-": "I-", "S-": "B-", "U-": "B-"}
_CLOSING = ("E-", "L-", "S-", "U-")


def is_tag(word: str) -> bool:
    return word == OUTSIDE or (word[:2] in _AS_BIO and word[2:].strip() != "")


def spans_of_tags(words: Sequence[str], tags: Sequence[str], location: Location) -> tuple[str, Sequence[Slot]]:
    """The words with spaces between them, and the slots that their tags mark."""
    if len(words) != len(tags):
        raise CompSLUError(f"there are {len(tags)} tags for {len(words)} words", location)
    bio, closed = list(tags), False
    for index, tag in enumerate(tags):
        if tag != OUTSIDE:
            check_tag(tag, location)
            bio[index] = ("B-" if closed else _AS_BIO[tag[:2]]) + tag[2:].strip()
            closed = tag.startswith(_CLOSING)
    text, spans = join_tokens(words)
    return text, tags_to_slots(bio, spans)


def check_tag(tag: str, location: Location) -> None:
    if not is_tag(tag):
        raise CompSLUError(
            f"the tag {tag!r:.60} is neither O nor a type with a prefix, such as B-type or I-type", location
        )


def on_sentence(
    sentence: str | None, text: str, slots: Sequence[Slot], draft: Draft, location: Location
) -> tuple[str, Sequence[Slot]]:
    """Move slots from a text that was rebuilt from words to the sentence as written, where a file gives both."""
    if not sentence or sentence == text:
        return text, slots
    source, target = ([i for i, character in enumerate(side) if not character.isspace()] for side in (text, sentence))
    if [text[i].lower() for i in source] != [sentence[i].lower() for i in target]:
        draft.report("note", "unused", "the sentence differs from its annotated words, which are used", location)
        return text, slots
    moved = []
    for name, start, end in slots:
        first, stop = bisect_left(source, start), bisect_left(source, end)
        moved.append(Slot(name, target[first], target[stop - 1] + 1) if first < stop else Slot(name, 0, 0))
    return sentence, moved
