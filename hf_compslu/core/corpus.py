"""Everything that was read from a user's data."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hf_compslu.core.errors import Location
from hf_compslu.core.schema import Schema
from hf_compslu.core.utterance import Utterance


class Finding(NamedTuple):
    """Something in the data that the user should know of, with every place that it concerns."""

    severity: Literal["error", "warning", "note"]
    kind: str
    message: str
    locations: tuple[Location, ...] = ()

    def __str__(self) -> str:
        places = ", ".join(map(str, self.locations))
        return f"{places}{': ' if places else ''}{self.severity}: {self.message}"


@dataclass(frozen=True)
class Corpus:
    """Examples in their order, their whole schema, and what the files held that was odd or of no use."""

    utterances: list[Utterance]
    schema: Schema
    findings: list[Finding] = field(default_factory=list)
