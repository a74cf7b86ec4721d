"""`compslu serve`"""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from hf_compslu.core.errors import CompSLUError


def serve(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="An export or a checkpoint: a folder or a Hub id.")],
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 is every one.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 5005,
    token: Annotated[str | None, typer.Option(envvar="COMPSLU_TOKEN", help="A secret that clients must send.")] = None,
    schema: Annotated[Path | None, typer.Option(metavar="FILE", help="More values, synonyms and patterns.")] = None,
    threshold: Annotated[
        float | None, typer.Option(min=0, max=1, help="The score below which a text is out of scope.")
    ] = None,
    threads: Annotated[int | None, typer.Option(min=1, help="How many cores the model may use.")] = None,
    log_parses: Annotated[
        bool, typer.Option("--log-parses", help="Print each parse, with the user's text, as a line of JSON.")
    ] = False,
) -> None:
    """Answer parse requests over HTTP, in our own shape and in Rasa's."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise CompSLUError("serving needs FastAPI and uvicorn: pip install fastapi uvicorn")
    if token is not None and not token.strip():
        raise CompSLUError("the token is empty")
    from hf_compslu.parsing.parser import Parser
    from hf_compslu.server import running
    from hf_compslu.server.app import create_app

    parser = Parser.load(model, schema=schema, threshold=threshold, threads=threads)
    app = create_app(parser, name=Path(model).resolve().name, token=token, log=sys.stdout if log_parses else None)
    with running.listen(host, port) as listener:
        if token is None and not running.is_private(listener):
            print("warning: other machines can reach this server, and it has no --token", file=sys.stderr)
        print(f"Serving {model} at {running.url_of(listener)}", file=sys.stderr)
        running.run(app, listener)
