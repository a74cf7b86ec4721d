"""A system's parses of a test set, and everything that is reported of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from hf_compslu.evaluation import metrics, resampling
from hf_compslu.parsing.parser import Parser

# Every way in which a summary may group the examples, with its title.
GROUPINGS = {
    "by_slot_count": "Number of slots",
    "by_combination": "Combination of slot types",
    "by_slot_novelty": "Slot types in the source domains",
    "by_fold": "Fold",
}


@dataclass(frozen=True)
class Evaluation:
    """`groups` holds, under a name from `GROUPINGS`, each example's group. `notes` qualify the scores."""

    name: str
    outcomes: list[metrics.Outcome] = field(repr=False)
    groups: Mapping[str, Sequence[str | int]] = field(default_factory=dict, repr=False)
    notes: tuple[str, ...] = ()
    parser: Parser | None = field(default=None, repr=False)

    def summary(self, other: "Evaluation | None" = None) -> dict[str, Any]:
        """The scores with their intervals and breakdowns, ready for `json.dumps`; and their gaps to `other`'s."""
        summary = {"model": self.name, "examples": len(self.outcomes), **metrics.summarize(self.outcomes)}
        summary["intervals"] = resampling.intervals(self.outcomes)
        if "intent_accuracy" in summary:
            pairs = Counter((row.gold.intent, row.top_intent) for row in self.outcomes if row.in_scope)
            summary["by_intent"] = metrics.by_intent(self.outcomes)
            summary["confusions"] = [
                {"gold": gold, "predicted": predicted, "count": count}
                for (gold, predicted), count in pairs.most_common()
                if gold != predicted
            ]
        summary |= {name: metrics.by_group(self.outcomes, keys) for name, keys in self.groups.items()}
        summary["notes"] = list(self.notes)
        if other is not None:
            summary["comparison"] = {"model": other.name, "scores": resampling.compare(self.outcomes, other.outcomes)}
            summary["notes"] += [f"{other.name}: {note}" for note in other.notes]
        return summary
