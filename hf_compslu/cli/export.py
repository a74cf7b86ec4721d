"""`compslu export`"""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from hf_compslu.cli.common import Overwrite


def export(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A checkpoint: a folder or a Hub id.")],
    output: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    schema: Annotated[Path | None, typer.Option(metavar="FILE", help="Values, patterns or slots to build in.")] = None,
    data: Annotated[
        list[str] | None,
        typer.Option("--data", metavar="DATA", help="Labelled examples on which to compare it with the checkpoint."),
    ] = None,
    precision: Annotated[
        Literal["auto", "int8", "float32"], typer.Option(help="auto is int8, unless that would lose accuracy.")
    ] = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Write a model as ONNX: smaller, faster, and with no need of torch."""
    from hf_compslu.training.export.writing import export

    export(model, output, schema=schema, data=data, precision=precision, overwrite=overwrite)
    megabytes = sum(path.stat().st_size for path in output.expanduser().iterdir()) / 1e6
    print(f"Wrote {output} ({megabytes:.0f} MB)", file=sys.stderr)
