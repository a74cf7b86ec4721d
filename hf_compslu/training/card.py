"""The model card that training writes."""

import re
from collections.abc import Mapping
from pathlib import Path

from huggingface_hub import ModelCard, ModelCardData
from transformers import PreTrainedModel

from hf_compslu import __version__
from hf_compslu.core.corpus import Corpus
from hf_compslu.evaluation.metrics import TITLES
from hf_compslu.training.arguments import CompSLUTrainingArguments
from hf_compslu.training.recipes import find_recipe

_TEMPLATE = Path(__file__).with_name("card.md.jinja")
_SETTINGS = ("max_steps", "learning_rate", "gradient_accumulation_steps", "encoder_layers", "bf16", "seed")


def write_card(
    path: Path,
    model: PreTrainedModel,
    args: CompSLUTrainingArguments,
    corpus: Corpus,
    scores: Mapping[str, float],
    dataset: str | None,
) -> None:
    """The card names labels and counts examples. It quotes no example and no local path."""
    config = model.config
    names = dict.fromkeys([*_SETTINGS, *find_recipe(args.recipe).settings])
    metadata = ModelCardData(
        library_name="transformers",
        base_model=config.base_model,
        tags=["hf_compslu", *([] if config.model_type == "coach" else ["intent-classification"]), "slot-filling"],
    )
    prefixes = [name.removesuffix("_samples") for name in scores if name.endswith("_samples")]
    ModelCard.from_template(
        metadata,
        template_str=_TEMPLATE.read_text(encoding="utf-8"),
        version=__version__,
        recipe=args.recipe,
        coach=getattr(config, "system", None),
        base_model=config.base_model,
        dataset=dataset,
        model_id=args.hub_model_id or "MODEL",
        parameters=model.num_parameters(),
        examples=len(corpus.utterances),
        intents={_code(name): [_code(slot) for slot in slots] for name, slots in config.schema["intents"].items()},
        slots=[_code(name) for name in config.slots],
        settings={
            name: f"{value:.3g}" if isinstance(value, float) else value
            for name in names
            if (value := getattr(args, name)) is not None
        },
        evaluations=[
            (
                _code(prefix),
                scores[f"{prefix}_samples"],
                {title: scores[f"{prefix}_{name}"] for name, title in TITLES.items() if f"{prefix}_{name}" in scores},
            )
            for prefix in prefixes
        ],
    ).save(path)


def _code(name: str) -> str:
    """A user's label as a code span, in which nothing is read as Markdown or HTML."""
    name = " ".join(name.split())
    fence = "`" * (max(map(len, re.findall("`+", name)), default=0) + 1)
    return f"{fence} {name} {fence}" if "`" in name else f"`{name}`"
