"""Where a model's last layer looks, drawn like Figure 2 of Ray et al. (2023)."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from rich.cells import cell_len

from hf_compslu.core.tags import covering_units
from hf_compslu.core.utterance import Slot
from hf_compslu.evaluation.rendering import TEMPLATES
from hf_compslu.parsing.parser import Parser

_RED, _WHITE, _BLUE = (232, 150, 135), (250, 248, 245), (24, 78, 160)


@dataclass(frozen=True, eq=False)
class AttentionMap:
    """`weights[i, j]` is how much unit `i` attends to unit `j`, averaged over heads. `slots` name runs of rows."""

    units: list[str]
    weights: np.ndarray
    slots: list[tuple[str, range]]

    def to_svg(self) -> str:
        """A picture that stands alone. Blue is more than a row's even share of attention, and red is less."""
        shares = self.weights / np.maximum(self.weights.mean(axis=1, keepdims=True), 1e-12) if self.units else []
        # On a log scale that is the same for every map, so that two models can be compared by eye.
        levels = np.log2(np.maximum(shares, 1e-12))
        channels = [np.interp(levels, (-2, 0, 2.5), stops) for stops in zip(_RED, _WHITE, _BLUE, strict=True)]
        colours = [["#" + bytes(cell).hex() for cell in row] for row in np.stack(channels, axis=-1).astype(np.uint8)]
        return TEMPLATES.get_template("attention.svg.jinja").render(
            units=self.units,
            weights=self.weights,
            slots=self.slots,
            colours=colours,
            unit_width=max(map(cell_len, self.units), default=0),
            name_width=max((cell_len(name) for name, _ in self.slots), default=0),
        )

    def _repr_svg_(self) -> str:
        return self.to_svg()


def attention_map(parser: Parser, text: str, slots: Iterable[Slot] | None = None) -> AttentionMap:
    """The map of a text, with a box around the rows of `slots`, or else of the slots that the model finds."""
    units, weights = parser.attention(text)
    if slots is None:
        slots = [Slot(slot["name"], slot["start"], slot["end"]) for slot in parser.parse(text)["slots"]]
    spans = parser.scorer.encoder.encode(text).units
    return AttentionMap(units, weights, [(slot.name, covering_units(spans, slot.start, slot.end)) for slot in slots])
