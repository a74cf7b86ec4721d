"""`compslu evaluate`"""

import json
import sys
from contextlib import redirect_stdout
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hf_compslu.cli.common import Overwrite
from hf_compslu.core.corpus import Corpus
from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.messages import print_findings
from hf_compslu.core.output import check_free, staged

if TYPE_CHECKING:
    from hf_compslu.evaluation.result import Evaluation

# Apart from 1 and 2, which mean that the command was used wrongly.
THRESHOLD_MISSED = 3

_CI, _FOLDS = "For a CI job", "Without a test file"


def evaluate(
    arguments: Annotated[
        list[str],
        typer.Argument(
            metavar="MODEL DATA...",
            help="A model, an export or a file of predictions; then files, folders or dataset configs.",
        ),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")] = False,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a page with the errors.")] = None,
    compare: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Another model or file of predictions, to compare with.")
    ] = None,
    schema: Annotated[Path | None, typer.Option(metavar="FILE", help="More values, synonyms and patterns.")] = None,
    overwrite: Overwrite = False,
    fail_under: Annotated[
        list[str] | None,
        typer.Option(metavar="SCORE=VALUE", help="Exit with 3 below this, as in slot_f1=0.9.", rich_help_panel=_CI),
    ] = None,
    fail_over: Annotated[
        list[str] | None,
        typer.Option(metavar="SCORE=VALUE", help="Or above this, as in in_scope_rejected=5%.", rich_help_panel=_CI),
    ] = None,
    cross_validate: Annotated[
        int | None,
        typer.Option(metavar="FOLDS", min=2, help="Train and test on DATA; give no MODEL.", rich_help_panel=_FOLDS),
    ] = None,
    recipe: Annotated[
        str | None, typer.Option(metavar="NAME", help="As for `compslu train`.", rich_help_panel=_FOLDS)
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="NAME", help="As for `compslu train`.", rich_help_panel=_FOLDS)
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="For the folds and their training.", rich_help_panel=_FOLDS)
    ] = None,
) -> None:
    """Score a model on labelled data, and see where it fails."""
    from hf_compslu.corpora.loading import load
    from hf_compslu.evaluation.running import evaluate_examples, is_predictions_file
    from hf_compslu.evaluation.tables import print_summary
    from hf_compslu.evaluation.thresholds import Threshold

    thresholds = [Threshold.parse(text) for text in fail_under or ()]
    thresholds += [Threshold.parse(text, ceiling=True) for text in fail_over or ()]
    training = {"recipe": recipe, "encoder": encoder, "seed": seed}
    training = {name: value for name, value in training.items() if value is not None}
    model, data = (None, arguments) if cross_validate else (arguments[0], arguments[1:])
    if not data:
        raise CompSLUError("give a model and then the data to score it on, or use --cross-validate 5 with data alone")
    if training and not cross_validate:
        raise CompSLUError(f"--{next(iter(training))} is for training, which only --cross-validate does")
    if schema and is_predictions_file(model) and (compare is None or is_predictions_file(compare)):
        raise CompSLUError("--schema changes how a model parses, but a file of predictions is already parsed")
    if model and Path(model).is_file() and not is_predictions_file(model):
        raise CompSLUError(f"{model} is neither a model nor JSON predictions; the model comes first, and then the data")
    if report:
        check_free(report, overwrite=overwrite)

    corpus = load(data, "train" if cross_validate else "test")
    print_findings(corpus.findings)
    options = {"schema": schema, "origin": data[0] if len(data) == 1 else None}
    # The other goes first, so that a mistake in its name shows before any training.
    other = evaluate_examples(compare, corpus.utterances, **options) if compare else None
    if cross_validate:
        evaluation = _cross_validate(corpus, cross_validate, training | {"schema": schema})
    else:
        evaluation = evaluate_examples(model, corpus.utterances, **options)

    summary = evaluation.summary(other)
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        print_summary(summary)
    if report:
        from hf_compslu.evaluation.report import render_report

        with staged(report, overwrite=overwrite) as path:
            path.write_text(render_report(evaluation, other, ", ".join(data)), encoding="utf-8", errors="replace")
        print(f"Wrote {report}", file=sys.stderr)
    if failures := [failure for threshold in thresholds if (failure := threshold.failure(summary))]:
        print(*(f"failed: {failure}" for failure in failures), sep="\n", file=sys.stderr)
        raise typer.Exit(THRESHOLD_MISSED)


def _cross_validate(corpus: Corpus, folds: int, training: dict[str, Any]) -> "Evaluation":
    from hf_compslu.evaluation.cross_validation import cross_validate
    from hf_compslu.training.train import train

    numbers = count(1)

    def train_fold(data: Corpus, folder: Path) -> Any:
        print(f"Fold {next(numbers)} of {folds}: training on {len(data.utterances):,} examples", file=sys.stderr)
        with redirect_stdout(sys.stderr):
            return train(data, folder, **training)

    return cross_validate(corpus, folds, train_fold, training.get("seed", 0))
