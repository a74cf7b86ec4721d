"""Reading a text as the answer to a question about one slot."""

from hf_compslu.parsing.calibration import Floats, softmax
from hf_compslu.parsing.decoding import Found, decode_spans
from hf_compslu.parsing.encoding import Encoded
from hf_compslu.parsing.lexicon import Lexicon

# Added to the logits of the slot that was asked for: enough to settle a doubt, too little to overrule the context.
_EXPECTED_BONUS = 2.0
# How likely each word must be to belong to some slot, for an unknown answer to count as a value.
_VALUE_LIKE = 0.2


def decode_answer(logits: Floats, encoded: Encoded, expected: int, lexicon: Lexicon) -> list[Found]:
    """The spans of one text. A bare value has no context to name its slot, so it goes to the expected one."""
    logits = logits.copy()
    logits[:, 2 * expected + 1 : 2 * expected + 3] += _EXPECTED_BONUS
    [spans] = decode_spans(logits, [len(logits)])
    words = [unit for unit, (start, _) in enumerate(encoded.units) if encoded.text[start].isalnum()]
    if not words:
        return spans
    start, end = words[0], words[-1] + 1
    matches = lexicon.find(encoded.text, encoded.units)
    for match in matches:
        if match.slot == expected and match.start <= start and end <= match.end:
            return [Found(expected, match.start, match.end, 1.0)]
    known_as_other = any(
        match.slot == span.slot != expected for span in spans for match in matches if match[1:] == span[1:3]
    )
    if known_as_other or any(span.slot == expected for span in spans):
        return spans
    value_like = float((1 - softmax(logits)[words, 0]).min())
    return [Found(expected, start, end, value_like)] if value_like >= _VALUE_LIKE else spans
