"""Slots that take one kind of value in different roles, as `city.from` and `city.to` do."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, groupby
from random import Random

from hf_compslu.augment.pieces import Piece
from hf_compslu.core.schema import Schema

_RECAST = 0.35


class Roles:
    """Splits each slot's name into a kind and a role. A name of one part is a kind, with the role ""."""

    def __init__(self, schema: Schema) -> None:
        readings = [{name: _read(name, schema, kind_first) for name in schema.slots} for kind_first in (True, False)]
        # `city.to` or `to.city`: the kind is the part under which slots share their values.
        parts = max(readings, key=lambda reading: _shared_values(reading, schema))
        self.kind = {name: kind for name, (kind, _) in parts.items()}
        self.role = {name: role for name, (_, role) in parts.items()}
        self.named = {pair: name for name, pair in parts.items()}
        by_kind = defaultdict(list)
        for name, kind in self.kind.items():
            by_kind[kind].append(name)
        self.kin = {name: by_kind[kind] for name, kind in self.kind.items()}

    def needs_context(self, name: str | None) -> bool:
        """Whether the value alone leaves the slot in doubt."""
        return name is not None and len(self.kin[name]) > 1


def _read(name: str, schema: Schema, kind_first: bool) -> tuple[str, str]:
    if (entity := schema.slots[name].entity) is not None:
        return entity, name.removeprefix(entity)
    if kind_first:
        kind, _, role = name.partition(".")
    else:
        role, _, kind = name.rpartition(".")
    return kind, role and f".{role}"


def _shared_values(reading: dict[str, tuple[str, str]], schema: Schema) -> int:
    values = defaultdict(list)
    for name, (kind, _) in reading.items():
        values[kind].append(set(schema.slots[name].seen))
    return sum(len(first & second) for kin in values.values() for first, second in combinations(kin, 2))


class Recaster:
    """Shows in one role what was seen in another: "to [Austin] [Texas]" teaches "from [Austin] [Texas]"."""

    def __init__(self, rows: Iterable[Sequence[Piece]], roles: Roles) -> None:
        self._roles = roles
        # Runs of adjacent slots in one role, by the kinds in them.
        self._runs: dict[tuple[str, ...], list[list[Piece]]] = defaultdict(list)
        for pieces in rows:
            for role, run in self._runs_of(pieces):
                if role is not None:
                    self._runs[self._kinds(run)].append(run)
        self._fitting = {
            role: [kinds for kinds in self._runs if all((kind, role) in roles.named for kind in kinds)]
            for role in dict.fromkeys(roles.role.values())
            if role
        }

    def _runs_of(self, pieces: Sequence[Piece]) -> list[tuple[str | None, list[Piece]]]:
        return [
            (role, list(run)) for role, run in groupby(pieces, lambda piece: self._roles.role.get(piece.slot or ""))
        ]

    def _kinds(self, run: Sequence[Piece]) -> tuple[str, ...]:
        return tuple(self._roles.kind[piece.slot or ""] for piece in run)

    def recast(self, pieces: Sequence[Piece], rng: Random) -> list[Piece]:
        """Replace some runs by others that have a kind in common with them, in the role of those they replace."""
        result = []
        for role, run in self._runs_of(pieces):
            if role and rng.random() < _RECAST:
                own = set(self._kinds(run))
                if choices := [kinds for kinds in self._fitting[role] if own.intersection(kinds)]:
                    [kinds] = rng.choices(choices, [len(self._runs[kinds]) ** 0.5 for kinds in choices])
                    donor = rng.choice(self._runs[kinds])
                    spaced = run[0].spaced
                    run = [
                        piece._replace(slot=self._roles.named[kind, role])
                        for kind, piece in zip(kinds, donor, strict=True)
                    ]
                    run[0] = run[0]._replace(spaced=spaced)
            result += run
        return result
