"""`compslu train`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hf_compslu.cli.common import Data, Overwrite
from hf_compslu.core.messages import counted
from hf_compslu.training.recipes import RECIPES


def train(
    data: Data,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to save the model.")],
    recipe: Annotated[str | None, typer.Option(metavar="NAME", help=f"One of {', '.join(RECIPES)}.")] = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="NAME", help="A Hub encoder or its folder, in place of the recipe's.")
    ] = None,
    from_model: Annotated[
        str | None, typer.Option("--from", metavar="MODEL", help="A trained model to go on from.")
    ] = None,
    schema: Annotated[Path | None, typer.Option(metavar="FILE", help="Slots' descriptions, values and types.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The same seed repeats a run.")] = 42,
    steps: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Training steps, in place of the recipe's.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Train a model on labelled sentences."""
    from hf_compslu.training.train import train as run

    parser = run(
        data,
        output,
        recipe=recipe,
        encoder=encoder,
        from_model=from_model,
        schema=schema,
        seed=seed,
        overwrite=overwrite,
        max_steps=steps or -1,
    )
    labels = f"{counted(len(parser.schema.intents), 'intent')} and {counted(len(parser.schema.slots), 'slot')}"
    print(f"Saved a model of {labels} to {output}", file=sys.stderr)
