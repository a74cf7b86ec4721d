"""Reading a text as the answer to a question about one slot."""

from collections.abc import Sequence

from hf_compslu.core.schema import SlotSpec
from hf_compslu.parsing.calibration import Floats, softmax
from hf_compslu.parsing.decoding import Found, decode_spans
from hf_compslu.parsing.encoding import Encoded
from hf_compslu.parsing.lexicon import Lexicon

# Added to the logits of the slot that was asked for: enough to settle a doubt, too little to overrule the context.
_EXPECTED_BONUS = 2.0
# How likely each word must be to belong to some slot, for an unknown answer to count as a value.
_VALUE_LIKE = 0.2


def decode_answer(
    logits: Floats, encoded: Encoded, expected: int, lexicon: Lexicon, specs: Sequence[SlotSpec]
) -> list[Found]:
    """The spans of one text. A bare value has no context to name its slot, so it goes to the expected one.

    A known value of another kind stays in its own slot: "tomorrow" is no answer to "where to?".
    """
    words = [unit for unit, (start, _) in enumerate(encoded.units) if encoded.text[start].isalnum()]
    matches = lexicon.find(encoded.text, encoded.units)
    for slot, start, end in matches:
        if slot == expected and words and start <= words[0] and words[-1] < end:
            return [Found(expected, start, end, 1.0)]
    foreign = {match for match in matches if _of_another_kind(specs[match.slot], specs[expected])}
    kept = [span for span in decode_spans(logits, [len(logits)])[0] if span[:3] in foreign]
    open_units = [unit for unit in range(len(logits)) if not any(span.start <= unit < span.end for span in kept)]
    logits = logits.copy()
    logits[open_units, 2 * expected + 1 : 2 * expected + 3] += _EXPECTED_BONUS
    [spans] = decode_spans(logits, [len(logits)])
    rest = sorted(set(words).intersection(open_units))
    if (
        not rest
        or any(span.slot == expected for span in spans)
        or any(rest[0] < span.start < rest[-1] for span in kept)
    ):
        return spans
    value_like = float((1 - softmax(logits)[rest, 0]).min())
    if value_like < _VALUE_LIKE:
        return spans
    return sorted([*kept, Found(expected, rest[0], rest[-1] + 1, value_like)], key=lambda span: span.start)


def _of_another_kind(spec: SlotSpec, other: SlotSpec) -> bool:
    return spec.type != other.type or bool(spec.closed) != bool(other.closed)
