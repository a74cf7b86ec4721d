"""The entry point of `compslu`."""

import os
import signal
import sys

import typer

from hf_compslu.cli.check import check
from hf_compslu.cli.convert import convert
from hf_compslu.cli.evaluate import evaluate
from hf_compslu.cli.export import export
from hf_compslu.cli.predict import predict
from hf_compslu.cli.publish import publish
from hf_compslu.cli.serve import serve
from hf_compslu.cli.split import split
from hf_compslu.cli.train import train
from hf_compslu.core.errors import CompSLUError

app = typer.Typer(
    help="Turn a sentence into an intent and slots, learned from a few short examples.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(train)
app.command()(predict)
app.command()(check)
app.command()(convert)
app.command()(split)
app.command()(export)
app.command()(serve)
app.command()(evaluate)
app.command()(publish)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # An exit unwinds, and so removes an unfinished output. The default action would leave it.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app()
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would fail again when it flushes stdout at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (CompSLUError, OSError) as error:
        _fail(str(error))
    except ModuleNotFoundError as error:  # An install for an export leaves out what the other commands need.
        _fail(f"this command needs the module {error.name}; install hf_compslu with its dependencies")


def _fail(cause: str) -> None:
    print(f"error: {cause}", file=sys.stderr)
    sys.exit(1)
