"""The one Trainer of every recipe."""

import copy
import json
import math
import os
import pkgutil
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader
from transformers import (
    PreTrainedModel,
    PreTrainedTokenizerBase,
    PrinterCallback,
    ProgressCallback,
    Trainer,
    TrainerCallback,
    TrainerState,
    set_seed,
)
from transformers.trainer import TRAINER_STATE_NAME
from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR, EvalLoopOutput, TrainOutput

from hf_compslu.core.corpus import Corpus
from hf_compslu.core.errors import CompSLUError
from hf_compslu.corpora.configs import CONFIGS
from hf_compslu.corpora.loading import load
from hf_compslu.evaluation.running import parse_examples
from hf_compslu.parsing.parser import Parser, SchemaSource, as_schema
from hf_compslu.parsing.stored import CONFIG_FILE
from hf_compslu.parsing.torch_engine import without_progress_bars
from hf_compslu.training.arguments import CompSLUTrainingArguments
from hf_compslu.training.card import write_card
from hf_compslu.training.draws import Draws, DrawSampler, epoch_length
from hf_compslu.training.objective import Objective
from hf_compslu.training.optimizing import spread_learning_rates
from hf_compslu.training.progress import ProgressBar
from hf_compslu.training.recipes import find_recipe
from hf_compslu.training.starting import start_from, tokenizer_of


