"""`compslu publish`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hf_compslu.cli.common import Overwrite


def publish(
    configs: Annotated[list[str], typer.Argument(metavar="CONFIG...", help="Config names, such as snips_length.")],
    output: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    include_restricted: Annotated[
        bool, typer.Option("--include-restricted", help="Also write corpora that may not be redistributed.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Write dataset configs as parquet files and a card, ready for the Hub. Nothing is uploaded."""
    from hf_compslu.corpora import publishing

    publishing.publish(configs, output, include_restricted=include_restricted, overwrite=overwrite)
    print(f"Wrote {output}", file=sys.stderr)
