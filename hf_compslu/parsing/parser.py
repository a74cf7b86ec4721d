"""Text in, parse out."""

import copy
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import MAXYEAR, MINYEAR, datetime
from itertools import islice
from typing import Any, NamedTuple, Self, TypedDict, Unpack
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
from dateutil.tz import tzlocal
from numpy.typing import NDArray

from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.parse import Parse, ParsedSlot, RankedIntent
from hf_compslu.core.schema import Schema
from hf_compslu.parsing import stored
from hf_compslu.parsing.answers import decode_answer
from hf_compslu.parsing.attention import attending_engine, unit_attention
from hf_compslu.parsing.calibration import Calibration, Floats
from hf_compslu.parsing.decoding import Found
from hf_compslu.parsing.encoding import Encoded
from hf_compslu.parsing.priors import SlotPriors
from hf_compslu.parsing.scoring import Scorer, Scores
from hf_compslu.parsing.values import ValueResolver

RANKING_LENGTH = 10
# Texts are sorted by length within a chunk, and run in batches small enough for the CPU's cache.
_CHUNK_TEXTS = 2048
_BATCH_TOKENS = 1024

SchemaSource = Schema | Mapping[str, Any] | str | os.PathLike[str]


class ParseOptions(TypedDict, total=False):
    intent: str | None  # the intent, where the caller knows it
    intents: Sequence[str] | None  # the intents to choose from
    expect: str | None  # the slot that was just asked for
    now: datetime | None  # what "tomorrow" counts from; by default, the present
    timezone: str | None  # an IANA name; by default, that of `now` or of the machine


class _Request(NamedTuple):
    intent: str | None
    intents: Sequence[str] | None
    expected: int | None
    now: datetime


def as_schema(source: SchemaSource) -> Schema:
    if isinstance(source, Schema):
        return source
    if isinstance(source, Mapping):
        return Schema.from_dict(source)
    from hf_compslu.formats import read_schema

    return read_schema(source)