class _AfterStep(TrainerCallback):
    def __init__(self, objective: Objective) -> None:
        self.objective = objective

    def on_step_end(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        self.objective.after_step(state.global_step, state.max_steps)


class CompSLUTrainer(Trainer):
    """Trains the recipe that `args` names, and saves the model with its card at the end.

    Args:
        model: A model, or the name or folder of an encoder or of a checkpoint. By default, the recipe's encoder.
        train_dataset: A `datasets.Dataset`, a config name, a path, examples, or a list of these.
        eval_dataset: The same, or a dict of them by name.
        schema: Adds descriptions, values and types to the schema that the examples show.
    """

    loss_is_scaled_for_ga = False

    def __init__(
        self,
        model: Any = None,
        args: CompSLUTrainingArguments | None = None,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        processing_class: PreTrainedTokenizerBase | None = None,
        schema: SchemaSource | None = None,
        **kwargs: Any,
    ) -> None:
        args = copy.copy(args) if args is not None else CompSLUTrainingArguments()
        if not isinstance(args, CompSLUTrainingArguments):
            raise CompSLUError("args must be CompSLUTrainingArguments, which take every TrainingArguments setting")
        recipe = find_recipe(args.recipe)
        objective_class: type[Objective] = pkgutil.resolve_name(recipe.objective)
        corpus = None if train_dataset is None else _training_corpus(train_dataset, schema)
        tokenizer = processing_class
        if not isinstance(model, PreTrainedModel):
            source = os.fspath(model or recipe.encoder)
            if model is None and args.encoder_layers is None:
                args.encoder_layers = recipe.encoder_layers
            if corpus is None:
                raise CompSLUError("a new model needs a train_dataset; to evaluate a saved one, pass the loaded model")
            set_seed(args.seed)
            model, tokenizer = start_from(source, objective_class, corpus, args, tokenizer)
        elif tokenizer is None:
            tokenizer = tokenizer_of(model, objective_class)
        for name in ("pad_token_id", "bos_token_id", "eos_token_id"):  # Or else the base class does it, and warns.
            setattr(model.config, name, getattr(tokenizer, name))
        self.corpus = corpus
        self.dataset_name = config_name(train_dataset)
        self._sampler = DrawSampler()
        self._terms: dict[str, list[Tensor]] = defaultdict(list)
        self._scores: dict[str, float] = {}
        if corpus is not None:
            self.objective = objective_class(model, tokenizer, corpus, args)
            train_dataset = self._plan(args, recipe.steps(len(corpus.utterances)))
            kwargs["data_collator"] = self.objective.collate
        # The examples are not rows of the model's inputs, so none of their columns is unused.
        args.remove_unused_columns = False
        super().__init__(
            model, args, train_dataset=train_dataset, eval_dataset=eval_dataset, processing_class=tokenizer, **kwargs
        )
        self.remove_callback(PrinterCallback)
        self.remove_callback(ProgressCallback)
        if corpus is not None:
            for callback in (self._sampler, _AfterStep(self.objective), ProgressBar()):
                self.add_callback(callback)

    def _plan(self, args: CompSLUTrainingArguments, recipe_steps: int) -> Draws:
        """Settle what depends on the model and the data."""
        model, rows = self.objective.model, len(self.objective.utterances)
        model.config.recipe = args.recipe
        model.config.combinations = sorted(map(sorted, {row.combination for row in self.objective.utterances}))
        if args.freeze_word_embeddings:
            model.get_input_embeddings().requires_grad_(False)
        if args.dropout is not None:
            _set_dropout(model, args.dropout)
        if args.learning_rate is None:
            args.learning_rate = self.objective.learning_rate()
        draws_per_step = args.train_batch_size * args.gradient_accumulation_steps * args.world_size
        self._sampler.length = epoch_length(rows, draws_per_step)
        steps_per_epoch = self._sampler.length // draws_per_step
        if args.max_steps <= 0:
            epochs = args.num_train_epochs
            args.max_steps = recipe_steps if epochs is None else math.ceil(epochs * steps_per_epoch)
        args.num_train_epochs = args.max_steps / steps_per_epoch
        return Draws(
            self.objective, args.seed if args.data_seed is None else args.data_seed, draws_per_step, args.max_steps
        )

    def _get_train_sampler(self, train_dataset: Any = None) -> DrawSampler:
        return self._sampler

    def create_optimizer(self, model: nn.Module | None = None) -> torch.optim.Optimizer:
        if self.optimizer is None:
            optimizer = super().create_optimizer(model)
            spread_learning_rates(optimizer, self.model, self.args.head_learning_rate, self.args.bottom_rate_share)
        return super().create_optimizer(model)

    def compute_loss(
        self, model: nn.Module, inputs: dict[str, Tensor], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Tensor | tuple[Tensor, dict[str, Tensor]]:
        progress = self.state.global_step / self.args.max_steps
        precision = torch.autocast(self.args.device.type, torch.bfloat16, enabled=self.args.bf16)
        with precision:
            loss, terms = self.objective.loss(model, inputs, progress)
        for name, value in terms.items():
            self._terms[name].append(value.detach())
        return (loss, terms) if return_outputs else loss

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if "loss" in logs:
            if not math.isfinite(logs["loss"]):
                raise CompSLUError(f"the loss is {logs['loss']} by step {self.state.global_step}; lower learning_rate")
            for name, values in self._terms.items():
                logs[name] = self.accelerator.reduce(torch.stack(values).mean(), "mean").item()
            self._terms.clear()
        super().log(logs, start_time)

    def train(self, resume_from_checkpoint: str | bool | None = None, **kwargs: Any) -> TrainOutput:
        output_dir = Path(self.args.output_dir)
        resume = resume_from_checkpoint or self.args.resume_from_checkpoint
        if resume in (True, "true", "True"):
            resume = _last_whole_checkpoint(output_dir)
        if (output_dir / CONFIG_FILE).exists() and not self.args.overwrite:
            raise CompSLUError(f"{output_dir} already holds a model; choose another folder, or pass --overwrite")
        set_seed(self.args.seed)  # Whatever has drawn random numbers since this Trainer was made.
        result = super().train(resume, **kwargs)
        if not all(weight.isfinite().all() for weight in self.model.parameters()):
            raise CompSLUError("training gave weights that are not finite, so nothing was saved; lower learning_rate")
        self.model.eval()
        self.objective.finish()
        self._scores = {}
        self.save_model()
        return result

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: nn.Module | None = None) -> None:
        saved = json.loads(Path(resume_from_checkpoint, CONFIG_FILE).read_bytes())
        if saved.get("schema") != self.model.config.schema:
            raise CompSLUError(f"{resume_from_checkpoint} was trained on other data, so this run cannot resume from it")
        super()._load_from_checkpoint(resume_from_checkpoint, model)
        self.model.config.calibration = saved.get("calibration")

    def _save(self, output_dir: str | None = None, state_dict: dict[str, Tensor] | None = None) -> None:
        """Write everything aside and then move it in, the config last. No pickle of the arguments is written."""
        if not self.args.should_save:
            return
        target = Path(output_dir or self.args.output_dir)
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", suffix=".partial", dir=target) as folder, without_progress_bars():
            try:
                self.model.save_pretrained(folder, state_dict=state_dict)
                self.processing_class.save_pretrained(folder)
            except Exception as error:  # For a full disk, safetensors and tokenizers raise no OSError.
                raise CompSLUError(f"cannot save the model: {error}") from error
            self._write_card(Path(folder))
            for path in sorted(Path(folder).iterdir(), key=lambda path: path.name == CONFIG_FILE):
                path.replace(target / path.name)
        if target == Path(self.args.output_dir):
            self.model.name_or_path = str(target)

    def create_model_card(self, **kwargs: Any) -> None:
        """Write the card again, with the scores of the evaluations since training."""
        if self.is_world_process_zero():
            self._write_card(Path(self.args.output_dir))

    def _write_card(self, folder: Path) -> None:
        if self.corpus is not None:
            write_card(folder / "README.md", self.model, self.args, self.corpus, self._scores, self.dataset_name)

    def get_eval_dataloader(self, eval_dataset: Any = None) -> DataLoader:
        """The examples as they are: the Parser does its own batching."""
        if isinstance(self.eval_dataset, Mapping) and isinstance(eval_dataset, str):
            eval_dataset = self.eval_dataset.get(eval_dataset, eval_dataset)
        data = self.eval_dataset if eval_dataset is None else eval_dataset
        if data is None:
            raise CompSLUError("evaluation needs an eval_dataset")
        return DataLoader(load(data, "test").utterances, collate_fn=list)  # type: ignore[arg-type]

    get_test_dataloader = get_eval_dataloader

    def evaluation_loop(self, dataloader: DataLoader, metric_key_prefix: str = "eval", **kwargs: Any) -> EvalLoopOutput:
        """Score the parses of raw text, so that what is measured is what is served."""
        from hf_compslu.evaluation.hf_metric import SLUMetric

        examples: Any = dataloader.dataset
        parses = parse_examples(Parser.from_model(self.model, self.processing_class), examples)
        scores = _flatten(SLUMetric().compute(predictions=parses, references=examples), metric_key_prefix)
        self._scores |= scores | {f"{metric_key_prefix}_samples": len(examples)}
        return EvalLoopOutput(predictions=parses, label_ids=None, metrics=scores, num_samples=len(examples))


def config_name(data: Any) -> str | None:
    """The name of the data, if it is one of the dataset's configs and so fit to appear in a card."""
    name = data[0] if isinstance(data, list) and len(data) == 1 else getattr(data, "config_name", data)
    return name if isinstance(name, str) and name in CONFIGS else None


def _training_corpus(data: Any, schema: SchemaSource | None) -> Corpus:
    corpus = load(data, "train")
    if not corpus.utterances:
        raise CompSLUError("the training data holds no examples")
    return corpus if schema is None else replace(corpus, schema=corpus.schema.merged(as_schema(schema)))


def _set_dropout(model: nn.Module, rate: float) -> None:
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.p = rate
        elif isinstance(module, nn.RNNBase):
            module.dropout = rate


def _last_whole_checkpoint(output_dir: Path) -> str:
    """The state is written last, so a checkpoint without it was cut short."""
    whole = [path.parent for path in output_dir.glob(f"{PREFIX_CHECKPOINT_DIR}-*/{TRAINER_STATE_NAME}")]
    if not whole:
        raise CompSLUError(f"{output_dir} holds no checkpoint to resume from")
    return str(max(whole, key=lambda path: int(path.name.rpartition("-")[2])))


def _flatten(scores: Mapping[str, Any], prefix: str) -> dict[str, float]:
    flat: dict[str, float] = {}
    for name, value in scores.items():
        flat |= _flatten(value, f"{prefix}_{name}") if isinstance(value, Mapping) else {f"{prefix}_{name}": value}
    return flat
