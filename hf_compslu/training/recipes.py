"""Recipes: named settings of the one Trainer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from hf_compslu.core.errors import CompSLUError

SMALL_ENCODER = "intfloat/e5-small-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def _steps_by_size(examples: int) -> int:
    """More data earns more steps, but far from proportionally more."""
    return min(round(300 + 11 * examples**0.5), 2000)


def _steps_when_recombined(examples: int) -> int:
    """Few draws are an example as given, so a large corpus needs some six passes."""
    return min(max(_steps_by_size(examples), examples // 5), 3000)


@dataclass(frozen=True)
class Recipe:
    objective: str  # "module:class", imported on use so that listing the recipes needs no torch
    settings: Mapping[str, Any]  # for the training arguments that are None
    encoder: str = SMALL_ENCODER
    encoder_layers: int | None = 6  # of that encoder alone; None keeps them all
    steps: Callable[[int], int] = _steps_by_size  # from the number of examples
    fills_unseen_slots: bool = False


_JOINT = "hf_compslu.training.joint:JointObjective"
_BERT_SLU = {
    "per_device_train_batch_size": 32,
    "head_learning_rate": 5e-3,
    "warmup_steps": 0.1,
    "weight_decay": 0.01,
    "freeze_word_embeddings": True,
    "augmentation": "none",
    "slot_weight": 1.0,
    "slot_pair_weight": 0.0,
    "non_degenerate_weight": 0.0,
    "use_value_matches": False,
    "share_name_parts": False,
    "calibrate": False,
}
_COMP_SLU = _BERT_SLU | {"augmentation": "paired", "slot_pair_weight": 0.01, "non_degenerate_weight": 0.1}
_DEFAULT = _BERT_SLU | {
    "head_learning_rate": 2e-3,
    "bottom_rate_share": 0.12,
    "label_smoothing_factor": 0.05,
    "augmentation": "recombined",
    "start_from_names": True,
    "use_value_matches": True,
    "share_name_parts": True,
    "use_slot_priors": True,
    "calibrate": True,
}

# A draw of coach_encoder is an episode of sixteen utterances.
_COACH_ENCODER = Recipe(
    "hf_compslu.training.coach.episodes:EpisodeObjective",
    {
        "per_device_train_batch_size": 2,
        "head_learning_rate": 3e-3,
        "warmup_steps": 0.1,
        "weight_decay": 0.01,
        "freeze_word_embeddings": True,
        "dropout": 0.0,
    },
    encoder="deepset/tinyroberta-squad2",
    encoder_layers=None,
    steps=lambda examples: round(48 + 3 * examples**0.5),
    fills_unseen_slots=True,
)


def _liu(step_growth: int, fills_unseen_slots: bool = True, **settings: Any) -> Recipe:
    """A system of Liu et al. (2020). Its encoder lends only its table of word embeddings."""
    shared = {
        "per_device_train_batch_size": 32,
        "learning_rate": 4e-3,
        "warmup_steps": 0.05,
        "weight_decay": 0.0,
        "freeze_word_embeddings": True,
    }
    return Recipe(
        "hf_compslu.training.coach.paper:PaperObjective",
        shared | settings,
        encoder="sentence-transformers/all-MiniLM-L6-v2",
        encoder_layers=None,
        steps=lambda examples: round(200 + step_growth * examples**0.5),
        fills_unseen_slots=fills_unseen_slots,
    )


RECIPES = {
    "default": Recipe(_JOINT, _DEFAULT, steps=_steps_when_recombined),
    "bert_slu": Recipe(_JOINT, _BERT_SLU),
    "bert_slu_relative": Recipe(_JOINT, _BERT_SLU | {"relative_positions": True}),
    "bert_slu_parse_tree": Recipe(_JOINT, _BERT_SLU | {"dependency_parser": "en_core_web_sm"}),
    "comp_slu": Recipe(_JOINT, _COMP_SLU),
    "coach_encoder": _COACH_ENCODER,
    # Coach learns its types far more slowly than the baselines learn their tags.
    "coach": _liu(step_growth=13, entity_encoder="bilstm", template_weight=0.0, template_warmup=0.3),
    "coach_tr": _liu(step_growth=13, entity_encoder="bilstm", template_weight=1.0, template_warmup=0.3),
    "ct": _liu(step_growth=5),
    "rzt": _liu(step_growth=5),
    "bilstm_crf": _liu(step_growth=5, fills_unseen_slots=False),
}


def find_recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise CompSLUError(f"there is no recipe {name!r}; use one of {', '.join(RECIPES)}")
    return RECIPES[name]
