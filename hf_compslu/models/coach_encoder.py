"""Coarse to fine on a pretrained encoder. No weight belongs to any slot: each slot is a question, given as input.

The coarse step reads the utterance alone, for the boundaries of values and for their likeness to each question. The
fine step reads the utterance after each question, and points at the answer. On slots that they never saw, the three
judgements go wrong in different places, so each has its own loss and a span's score is their weighted sum.
"""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import PreTrainedModel

from .backbone import run_encoder
from .crf import IMPOSSIBLE
from .spans import boundary_log_probs, matched_spans, span_sums, spans_to_tags

# What each token of a question is.
PADDING, WORDING, DESCRIPTION, VALUE = range(4)
MAX_QUESTION_TOKENS = 64
MATCH_KINDS = 3

# The weights of the log-probabilities, beside 1 for the answer's, and the score that a span must beat.
_BOUNDARY_WEIGHT = 0.6
_TYPE_WEIGHT = 0.3
_THRESHOLD = -4.25
# Times the log of a span's units: a longer one has more ways to look wrong.
_LENGTH_BONUS = 0.75
# Times the log of a span's subwords, if it is a known value: a long or rare one seldom matches by accident.
_MATCH_BONUS = 6.0
# How much of "no answer" is overlooked. The model says it too readily of a slot that it has seldom or never seen.
_BENEFIT_OF_DOUBT = 0.4
# An answer can only lower a margin. With less than this from the coarse step, a slot is so seldom right that it is out.
_WORTH_ASKING = 2.6
# So is one that trails another slot by more than this on each of its spans.
_CLOSE_ENOUGH = 0.5

_CUES = 4 + MATCH_KINDS
_CUE_HIDDEN = 32
_CUE_SCALE = 3.0
_COSINE_SCALE = 15.0
_MATCH_EMBEDDING_SCALE = 0.2
_TOKENS_PER_PASS = 1024


class Reading(NamedTuple):
    """A batch of utterances and the slots to look for."""

    input_ids: Tensor  # (batch, tokens), between one opening and one closing special token
    attention_mask: Tensor
    unit_starts: Tensor  # (batch, tokens): True at each unit's first subword
    question_ids: Tensor  # (slots, length): all that comes before an utterance's words in a pair
    question_roles: Tensor  # (slots, length)
    value_matches: Tensor  # (batch, tokens, slots, 3)
    candidates: Tensor  # (batch, slots)
    known_slots: Tensor  # (some slots, hidden): the vectors of the first slots, from an earlier call

    @property
    def words(self) -> Tensor:
        return inner_tokens(self.attention_mask)

    @property
    def unit_ends(self) -> Tensor:
        return self.words & F.pad((self.unit_starts | ~self.words)[:, 1:], (0, 1))

    @property
    def question_lengths(self) -> Tensor:
        return (self.question_roles != PADDING).sum(1)


class _Sequences(NamedTuple):
    """Input to the encoder. Each tensor starts with (rows, tokens)."""

    ids: Tensor
    mask: Tensor
    segments: Tensor | None = None
    extra_embeds: Tensor | None = None


def inner_tokens(attention_mask: Tensor) -> Tensor:
    """(batch, tokens): True between the special tokens."""
    position = attention_mask.cumsum(1)
    return (position > 1) & (position < attention_mask.sum(1, keepdim=True))


