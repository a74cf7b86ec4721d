"""Intents and slots from a few short examples.

Importing this registers the models, the `slu` pipeline and the `compslu` dataset. It imports no torch: each name below
loads on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hf_compslu.registry import register_on_import

if TYPE_CHECKING:
    from hf_compslu.core.errors import CompSLUError as CompSLUError
    from hf_compslu.core.schema import Schema as Schema
    from hf_compslu.core.utterance import Slot as Slot
    from hf_compslu.core.utterance import Utterance as Utterance
    from hf_compslu.corpora.loading import load as load
    from hf_compslu.evaluation.attention import attention_map as attention_map
    from hf_compslu.evaluation.hf_metric import SLUMetric as SLUMetric
    from hf_compslu.evaluation.running import evaluate as evaluate
    from hf_compslu.models.coach import CoachConfig as CoachConfig
    from hf_compslu.models.coach import CoachModel as CoachModel
    from hf_compslu.models.joint import CompSLUConfig as CompSLUConfig
    from hf_compslu.models.joint import CompSLUModel as CompSLUModel
    from hf_compslu.parsing.parser import Parser as Parser
    from hf_compslu.training.arguments import CompSLUTrainingArguments as CompSLUTrainingArguments
    from hf_compslu.training.export.writing import export as export
    from hf_compslu.training.train import train as train
    from hf_compslu.training.trainer import CompSLUTrainer as CompSLUTrainer

__version__ = "0.1.0"

_MODULES = {
    "CoachConfig": "models.coach",
    "CoachModel": "models.coach",
    "CompSLUConfig": "models.joint",
    "CompSLUError": "core.errors",
    "CompSLUModel": "models.joint",
    "CompSLUTrainer": "training.trainer",
    "CompSLUTrainingArguments": "training.arguments",
    "Parser": "parsing.parser",
    "SLUMetric": "evaluation.hf_metric",
    "Schema": "core.schema",
    "Slot": "core.utterance",
    "Utterance": "core.utterance",
    "attention_map": "evaluation.attention",
    "evaluate": "evaluation.running",
    "export": "training.export.writing",
    "load": "corpora.loading",
    "train": "training.train",
}
__all__ = [*_MODULES]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})


register_on_import()
