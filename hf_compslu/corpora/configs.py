"""The named dataset configs: which rows of which corpus are in each split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache, partial

from hf_compslu import formats
from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.schema import Schema, SlotSpec
from hf_compslu.core.utterance import Utterance
from hf_compslu.corpora.sources import ATIS, CBS_SCITECH, CONLL_2003, SNIPS, Source
from hf_compslu.corpora.splits import Kind, Splits, split_benchmark

# The `<domain>` of a config's name, and the intent of its rows.
SNIPS_DOMAINS = {
    "add_to_playlist": "AddToPlaylist",
    "book_restaurant": "BookRestaurant",
    "get_weather": "GetWeather",
    "play_music": "PlayMusic",
    "rate_book": "RateBook",
    "search_creative_work": "SearchCreativeWork",
    "search_screening_event": "SearchScreeningEvent",
}
# Liu et al. (2020) test on a domain's rows from this one on. The rows before it are shots or validation.
FIRST_TEST_ROW = 500

_CBS_TYPES = {"PER": "person", "LOC": "location", "ORG": "organisation", "MISC": "misc"}


@dataclass(frozen=True)
class Config:
    """`domain` is the target's intent in a cross-domain SNIPS config."""

    name: str
    description: str
    sources: tuple[Source, ...]
    splits: Callable[[], Splits]
    domain: str | None = None

    @property
    def restricted(self) -> bool:
        return any(source.restricted for source in self.sources)


def get_config(name: str) -> Config:
    if name not in CONFIGS:
        close = get_close_matches(name, CONFIGS, n=3) or CONFIGS
        raise CompSLUError(f"there is no config {name!r}; try {', '.join(close)}")
    return CONFIGS[name]


def domain_schema(name: str, *, values: int = 0) -> Schema:
    """Every domain of a cross-domain config with its candidate slots, the target's too, and no text of any example.

    With `values`, each slot lists its first so many distinct ones from a domain's rows before the test rows: the
    target's, if the slot is one of its own. No test row gives a value.
    """
    config = get_config(name)
    if config.domain is None:
        train = config.splits().train
        names, examples = Schema.infer(train), train
    else:
        names = Schema.infer(_snips_rows())
        domains = sorted(SNIPS_DOMAINS.values(), key=lambda domain: domain != config.domain)
        examples = [row for domain in domains for row in _domain_rows(domain)[:FIRST_TEST_ROW]]
    seen = Schema.infer(examples).slots
    return Schema(
        names.intents,
        {slot: SlotSpec(values=dict.fromkeys(seen.get(slot, SlotSpec()).seen[:values], ())) for slot in names.slots},
    )


def seen_and_unseen(name: str, rows: Sequence[Utterance] | None = None) -> tuple[list[Utterance], list[Utterance]]:
    """A cross-domain SNIPS config's test rows, or `rows`. Unseen ones have a slot type new to the sources."""
    config = get_config(name)
    if config.domain is None:
        raise CompSLUError(f"{name} has no source and target domains; use a config like snips_get_weather_0shot")
    known = {slot.name for row in _snips_rows() if row.intent != config.domain for slot in row.slots}
    rows = config.splits().test if rows is None else rows
    return [row for row in rows if row.combination <= known], [row for row in rows if not row.combination <= known]


@cache
def _read(source: Source, part: str) -> tuple[Utterance, ...]:
    return tuple(formats.read(source.fetch(part)).utterances)


def _standard(source: Source) -> Splits:
    return Splits(*(list(_read(source, part)) for part in ("train", "dev", "test")))


def _compositional(source: Source, kind: Kind) -> Splits:
    train, validation, test = _standard(source)
    return split_benchmark(kind, train + validation, test)


def _snips_rows() -> list[Utterance]:
    return [row for split in _standard(SNIPS) for row in split]


def _domain_rows(domain: str) -> list[Utterance]:
    return [row for row in _snips_rows() if row.intent == domain]


def _cross_domain(domain: str, shots: int) -> Splits:
    target = _domain_rows(domain)
    sources = [row for other in SNIPS_DOMAINS.values() if other != domain for row in _domain_rows(other)]
    return Splits(sources + target[:shots], target[shots:FIRST_TEST_ROW], target[FIRST_TEST_ROW:])


def _cross_domain_ner(shots: int) -> Splits:
    target = [
        replace(row, slots=tuple(slot._replace(name=_CBS_TYPES[slot.name]) for slot in row.slots))
        for row in _read(CBS_SCITECH, "tech_test")
    ]
    return Splits(
        [*_read(CONLL_2003, "train.txt"), *target[:shots]], list(_read(CONLL_2003, "dev.txt")), target[shots:]
    )


def _all_configs() -> list[Config]:
    kinds: dict[Kind, str] = {
        "novel_combo": "tested on combinations of slot types that training lacks",
        "length": "trained on at most two slots a sentence, tested on new combinations of more",
    }
    configs = []
    for source in (ATIS, SNIPS):
        title, prefix = source.title, source.title.lower()
        configs += [
            Config(f"{prefix}_{kind}", f"{title}, {what}", (source,), partial(_compositional, source, kind))
            for kind, what in kinds.items()
        ]
        configs.append(
            Config(f"{prefix}_standard", f"{title}, as upstream splits it", (source,), partial(_standard, source))
        )
    configs += [
        Config(
            f"snips_{name}_{shots}shot",
            f"SNIPS, trained on six domains and {shots} rows of {domain}, tested on {domain}",
            (SNIPS,),
            partial(_cross_domain, domain, shots),
            domain,
        )
        for name, domain in SNIPS_DOMAINS.items()
        for shots in (0, 20, 50)
    ]
    return configs + [
        Config(
            f"ner_{shots}shot",
            f"Trained on CoNLL-2003 and {shots} rows of CBS SciTech News, tested on the rest of it",
            (CONLL_2003, CBS_SCITECH),
            partial(_cross_domain_ner, shots),
        )
        for shots in (0, 50)
    ]


CONFIGS = {config.name: config for config in _all_configs()}
