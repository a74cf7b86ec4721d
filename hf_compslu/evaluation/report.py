"""One self-contained HTML page on where a system is right and where it fails."""

from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.resources import files
from itertools import pairwise
from typing import Any, NamedTuple

from hf_compslu.core.units import split_units
from hf_compslu.core.utterance import Slot
from hf_compslu.evaluation.attention import attention_map
from hf_compslu.evaluation.metrics import LOWER_IS_BETTER, TITLES, Outcome, confidences, reliability
from hf_compslu.evaluation.rendering import TEMPLATES
from hf_compslu.evaluation.result import GROUPINGS, Evaluation

MATRIX_INTENTS = 14
ATTENTION_EXAMPLES = 6
# Maps of up to the first number of units are preferred, and none has more than the second.
EASY_UNITS, MAX_UNITS = 14, 40


class Piece(NamedTuple):
    """A run of text inside the same spans. `wrong` if one of them has no match; `ends` names those that stop here."""

    text: str
    marked: bool
    wrong: bool
    ends: list[str]


def render_report(evaluation: Evaluation, other: Evaluation | None = None, data_name: str | None = None) -> str:
    """The page. With `other`, it compares the two, and sets their attention maps side by side."""
    summary = evaluation.summary(other)
    errors = [(outcome, faults) for outcome in evaluation.outcomes if (faults := _faults(outcome))]
    return TEMPLATES.get_template("report.html").render(
        summary=summary,
        data_name=data_name,
        titles=TITLES,
        lower_is_better=LOWER_IS_BETTER,
        groupings=GROUPINGS,
        matrix=_confusion_matrix(summary),
        calibration={name: reliability(pairs) for name, pairs in confidences(evaluation.outcomes).items()},
        errors=errors,
        fault_counts=Counter(fault for _, faults in errors for fault in faults),
        pieces=_pieces,
        attention=_attention_maps(evaluation, other),
        asset=lambda name: (files("hf_compslu.evaluation") / "templates" / name).read_text(encoding="utf-8"),
    )


def _faults(outcome: Outcome) -> list[str]:
    """The kinds of mistake in a parse."""
    rejected = outcome.parse["intent"] is None
    faults = {
        "Wrong intent": outcome.in_scope and outcome.top_intent != outcome.gold.intent,
        "Rejected, but in scope": outcome.in_scope and rejected,
        "Accepted, but out of scope": outcome.in_scope is False and not rejected,
    }
    missed, extra = outcome.expected - outcome.found, outcome.found - outcome.expected
    for slots, others, alone in ((missed, extra, "Missed slot"), (extra, missed, "Extra slot")):
        for slot in slots:
            touching = [other for other in others if other.start < slot.end and slot.start < other.end]
            same_span = any((other.start, other.end) == (slot.start, slot.end) for other in touching)
            faults["Wrong slot type" if same_span else "Wrong slot edges" if touching else alone] = True
    return sorted(fault for fault, present in faults.items() if present)


def _pieces(text: str, slots: frozenset[Slot], others: frozenset[Slot]) -> list[Piece]:
    """The text cut at each span's edges, so that even spans that overlap can be marked."""
    pieces = []
    for start, end in pairwise(sorted({0, len(text), *(edge for slot in slots for edge in (slot.start, slot.end))})):
        around = {slot for slot in slots if slot.start <= start and end <= slot.end}
        ends = sorted(slot.name for slot in around if slot.end == end)
        pieces.append(Piece(text[start:end], bool(around), not around <= others, ends))
    return pieces


def _confusion_matrix(summary: Mapping[str, Any]) -> dict[str, Any] | None:
    """Counts of gold by predicted intent, for the intents that are most often confused."""
    counts = Counter({(row["gold"], row["predicted"]): row["count"] for row in summary.get("confusions", ())})
    intents = list(dict.fromkeys(name for pair in counts for name in pair if name is not None))
    if not intents:
        return None
    scores = summary["by_intent"]
    counts.update({(name, name): round(scores[name]["recall"] * scores[name]["gold"]) for name in intents})
    return {"intents": sorted(intents[:MATRIX_INTENTS]), "counts": counts, "left_out": len(intents[MATRIX_INTENTS:])}


def _attention_maps(evaluation: Evaluation, other: Evaluation | None) -> list[dict[str, Any]]:
    """For a few examples, a map from each system that has attention."""
    parsers = [
        (system, system.parser)
        for system in (evaluation, other)
        if system is not None and system.parser is not None and system.parser.has_attention
    ]
    if not parsers:
        return []
    rows = _telling_rows(evaluation.outcomes, other.outcomes if other else evaluation.outcomes)
    examples = {row: evaluation.outcomes[row].gold for row in rows[: ATTENTION_EXAMPLES // len(parsers)]}
    return [
        {"model": system.name, "outcome": system.outcomes[row], "map": attention_map(parser, gold.text, gold.slots)}
        for row, gold in examples.items()
        for system, parser in parsers
    ]


def _telling_rows(outcomes: Sequence[Outcome], others: Sequence[Outcome]) -> list[int]:
    """Rows short enough to draw: first those that two systems tag differently, then errors, then many slot types."""
    distinct = {outcome.gold.text: row for row, outcome in enumerate(outcomes)}
    units = {row: len(split_units(text)) for text, row in distinct.items()}
    return sorted(
        (row for row in units if 1 < units[row] <= MAX_UNITS),
        key=lambda row: (
            units[row] > EASY_UNITS,
            outcomes[row].found == others[row].found,
            outcomes[row].found == outcomes[row].expected,
            -len(outcomes[row].gold.combination),
        ),
    )
