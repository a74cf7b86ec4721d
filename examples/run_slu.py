"""Train and evaluate an intent and slot model, in the manner of the transformers examples.

python examples/run_slu.py --dataset_config atis_novel_combo --recipe comp_slu --do_train --do_eval --output_dir out
"""

import json
import sys
from dataclasses import dataclass, field

from transformers import AutoModel, HfArgumentParser

from hf_compslu import CompSLUError, CompSLUTrainer, CompSLUTrainingArguments, load


@dataclass
class RunArguments:
    dataset_config: str | None = field(default=None, metadata={"help": "A config of the compslu dataset."})
    train_file: str | None = field(default=None, metadata={"help": "A file or folder, in any supported format."})
    validation_file: str | None = field(default=None, metadata={"help": "For evaluations during training."})
    test_file: str | None = field(default=None, metadata={"help": "For --do_eval."})
    schema_file: str | None = field(default=None, metadata={"help": "Slots' descriptions, values and types."})
    model_name_or_path: str | None = field(
        default=None, metadata={"help": "An encoder or a checkpoint. By default, the recipe's encoder."}
    )


def main() -> None:
    run, args = HfArgumentParser((RunArguments, CompSLUTrainingArguments)).parse_args_into_dataclasses()
    if not (args.do_train or args.do_eval):
        raise CompSLUError("pass --do_train, --do_eval or both")

    def data(file: str | None, flag: str) -> str:
        if not (source := file or run.dataset_config):
            raise CompSLUError(f"pass --dataset_config or --{flag}")
        return source

    # Read first, so that a wrong path does not show only after training.
    test = load(data(run.test_file, "test_file"), "test") if args.do_eval else None
    if args.do_train:
        # Test data never steers a run: evaluations along the way use the validation data.
        watched = args.eval_strategy != "no"
        trainer = CompSLUTrainer(
            run.model_name_or_path,
            args,
            train_dataset=data(run.train_file, "train_file"),
            eval_dataset=load(data(run.validation_file, "validation_file"), "validation") if watched else None,
            schema=run.schema_file,
        )
        trainer.save_metrics("train", trainer.train().metrics)
        trainer.save_state()
    else:
        trainer = CompSLUTrainer(AutoModel.from_pretrained(run.model_name_or_path or args.output_dir), args)

    if test is not None:
        metrics = trainer.evaluate(test)
        trainer.save_metrics("eval", metrics)
        trainer.create_model_card()
        if trainer.is_world_process_zero():
            print(json.dumps({name: value for name, value in metrics.items() if "_by_" not in name}, indent=2))
        if args.push_to_hub:
            trainer.push_to_hub()


if __name__ == "__main__":
    try:
        main()
    except (CompSLUError, OSError) as error:
        sys.exit(f"error: {error}")
