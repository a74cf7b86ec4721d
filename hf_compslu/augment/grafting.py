"""New combinations of slots, by moving slot phrases from one utterance into another."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from random import Random

from hf_compslu.augment.pieces import Piece
from hf_compslu.augment.roles import Roles

_MOST_GRAFTS = 3
_ACROSS_INTENTS = 0.2
_REPEATED_SLOT = 0.05
_BORROWED_FROM_SHARED = 0.95
_EXAMPLES_TO_BORROW = 100
_AS_MODIFIER = 0.4
_BARE_MODIFIER = 0.5
_WITH_TAIL = 0.5
_CONTEXT_WORDS = (0, 1, 1, 2, 2, 3)
_ROLE_WORDS = (1, 2, 3, 4)

# Where a slot occurs: an utterance's pieces, and the slot's index in them.
Place = tuple[Sequence[Piece], int]
Places = dict[str, list[Place]]


def borrowing_shares(rows: Iterable[tuple[str | None, Iterable[str | None]]]) -> dict[str | None, float]:
    """From each example's intent and slots: how freely each intent may take other intents' slots, from 0 to 1.

    Where examples are few, the slots are needed as evidence of the intent. But an intent that shares a slot with a
    common one must borrow as that one does, or every long utterance would seem to be of the common one.
    """
    examples: Counter[str | None] = Counter()
    slots: dict[str | None, set[str | None]] = defaultdict(set)
    for intent, names in rows:
        examples[intent] += 1
        slots[intent].update(filter(None, names))
    most = {name: examples[intent] for intent in sorted(slots, key=examples.__getitem__) for name in slots[intent]}
    sizes = {intent: max((most[name] for name in slots[intent]), default=count) for intent, count in examples.items()}
    return {intent: 1 / (1 + (_EXAMPLES_TO_BORROW / size) ** 2) for intent, size in sizes.items()}


class Grafter:
    def __init__(self, rows: Sequence[tuple[str | None, Sequence[Piece]]], roles: Roles) -> None:
        self._roles = roles
        self._borrowing = borrowing_shares((intent, (piece.slot for piece in pieces)) for intent, pieces in rows)
        self._anywhere: Places = defaultdict(list)
        self._by_intent: dict[str | None, Places] = defaultdict(lambda: defaultdict(list))
        for intent, pieces in rows:
            for index, piece in enumerate(pieces):
                if piece.slot is not None:
                    # Another intent would give such a value a role.
                    if roles.role[piece.slot] or not roles.needs_context(piece.slot):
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
        # slot alone gives the intent away.
        borrowing = self._borrowing[intent]
        foreign = rng.random() < _ACROSS_INTENTS * borrowing
        for number in range(rng.randint(1, _MOST_GRAFTS)):
            present = {piece.slot for piece in grafted}
            place = None if foreign and number == 0 else _choose(self._by_intent[intent], present, rng)
            with_tail = place is not None and rng.random() < _WITH_TAIL
            if place is None and ((foreign and number == 0) or rng.random() < borrowing):
                # Without its tail, which often names the other intent, as in "my shopping list".
                shared = self._shared if rng.random() < _BORROWED_FROM_SHARED else {}
                place = _choose(shared, present, rng) or _choose(self._anywhere, present, rng)
            if place is not None:
                self._insert(grafted, *place, with_tail, rng)
        return grafted

    def _insert(self, target: list[Piece], donor: Sequence[Piece], index: int, with_tail: bool, rng: Random) -> None:
        """Insert the donor's slot with those next to it. A slot with a role stays beside the words that show it."""
        start, end = index, index + 1
        while start > 0 and donor[start - 1].slot is not None:
            start -= 1
        while end < len(donor) and donor[end].slot is not None:
            end += 1
        values = donor[start:end]
        has_role = any(self._roles.needs_context(piece.slot) for piece in values)
        for _ in range(max(rng.choice(_CONTEXT_WORDS), has_role * rng.choice(_ROLE_WORDS))):
            start -= start > 0 and donor[start - 1].slot is None
        if with_tail and len(donor) - end <= 2 and all(piece.slot is None for piece in donor[end:]):
            end = len(donor)
        phrase = donor[start:end]
        filled = [False, *(piece.slot is not None for piece in target), False]
        before_slots = [
            gap
            for gap, piece in enumerate(target)
            if filled[gap + 1] and not filled[gap] and not self._roles.needs_context(piece.slot)
        ]
        if before_slots and rng.random() < _AS_MODIFIER:
            gap = rng.choice(before_slots)
            phrase = values if not has_role and rng.random() < _BARE_MODIFIER else phrase
        else:
            gap = rng.choice([gap for gap in range(len(target)) if filled[gap] and not filled[gap + 1]] + [len(target)])
        target[gap:gap] = phrase


def _choose(places: Places, present: set[str | None], rng: Random) -> Place | None:
    names = [name for name in places if name not in present or rng.random() < _REPEATED_SLOT]
    if not names:
        return None
    [name] = rng.choices(names, [len(places[name]) ** 0.5 for name in names])
    return rng.choice(places[name])
