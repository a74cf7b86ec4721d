"""Training in one call."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from hf_compslu.core.corpus import Corpus
from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.messages import print_findings
from hf_compslu.core.output import check_free, staged
from hf_compslu.core.schema import Schema
from hf_compslu.corpora.loading import load
from hf_compslu.formats import check
from hf_compslu.parsing import stored
from hf_compslu.parsing.parser import Parser, SchemaSource, as_schema
from hf_compslu.training.recipes import find_recipe


def train(
    data: Any,
    output_dir: str | os.PathLike[str],
    *,
    recipe: str | None = None,
    encoder: str | os.PathLike[str] | None = None,
    from_model: str | os.PathLike[str] | None = None,
    schema: SchemaSource | None = None,
    seed: int = 42,
    overwrite: bool = False,
    **training_arguments: Any,
) -> Parser:
    """Train a model, save it and return its parser. `output_dir` appears whole when training ends, or not at all.

    Args:
        data: A file, a folder, a config name, a dataset, examples, or a list of these.
        recipe: By default `default`, or the recipe that made `from_model`.
        encoder: A Hub encoder or its folder, in place of the recipe's.
        from_model: One of our checkpoints, to go on from.
        schema: Adds descriptions, values and types to the schema that the examples show.
        training_arguments: Any setting of `CompSLUTrainingArguments`.
    """
    output = Path(output_dir).expanduser()
    check_free(output, overwrite=overwrite, marker=stored.CONFIG_FILE)
    if from_model is not None:
        if encoder is not None:
            raise CompSLUError("give an encoder or a model to go on from, not both")
        folder = stored.find_folder(from_model)
        if (folder / stored.ONNX_FILE).exists():
            raise CompSLUError(f"{from_model} is an export; training goes on from a checkpoint")
        recipe = recipe or stored.read_config(folder).get("recipe")
    recipe = recipe or "default"
    fills_unseen_slots = find_recipe(recipe).fills_unseen_slots
    additions = Schema() if schema is None else as_schema(schema)
    corpus = load(data, "train")
    corpus = replace(corpus, schema=corpus.schema.merged(additions))
    _review(corpus, fills_unseen_slots)

    # Imported this late so that a mistake above is reported at once.
    from hf_compslu.training.arguments import CompSLUTrainingArguments
    from hf_compslu.training.trainer import CompSLUTrainer, config_name

    with staged(output, overwrite=overwrite, marker=stored.CONFIG_FILE) as folder:
        settings = {"save_strategy": "no", **training_arguments}
        args = CompSLUTrainingArguments(output_dir=str(folder), recipe=recipe, seed=seed, **settings)
        trainer = CompSLUTrainer(from_model or encoder, args, train_dataset=corpus)
        trainer.dataset_name = config_name(data)
        trainer.train()
    trainer.model.name_or_path = str(output)
    return Parser.from_model(trainer.model, trainer.processing_class)


def _review(corpus: Corpus, fills_unseen_slots: bool) -> None:
    """Show what is doubtful in the data, and stop at what is wrong."""
    findings = check(corpus, zero_shot=fills_unseen_slots)
    # Of the notes, only the readers' are shown: they say what was left out.
    read = set(corpus.findings)
    print_findings(finding for finding in findings if finding.severity != "note" or finding in read)
    if errors := [finding for finding in findings if finding.severity == "error"]:
        first = errors[0]
        raise CompSLUError(first.message, first.locations[0] if first.locations else None)