class CoarseToFineReader(nn.Module):
    """The heads of `coach_encoder`. Its methods take the encoder, which the model owns."""

    def __init__(self, hidden_size: int, embedding_size: int) -> None:
        super().__init__()
        self.boundaries = nn.Linear(hidden_size, 3)
        self.cues = nn.Sequential(nn.Linear(_CUES, _CUE_HIDDEN), nn.GELU(), nn.Linear(_CUE_HIDDEN, 4))
        self.match_embeddings = nn.Linear(MATCH_KINDS, embedding_size, bias=False)
        self.pointer = nn.Linear(hidden_size, 2)
        # The mean word embedding. Without it, all words look alike.
        self.centre = nn.Buffer(torch.zeros(embedding_size))

    def judge(
        self, encoder: PreTrainedModel, reading: Reading, rows: Tensor, slots: Tensor, pack: bool
    ) -> tuple[Tensor, Tensor, Tensor]:
        """For training: the results of `_coarse`, and of `_fine` on some pairs, from one pass of the encoder."""
        utterances, questions, paired = _encode(encoder, [*_alone(reading), self._paired(reading, rows, slots)], pack)
        coarse = self._coarse(encoder, reading, utterances, _slot_vectors(reading, questions))
        return *coarse, self._fine(reading, rows, slots, paired)

    def _coarse(
        self, encoder: PreTrainedModel, reading: Reading, utterances: Tensor, slots: Tensor
    ) -> tuple[Tensor, Tensor]:
        """From states and vectors, logits over O, B and I (batch, tokens, 3), and over slots (batch, tokens, slots)."""
        with _full_precision(utterances):
            votes = _CUE_SCALE * self.cues(self._cues(encoder.get_input_embeddings(), reading))
            votes = votes.masked_fill(~reading.candidates[:, None, :, None], IMPOSSIBLE)
            likeness = F.normalize(utterances, dim=-1) @ F.normalize(slots, dim=-1).T
            return self.boundaries(utterances) + votes[..., :3].amax(2), _COSINE_SCALE * likeness + votes[..., 3]

    def _cues(self, embeddings: nn.Module, reading: Reading) -> Tensor:
        """(batch, tokens, slots, cues): how each token resembles a slot's words, by embeddings that no domain moves."""
        tokens, asked = (
            F.normalize(embeddings(ids) - self.centre, dim=-1) for ids in (reading.input_ids, reading.question_ids)
        )
        cosines = torch.einsum("bte,sqe->btsq", tokens, asked)
        is_value = (reading.question_roles == VALUE).to(cosines.dtype)
        to_description = (cosines * (reading.question_roles == DESCRIPTION)).amax(3)
        to_values = cosines * is_value
        mean_to_values = to_values.sum(3) / is_value.sum(1).clamp(min=1)
        cues = to_description, to_values.amax(3), mean_to_values, is_value.amax(1).expand_as(to_description)
        return torch.cat([torch.stack(cues, 3), reading.value_matches], 3)

    def _paired(self, reading: Reading, rows: Tensor, slots: Tensor) -> _Sequences:
        """Each question followed by its utterance, whose opening token gives way to the question's closing ones."""
        questions, tokens = reading.question_ids[slots], reading.input_ids[rows]
        lengths = reading.question_lengths[slots, None]
        position = torch.arange(questions.size(1) + tokens.size(1) - 1, device=tokens.device)
        in_utterance = position >= lengths
        source = (position - lengths + 1).clamp(0, tokens.size(1) - 1)
        return _Sequences(
            torch.where(in_utterance, tokens.gather(1, source), F.pad(questions, (0, tokens.size(1) - 1))),
            (position < lengths + reading.attention_mask.sum(1)[rows, None] - 1).long(),
            in_utterance.long(),
            self.match_embeddings(_take(reading.value_matches[rows, :, slots], source)) * _MATCH_EMBEDDING_SCALE,
        )

    def _fine(self, reading: Reading, rows: Tensor, slots: Tensor, paired: Tensor) -> Tensor:
        """(pairs, tokens, 2): log-probabilities that an answer starts and ends at each token. Token 0 means none."""
        token = torch.arange(reading.input_ids.size(1), device=rows.device)
        with _full_precision(paired):
            logits = _take(self.pointer(paired), (token + reading.question_lengths[slots, None] - 1) * (token > 0))
        allowed = torch.stack([reading.unit_starts, reading.unit_ends], 2)[rows] | (token == 0)[:, None]
        return logits.masked_fill(~allowed, IMPOSSIBLE).log_softmax(1)

    def forward(self, encoder: PreTrainedModel, reading: Reading, pack: bool) -> tuple[Tensor, Tensor]:
        """Tag logits (batch, tokens, 1 + 2 * slots), and the slots' vectors."""
        utterances, questions = _encode(encoder, _alone(reading), pack)
        slots = _slot_vectors(reading, questions)
        boundaries, types = self._coarse(encoder, reading, utterances, slots)
        boundaries, starts = boundaries.log_softmax(2), reading.unit_starts.to(types.dtype)
        lengths = span_sums(starts).clamp(min=1)[:, None]
        span_types = span_sums(types.transpose(1, 2) * starts[:, None]) / lengths
        span_boundaries = boundary_log_probs(boundaries, reading.unit_starts, reading.unit_ends)
        margins = _BOUNDARY_WEIGHT * span_boundaries[:, None] + _TYPE_WEIGHT * span_types.log_softmax(1)
        margins = margins + _LENGTH_BONUS * lengths.log() - _THRESHOLD
        subwords = span_sums(torch.ones_like(starts[:1])).clamp(min=1)[:, None]
        margins = margins + _MATCH_BONUS * subwords.log() * matched_spans(reading.value_matches, starts)

        tags = boundaries[:, :, None, 1:] + types.log_softmax(2)[..., None]
        # A slot's values share one distribution of answers, so each is credited with the number that are expected.
        expected = (tags[..., 0].exp() * starts[..., None]).sum(1).clamp(min=1)
        answers = self._answers(encoder, reading, margins, pack)
        answered = answers[:, :, 1:].logsumexp(2, keepdim=True)
        answers = (answers - _BENEFIT_OF_DOUBT * answered + expected.log()[..., None, None]).clamp(max=0)
        margins = margins + answers[..., :, None, 0] + answers[..., None, :, 1]
        return spans_to_tags(margins, tags.clamp(max=-0.01)), slots

    def _answers(self, encoder: PreTrainedModel, reading: Reading, margins: Tensor, pack: bool) -> Tensor:
        """`_fine` for every utterance and slot: (batch, slots, tokens, 2)."""

        def ask(rows: Tensor, slots: Tensor) -> Tensor:
            return self._fine(reading, rows, slots, *_encode(encoder, [self._paired(reading, rows, slots)], pack))

        batch, slots, tokens = margins.shape[:3]
        needed = (margins.amax(1, keepdim=True) - _CLOSE_ENOUGH).clamp(min=_WORTH_ASKING)
        pairs = ((margins - needed).amax((2, 3)) > 0).nonzero()
        answers = margins.new_full((batch, slots, tokens, 2), IMPOSSIBLE)
        if torch.compiler.is_exporting():
            # A graph has no loop. A spare pair keeps the pass from being empty.
            rows, asked = F.pad(pairs, (0, 0, 1, 0)).unbind(1)
            return answers.index_put((rows[1:], asked[1:]), ask(rows, asked)[1:])
        lengths = reading.attention_mask.sum(1)[pairs[:, 0]] + reading.question_lengths[pairs[:, 1]]
        pairs = pairs[lengths.argsort()]  # Pairs of like length leave no padding.
        per_pass = max(1, _TOKENS_PER_PASS // (tokens + reading.question_ids.size(1)))
        for start in range(0, len(pairs), per_pass):
            rows, asked = pairs[start : start + per_pass].unbind(1)
            answers[rows, asked] = ask(rows, asked).to(answers.dtype)
        return answers


def _full_precision(states: Tensor) -> torch.autocast:
    """The heads are cheap, and their shapes change with every batch, for which bfloat16 would compile kernels."""
    return torch.autocast(states.device.type, enabled=False)


def _alone(reading: Reading) -> list[_Sequences]:
    """The utterances, and the questions whose vectors are not yet known."""
    known = reading.known_slots.size(0)
    return [
        _Sequences(reading.input_ids, reading.attention_mask),
        _Sequences(reading.question_ids[known:], (reading.question_roles[known:] != PADDING).long()),
    ]


def _slot_vectors(reading: Reading, questions: Tensor) -> Tensor:
    """(slots, hidden), from the states of the questions that `_alone` gave."""
    roles = reading.question_roles[reading.known_slots.size(0) :]
    return torch.cat([reading.known_slots, (questions * (roles >= DESCRIPTION)[..., None]).sum(1)])


def _encode(encoder: PreTrainedModel, parts: list[_Sequences], pack: bool) -> list[Tensor]:
    """The states of each part. One packed pass over them all is quicker than a pass for each."""
    width = reduce(torch.sym_max, (part.ids.size(1) for part in parts))
    embeddings = encoder.get_input_embeddings()

    def joined(tensors: Iterable[Tensor]) -> Tensor:
        return torch.cat([F.pad(rows, (0, 0) * (rows.ndim - 2) + (0, width - rows.size(1))) for rows in tensors])

    def extra(part: _Sequences) -> Tensor:
        return embeddings.weight.new_zeros(*part.ids.shape, embeddings.embedding_dim)

    segments = joined(torch.zeros_like(part.ids) if part.segments is None else part.segments for part in parts)
    states, _ = run_encoder(
        encoder,
        joined(part.ids for part in parts),
        joined(part.mask for part in parts),
        joined(extra(part) if part.extra_embeds is None else part.extra_embeds for part in parts),
        token_type_ids=segments if getattr(encoder.config, "type_vocab_size", 0) > 1 else None,
        pack=pack,
    )
    by_part = states.to(embeddings.weight.dtype).split([part.ids.size(0) for part in parts])
    return [rows[:, : part.ids.size(1)] for rows, part in zip(by_part, parts, strict=True)]


def _take(values: Tensor, positions: Tensor) -> Tensor:
    """(rows, tokens, size) at `positions` (rows, others)."""
    return values.gather(1, positions[..., None].expand(-1, -1, values.size(2)))
