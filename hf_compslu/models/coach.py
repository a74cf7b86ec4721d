"""Coach: slot filling in which the slots are input, so that a model can fill ones that it never saw."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, PreTrainedConfig
from transformers import initialization as init
from transformers.configuration_utils import SubConfigSpec

from .backbone import build_encoder, max_tokens
from .base import SLUConfig, SLUOutput, SLUPreTrainedModel
from .coach_baselines import BiLSTMCRF, ConceptTagger
from .coach_bilstm import Coach
from .coach_encoder import MATCH_KINDS, MAX_QUESTION_TOKENS, CoarseToFineReader, Reading, inner_tokens
from .crf import CRF
from .recurrent import WordVectors

_PAPER_SYSTEMS = {"coach": Coach, "ct": ConceptTagger, "rzt": ConceptTagger, "bilstm_crf": BiLSTMCRF}


class CoachConfig(SLUConfig):
    """
    Args:
        system: `coach_encoder`, or one of the paper's: `coach`, `ct`, `rzt` or `bilstm_crf`.

    For `coach_encoder`:
        encoder_config: The config of a Hub encoder.
        questions: The `question_ids` and `question_roles` of the saved schema, for a call that gives none.
        hidden_size: The encoder's, which is that of a slot's vector.
        packing: Whether to pack a batch's sequences into fewer rows, if the encoder allows. No logit changes.

    For the paper's systems:
        vocabulary_size, word_size: The shape of the table of pretrained vectors.
        ngram_buckets, ngram_size: The shape of the table of character n-grams.
        hidden_size, lstm_layers, dropout: Of the BiLSTMs; the size is that of one direction.
        entity_encoder: `bilstm`, `transformer` or `sum`.
        use_templates: Whether `coach` has the encoder that template regularisation trains.
    """

    model_type = "coach"
    sub_configs_defaults = {"encoder_config": SubConfigSpec(AutoConfig, model_type="bert", optional=True)}  # noqa: RUF012

    system: str = "coach"
    encoder_config: PreTrainedConfig | dict[str, Any] | None = None
    questions: dict[str, list[list[int]]] | None = None
    packing: bool = True
    vocabulary_size: int = 1
    word_size: int = 300
    ngram_buckets: int = 4096
    ngram_size: int = 100
    hidden_size: int = 200
    lstm_layers: int = 2
    dropout: float = 0.3
    entity_encoder: str = "bilstm"
    use_templates: bool = False

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        if self.encoder_config is not None:
            self.max_tokens = max_tokens(self.encoder_config) - MAX_QUESTION_TOKENS
            self.hidden_size = self.encoder_config.hidden_size  # type: ignore[union-attr]
        self.name_tags()


@dataclass
class CoachOutput(SLUOutput):
    """`slot_logits`, or in training what the system's losses need.

    Args:
        slot_vectors: (slots, hidden): what `coach_encoder` made of the questions, to pass back as `known_slots`.
        boundary_logits: Over O, B and I: (batch, tokens, 3), or (batch, words, slots, 3) from `ct` and `rzt`.
        type_logits: (batch, tokens, slots).
        answer_log_probs: (pairs, tokens, 2): where the answer to a question starts and ends.
        log_likelihood: (batch,): of the given tags, under a CRF.
        utterance_vectors: (batch, size).
        template_vectors: (batch, templates, size).
    """

    slot_vectors: Tensor | None = None
    boundary_logits: Tensor | None = None
    type_logits: Tensor | None = None
    answer_log_probs: Tensor | None = None
    log_likelihood: Tensor | None = None
    utterance_vectors: Tensor | None = None
    template_vectors: Tensor | None = None


class CoachModel(SLUPreTrainedModel):
    """Slot logits from `coach_encoder` or from a system of Liu et al. (2020). `CompSLUTrainer` computes the losses."""

    config_class = CoachConfig
    supports_gradient_checkpointing = True

    def __init__(self, config: CoachConfig) -> None:
        super().__init__(config)
        if config.system == "coach_encoder":
            self.encoder = build_encoder(config.encoder_config)
            self.reader = CoarseToFineReader(self.encoder.config.hidden_size, self.get_input_embeddings().embedding_dim)
        else:
            self.words = WordVectors(config.vocabulary_size, config.word_size, config.ngram_buckets, config.ngram_size)
            self.tagger = _PAPER_SYSTEMS[config.system](config, self.words.size)
        self.post_init()

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear):
            # As torch does it: the small weights that suit a transformer would starve these narrow layers.
            bound = module.in_features**-0.5
            for weight in module.parameters():
                init.uniform_(weight, -bound, bound)
        elif isinstance(module, WordVectors):
            init.normal_(module.ngrams.weight, std=1.5)
        elif isinstance(module, CRF):
            init.zeros_(module.transitions)
        elif isinstance(module, CoarseToFineReader):
            init.zeros_(module.match_embeddings.weight)
            init.zeros_(module.centre)
        elif not isinstance(module, nn.LSTM):
            super()._init_weights(module)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder.get_input_embeddings() if self.config.system == "coach_encoder" else self.words.table

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        output_attentions: bool | None = None,
        return_dict: bool | None = None,
        **inputs: Tensor,
    ) -> CoachOutput:
        """`coach_encoder` takes a tokenizer's output, and the other arguments of `read`.

        The paper's systems take `words` (batch, words, pieces) and `candidates` (batch, slots), and as each needs them
        `descriptions` (slots, words, pieces) and `values` (slots, values, words, pieces). Their `slot_logits` have a
        row for each word. Given `tags` (batch, words), they return what their losses need instead.
        """
        if self.config.system == "coach_encoder":
            if input_ids is None:
                raise ValueError("coach_encoder needs input_ids")
            return self.read(input_ids, attention_mask, **inputs)
        if "words" not in inputs:
            raise ValueError(f"{self.config.system} reads words and their n-grams; use hf_compslu.Parser or a pipeline")
        return CoachOutput(**self.tagger(self.words, **inputs))

    def read(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        unit_starts: Tensor | None = None,
        question_ids: Tensor | None = None,
        question_roles: Tensor | None = None,
        value_matches: Tensor | None = None,
        candidates: Tensor | None = None,
        known_slots: Tensor | None = None,
        pairs: Tensor | None = None,
    ) -> CoachOutput:
        """`Reading` gives the shapes. By default, every subword is a unit and the slots are the saved schema's.

        Args:
            pairs: (pairs, 2): in training, the utterances and slots for the fine step to read.
        """
        if attention_mask is None:
            attention_mask = torch.ones_like(input_ids)
        if question_ids is None or question_roles is None:
            question_ids, question_roles = (
                pad_sequence([input_ids.new_tensor(row) for row in self.config.questions[name]], batch_first=True)
                for name in ("question_ids", "question_roles")
            )
        batch, tokens, slots = *input_ids.shape, question_ids.size(0)
        if value_matches is None:
            value_matches = input_ids.new_zeros(batch, tokens, slots, MATCH_KINDS)
        reading = Reading(
            input_ids,
            attention_mask,
            inner_tokens(attention_mask) if unit_starts is None else unit_starts.bool(),
            question_ids,
            question_roles,
            value_matches.to(self.dtype),
            input_ids.new_ones(batch, slots, dtype=torch.bool) if candidates is None else candidates,
            (input_ids.new_zeros(0, self.config.hidden_size) if known_slots is None else known_slots).to(self.dtype),
        )
        pack = self.config.packing
        if pairs is None:
            logits, vectors = self.reader(self.encoder, reading, pack)
            return CoachOutput(slot_logits=logits, slot_vectors=vectors)
        boundaries, types, answers = self.reader.judge(self.encoder, reading, pairs[:, 0], pairs[:, 1], pack)
        return CoachOutput(boundary_logits=boundaries, type_logits=types, answer_log_probs=answers)
