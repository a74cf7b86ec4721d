"""Training's progress, on stderr. The stock callbacks print their logs to stdout, which is for results."""

import sys
from typing import Any

from tqdm.auto import tqdm
from transformers import TrainerCallback, TrainerState, TrainingArguments


class ProgressBar(TrainerCallback):
    bar: tqdm

    def on_train_begin(self, args: TrainingArguments, state: TrainerState, control: Any, **kwargs: Any) -> None:
        self.bar = tqdm(
            desc="Training",
            total=state.max_steps,
            initial=state.global_step,
            unit="step",
            mininterval=0.2 if sys.stderr.isatty() else 15,
            maxinterval=60,
            disable=args.disable_tqdm or not state.is_world_process_zero,
        )

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: Any, **kwargs: Any) -> None:
        self.bar.update()

    def on_log(self, args: TrainingArguments, state: TrainerState, control: Any, **kwargs: Any) -> None:
        logs = kwargs["logs"]
        if "loss" in logs:
            shown = {name: value for name, value in logs.items() if name.endswith("loss")}
            self.bar.set_postfix(shown, refresh=False)
        elif "eval_slot_f1" in logs and getattr(self, "bar", None) is not None and not self.bar.disable:
            self.bar.write(f"step {state.global_step}: slot F1 {logs['eval_slot_f1']:.4f}", file=sys.stderr)

    def on_train_end(self, args: TrainingArguments, state: TrainerState, control: Any, **kwargs: Any) -> None:
        self.bar.close()
