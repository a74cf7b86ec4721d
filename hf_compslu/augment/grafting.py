"""New combinations of slots, by moving slot phrases from one utterance into another."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random

from hf_compslu.augment.pieces import Piece

_MOST_GRAFTS = 3
_ACROSS_INTENTS = 0.1
_REPEATED_SLOT = 0.05
_BORROWED_FROM_SHARED = 0.95
_EXAMPLES_TO_BORROW = 100
_AS_MODIFIER = 0.4
_BARE_MODIFIER = 0.5
_WITH_TAIL = 0.5
_CONTEXT_WORDS = (0, 1, 1, 2, 2, 3)

# Where each slot occurs: an utterance's pieces, and the slot's index in them.
Places = dict[str, list[tuple[Sequence[Piece], int]]]


class Grafter:
    def __init__(self, rows: Sequence[tuple[str | None, Sequence[Piece]]]) -> None:
        self._examples = Counter(intent for intent, _ in rows)
        self._anywhere: Places = defaultdict(list)
        self._by_intent: dict[str | None, Places] = defaultdict(lambda: defaultdict(list))
        for intent, pieces in rows:
            for index, piece in enumerate(pieces):
                if piece.slot is not None:
                    self._anywhere[piece.slot].append((pieces, index))
                    self._by_intent[intent][piece.slot].append((pieces, index))
        self._by_intent = dict(self._by_intent)
        # A slot that several intents take is the likeliest to turn up in yet another.
        takers = Counter(name for places in self._by_intent.values() for name in places)
        self._shared = {name: places for name, places in self._anywhere.items() if takers[name] > 1}

    def graft(self, pieces: Sequence[Piece], intent: str | None, rng: Random) -> list[Piece]:
        """Add up to three phrases with slots that the utterance lacks, never inside a run of adjacent slots."""
        grafted = list(pieces)
        if intent not in self._by_intent:
            return grafted
        # A phrase comes from another intent now and then, and whenever this one has no more slots to give, so that no
        # slot alone gives the intent away. An intent with few examples borrows less: it needs its slots as evidence.
        borrowing = 1 / (1 + (_EXAMPLES_TO_BORROW / self._examples[intent]) ** 2)
        foreign = rng.random() < _ACROSS_INTENTS * borrowing
        for number in range(rng.randint(1, _MOST_GRAFTS)):
            present = {piece.slot for piece in grafted}
            phrase = () if foreign and number == 0 else _phrase(self._by_intent[intent], present, rng, _WITH_TAIL)
            if not phrase and ((foreign and number == 0) or rng.random() < borrowing):
                # Without its tail, which often names the other intent, as in "my shopping list".
                shared = self._shared if rng.random() < _BORROWED_FROM_SHARED else {}
                phrase = _phrase(shared, present, rng) or _phrase(self._anywhere, present, rng)
            filled = [False, *(piece.slot is not None for piece in grafted), False]
            gaps = range(len(grafted) + 1)
            before_slots = [gap for gap in gaps if filled[gap + 1] and not filled[gap]]
            if before_slots and rng.random() < _AS_MODIFIER:
                gap = rng.choice(before_slots)
                if rng.random() < _BARE_MODIFIER:
                    phrase = [piece for piece in phrase if piece.slot is not None]
            else:
                gap = rng.choice([gap for gap in gaps if filled[gap] and not filled[gap + 1]] + [len(grafted)])
            grafted[gap:gap] = phrase
        return grafted


def _phrase(places: Places, present: set[str | None], rng: Random, with_tail: float = 0.0) -> Sequence[Piece]:
    """A slot with those next to it, a few words before, and sometimes the one or two words that end its utterance."""
    names = [name for name in places if name not in present or rng.random() < _REPEATED_SLOT]
    if not names:
        return []
    weights = [len(places[name]) for name in names] if rng.random() < 0.5 else None
    [name] = rng.choices(names, weights)
    pieces, start = rng.choice(places[name])
    end = start + 1
    while start > 0 and pieces[start - 1].slot is not None:
        start -= 1
    while end < len(pieces) and pieces[end].slot is not None:
        end += 1
    for _ in range(rng.choice(_CONTEXT_WORDS)):
        start -= start > 0 and pieces[start - 1].slot is None
    tail = pieces[end:]
    if len(tail) <= 2 and all(piece.slot is None for piece in tail) and rng.random() < with_tail:
        end = len(pieces)
    return pieces[start:end]
