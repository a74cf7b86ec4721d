"""Words that hold two slots with nothing between them, as in `[two](count)[kg](unit)`.

Widening both to the word would lose one. So a model learns from its examples where such words are cut.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Self

from hf_compslu.core.schema import Schema
from hf_compslu.core.units import Span, split_units
from hf_compslu.core.utterance import Utterance


class Compounds:
    """A word is cut where a known head meets a known tail."""

    def __init__(self, heads: Iterable[str] = (), tails: Iterable[str] = ()) -> None:
        self.heads, self.tails = frozenset(heads), frozenset(tails)

    @classmethod
    def learn(cls, utterances: Iterable[Utterance], schema: Schema) -> Self:
        """From each pair of slots that touch inside a word, with all the known values of both."""
        pairs = {
            (first.name, second.name)
            for utterance in utterances
            for first, second in pairwise(utterance.slots)
            if first.end == second.start and len(split_units(utterance.text[first.end - 1 : first.end + 1])) == 1
        }

        def edge_words(side: int, edge: int) -> Iterable[str]:
            for spec in (schema.slots[name] for name in {pair[side] for pair in pairs}):
                for value in (*spec.seen, *spec.listed):
                    if units := split_units(value):
                        yield value[slice(*units[edge])].lower()

        return cls(edge_words(0, -1), edge_words(1, 0))

    def to_dict(self) -> dict[str, list[str]]:
        return {"heads": sorted(self.heads), "tails": sorted(self.tails)}

    def cut(self, text: str, units: Sequence[Span]) -> list[Span]:
        pieces: list[Span] = []
        for start, end in units:
            cuts = (at for at in range(start + 1, min(end, start + 64)) if text[start:at].lower() in self.heads)
            at = next((at for at in cuts if text[at:end].lower() in self.tails), None)
            pieces += [(start, end)] if at is None else [(start, at), (at, end)]
        return pieces