class Parser:
    """Parses with a checkpoint or an export. It keeps no state between calls, so threads may share it."""

    def __init__(self, scorer: Scorer, config: Mapping[str, Any]) -> None:
        self.calibration = Calibration(**config.get("calibration") or {})
        self.combinations = {frozenset(names) for names in config.get("combinations") or ()}
        self._slot_costs = config.get("slot_costs")
        self._use(scorer)

    def _use(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self.schema = scorer.schema
        self.intents = scorer.intents
        self._slot_names = list(scorer.schema.slots)
        self.priors = SlotPriors(self._slot_costs, scorer.schema)
        self._values = ValueResolver(scorer.schema)

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str],
        *,
        schema: SchemaSource | None = None,
        threshold: float | None = None,
        threads: int | None = None,
    ) -> Self:
        """Open a folder or a Hub id. `schema` adds to the model's own; below `threshold` the intent is None."""
        folder = stored.find_folder(model)
        config = stored.read_config(folder)
        scorer = stored.make_scorer(stored.open_engine(folder, threads), stored.read_tokenizer(folder), config)
        return cls(scorer, config).configured(schema, threshold)

    @classmethod
    def from_model(cls, model: Any, tokenizer: Any) -> Self:
        """Parse with a model in memory and its transformers tokenizer."""
        from hf_compslu.parsing.torch_engine import TorchEngine

        config = model.config.to_dict()
        return cls(stored.make_scorer(TorchEngine(model), tokenizer.backend_tokenizer, config), config)

    def configured(self, schema: SchemaSource | None = None, threshold: float | None = None) -> Self:
        """A parser on the same weights, with whichever of the two is given."""
        parser = copy.copy(self)
        if threshold is not None:
            parser.threshold = threshold
        if schema is not None:
            parser._use(self.scorer.with_schema(as_schema(schema)))
        return parser

    def with_schema(self, schema: SchemaSource) -> Self:
        """A parser on the same weights that also knows these values, patterns and types. This one is unchanged."""
        return self.configured(schema)

    @property
    def threshold(self) -> float:
        return self.calibration.threshold

    @threshold.setter
    def threshold(self, threshold: float) -> None:
        if not 0 <= threshold <= 1:
            raise CompSLUError(f"the threshold is {threshold}; it must be between 0 and 1")
        self.calibration = replace(self.calibration, threshold=threshold)

    def parse(self, text: str, **options: Unpack[ParseOptions]) -> Parse:
        return self._parse_chunk([text], self._request(**options))[0]

    def parse_batch(self, texts: Iterable[str], **options: Unpack[ParseOptions]) -> list[Parse]:
        return list(self.parse_stream(texts, **options))

    def parse_stream(self, texts: Iterable[str], **options: Unpack[ParseOptions]) -> Iterator[Parse]:
        """The parses in order, in constant memory. It reads some thousands of texts ahead."""
        if isinstance(texts, str):
            raise CompSLUError("expected several texts but got one; use `parse`")
        request = self._request(**options)
        remaining = iter(texts)
        while chunk := list(islice(remaining, _CHUNK_TEXTS)):
            yield from self._parse_chunk(chunk, request)

    @property
    def has_attention(self) -> bool:
        return attending_engine(self.scorer) is not None

    def attention(self, text: str) -> tuple[list[str], NDArray[np.float32]]:
        """The text's tagging units, and how much each attends to each in the last layer: (units, units)."""
        encoded = self.scorer.encoder.encode(text)
        return [text[start:end] for start, end in encoded.units], unit_attention(self.scorer, encoded)

    def _request(
        self,
        intent: str | None = None,
        intents: Sequence[str] | None = None,
        expect: str | None = None,
        now: datetime | None = None,
        timezone: str | None = None,
    ) -> _Request:
        if intent is not None:
            if intents is not None and intent not in intents:
                raise CompSLUError(f"the intent {intent!r} is not among the allowed intents")
            intents = [intent]
        if intents is not None and (isinstance(intents, str) or not intents):
            raise CompSLUError("`intents` must be a list of at least one intent")
        for name in intents or ():
            _check_known("intent", name, self.schema.intents)
        if expect is not None:
            _check_known("slot", expect, self.schema.slots)
        return _Request(
            intent, intents, None if expect is None else self._slot_names.index(expect), _moment(now, timezone)
        )

    def _parse_chunk(self, texts: list[str], request: _Request) -> list[Parse]:
        encoded = [self.scorer.encoder.encode(text) for text in texts]
        parses = [Parse(text=text, intent=None, score=0.0, slots=[], ranking=[]) for text in texts]
        for indices in batches_by_length(encoded):
            batch = [encoded[index] for index in indices]
            scores = self.scorer.score(batch, request.intents)
            slots, rankings = self._slots(batch, scores, request), self._rankings(scores, request, len(batch))
            for index, found, ranking in zip(indices, slots, rankings, strict=True):
                parse = parses[index]
                parse["slots"], parse["ranking"] = found, ranking
                if ranking:
                    parse["score"] = ranking[0]["score"]
                    parse["intent"] = ranking[0]["intent"] if parse["score"] >= self.threshold else None
        return parses

    def _rankings(self, scores: Scores, request: _Request, count: int) -> list[list[RankedIntent]]:
        if scores.intents is None:
            return [[] for _ in range(count)]
        if request.intent is not None:
            return [[{"intent": request.intent, "score": 1.0}] for _ in range(count)]
        chances = self.calibration.intent_scores(scores.intents, scores.none, scores.novelty)
        names = self.intents
        if request.intents is not None:
            # Scores are not spread over the allowed intents, so a text that clearly means another one gets none.
            allowed = [index for index, name in enumerate(names) if name in request.intents]
            names, chances = [names[index] for index in allowed], chances[:, allowed]
            order = np.argsort(-scores.intents[:, allowed], kind="stable")[:, :RANKING_LENGTH]
        else:
            order = np.argsort(-scores.intents, kind="stable")[:, :RANKING_LENGTH]
        return [
            [{"intent": names[index], "score": row[index]} for index in indices]
            for indices, row in zip(order.tolist(), _rounded(chances), strict=True)
        ]

    def _slots(self, batch: list[Encoded], scores: Scores, request: _Request) -> list[list[ParsedSlot]]:
        lengths = [len(encoded.units) for encoded in batch]
        if request.expected is None:
            spans = self.priors.decode(scores.tags, lengths, self._allowed_only(scores.intents, request))
        else:
            rows = zip(np.split(scores.tags, np.cumsum(lengths)[:-1]), batch, strict=True)
            lexicon, specs = self.scorer.lexicon, list(self.schema.slots.values())
            spans = [decode_answer(logits, encoded, request.expected, lexicon, specs) for logits, encoded in rows]
        weakest = np.array([span.weakest for found in spans for span in found])
        chances = iter(_rounded(self.calibration.slot_scores(weakest)))
        return [
            [slot for span in found if (slot := self._slot(encoded, span, next(chances), request))]
            for encoded, found in zip(batch, spans, strict=True)
        ]

    def _allowed_only(self, logits: Floats | None, request: _Request) -> Floats | None:
        if logits is None or request.intents is None:
            return logits
        return np.where([name in request.intents for name in self.intents], logits, -np.inf)

    def _slot(self, encoded: Encoded, span: Found, score: float, request: _Request) -> ParsedSlot | None:
        if score < self.calibration.slot_threshold and span.slot != request.expected:
            return None
        name, start, end = self._slot_names[span.slot], encoded.units[span.start][0], encoded.units[span.end - 1][1]
        text = encoded.text[start:end]
        value = self._values.resolve(name, text, request.now)
        if value is None:
            return None
        return {"name": name, "start": start, "end": end, "text": text, "value": value, "score": score}


def batches_by_length(encoded: Sequence[Encoded]) -> Iterator[list[int]]:
    """The indices of the texts that have any units, in batches of like length."""
    batch: list[int] = []
    for length, index in sorted((len(item.ids), index) for index, item in enumerate(encoded) if item.units):
        if batch and length * (len(batch) + 1) > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _rounded(scores: NDArray[np.floating]) -> Any:
    return scores.astype(np.float64).round(4).tolist()


def _check_known(kind: str, name: str, known: Mapping[str, Any]) -> None:
    if name not in known:
        raise CompSLUError(f"the model has no {kind} {name!r}; its {kind}s are {', '.join(known) or 'none'}")


def _moment(now: datetime | None, timezone: str | None) -> datetime:
    try:
        zone = None if timezone is None else ZoneInfo(timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise CompSLUError(f"there is no time zone {timezone!r}; use an IANA name such as Europe/Oslo") from None
    now = now or datetime.now(zone)
    if now.year in (MINYEAR, MAXYEAR):
        raise CompSLUError(f"`now` is in the year {now.year}, at the edge of the calendar")
    if now.tzinfo is None:
        # The machine's zone with its rules, not just today's offset: a date may lie past a change of the clocks.
        return now.replace(tzinfo=zone or tzlocal())
    return now.astimezone(zone) if zone else now
