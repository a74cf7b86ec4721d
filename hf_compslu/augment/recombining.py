"""The default recipe's augmentation: new utterances from the parts of the given ones."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from random import Random

from hf_compslu.augment.grafting import Grafter
from hf_compslu.augment.noise import nonsense
from hf_compslu.augment.pieces import Piece, cut, join
from hf_compslu.augment.roles import Recaster, Roles
from hf_compslu.augment.values import ValuePool
from hf_compslu.core.schema import Schema
from hf_compslu.core.utterance import Utterance

# Shares of the draws.
_EVEN_BY_SLOT = 0.2
_EVEN_BY_INTENT = 0.15
_NONSENSE = 0.05
_BARE_VALUE = 0.03
_UNCHANGED = 0.1
_PAIRED = 0.1
_GRAFTED = 0.4
_PUNCTUATED = 0.2
_RECASED = 0.2
# A share of the words of context.
_DISTURBED = 0.03

# A slot with this many examples gets half a turn when draws are evened out. Rarer ones would be guessed too readily.
_HALF_TURN = 10

_ENDINGS = ".?!。？！"


class Recombiner:
    """Call it with an utterance and a random generator. `vocabulary` holds words for noise, the commonest first."""

    def __init__(self, utterances: Sequence[Utterance], schema: Schema, vocabulary: Sequence[str] = ()) -> None:
        self.values = ValuePool(utterances, schema, vocabulary)
        rows, roles = [(utterance.intent, _without_ending(cut(utterance))) for utterance in utterances], Roles(schema)
        self._grafter = Grafter(rows, roles)
        self._recaster = Recaster((pieces for _, pieces in rows), roles)
        self._vocabulary = vocabulary
        self._by_intent: dict[str | None, list[Utterance]] = defaultdict(list)
        by_slot: dict[str, list[Utterance]] = defaultdict(list)
        for utterance in utterances:
            self._by_intent[utterance.intent].append(utterance)
            for slot in utterance.slots:
                by_slot[slot.name].append(utterance)
        self._slot_groups, self._intent_groups = list(by_slot.values()), list(self._by_intent.values())
        self._slot_turns = list(accumulate(len(group) / (len(group) + _HALF_TURN) for group in self._slot_groups))

    def __call__(self, utterance: Utterance, rng: Random) -> Utterance:
        utterance = self._even_out(utterance, rng)
        chance = rng.random()
        if chance < _UNCHANGED:
            return utterance
        if chance < _UNCHANGED + _BARE_VALUE and utterance.slots:
            # As in the answer to a question. It shows no intent, and so has none to learn.
            slot = rng.choice(utterance.slots)
            value = self.values.vary(slot.name, utterance.value(slot), rng)
            return join(_restyle([Piece(value, slot.name)], rng), None)
        if chance > 1 - _NONSENSE and self._vocabulary and utterance.intent is not None:
            return nonsense(utterance, self._vocabulary, rng)
        pieces = self._lengthen(_without_ending(cut(utterance)), utterance.intent, rng)
        varied = [new for piece in self._recaster.recast(pieces, rng) if (new := self._vary(piece, rng))] or pieces
        return join(_restyle(varied, rng), utterance.intent)

    def _even_out(self, utterance: Utterance, rng: Random) -> Utterance:
        """Sometimes take another utterance, so that rare slots and intents get their turn."""
        chance = rng.random()
        if chance < _EVEN_BY_SLOT and self._slot_groups:
            return rng.choice(rng.choices(self._slot_groups, cum_weights=self._slot_turns)[0])
        return rng.choice(rng.choice(self._intent_groups)) if chance > 1 - _EVEN_BY_INTENT else utterance

    def _lengthen(self, pieces: list[Piece], intent: str | None, rng: Random) -> list[Piece]:
        chance = rng.random()
        if chance < _PAIRED and intent in self._by_intent:
            stop = [Piece(".", spaced=False)] if rng.random() < 0.5 else []
            return pieces + stop + _without_ending(cut(rng.choice(self._by_intent[intent])))
        return self._grafter.graft(pieces, intent, rng) if chance > 1 - _GRAFTED else pieces

    def _vary(self, piece: Piece, rng: Random) -> Piece | None:
        if piece.slot is not None:
            return piece._replace(text=self.values.vary(piece.slot, piece.text, rng))
        if rng.random() >= _DISTURBED:
            return piece
        return piece._replace(text=rng.choice(self._vocabulary)) if self._vocabulary and rng.random() < 0.5 else None


def _without_ending(pieces: list[Piece]) -> list[Piece]:
    """Without final punctuation, which would otherwise end up in the middle of a longer utterance."""
    if not pieces or pieces[-1].slot is not None:
        return pieces
    word = pieces[-1].text.rstrip(_ENDINGS)
    return [*pieces[:-1], pieces[-1]._replace(text=word)] if word else pieces[:-1] or pieces


def _restyle(pieces: list[Piece], rng: Random) -> list[Piece]:
    """As other people type: with other capitals, and with or without final punctuation."""
    if pieces and rng.random() < _RECASED:
        recase = rng.choice((str.lower, str.lower, str.upper, str.title, None))
        if recase is None:
            pieces = [pieces[0]._replace(text=pieces[0].text.capitalize()), *pieces[1:]]
        else:
            pieces = [piece._replace(text=recase(piece.text)) for piece in pieces]
    return [*pieces, Piece(rng.choice("..?!"), spaced=False)] if rng.random() < _PUNCTUATED else pieces
