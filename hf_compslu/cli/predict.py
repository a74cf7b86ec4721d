"""`compslu predict`"""

import codecs
import json
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.core.utterance import MAX_TEXT_LENGTH

if TYPE_CHECKING:
    from hf_compslu.parsing.parser import Parser

_BLOCK_BYTES = 1 << 16


def predict(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A checkpoint or an export: a folder or a Hub id.")],
    texts: Annotated[
        list[str] | None, typer.Argument(metavar="TEXT", help="Without any, each line of stdin is a text.")
    ] = None,
    schema: Annotated[Path | None, typer.Option(metavar="FILE", help="More values, patterns or slots.")] = None,
    intent: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="The intent; or, repeated, the intents to choose from.")
    ] = None,
    expect: Annotated[str | None, typer.Option(metavar="SLOT", help="The slot that was just asked for.")] = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="SCORE", min=0, max=1, help="Below this score, the intent is null.")
    ] = None,
    now: Annotated[
        datetime | None, typer.Option(metavar="TIME", parser=datetime.fromisoformat, help="For dates, in ISO 8601.")
    ] = None,
    timezone: Annotated[str | None, typer.Option(metavar="NAME", help="For dates, as in Europe/Oslo.")] = None,
) -> None:
    """Print a line of JSON with the parse of each text."""
    from hf_compslu.parsing.parser import Parser

    parser = Parser.load(model, schema=schema, threshold=threshold)
    options: dict[str, Any] = {"expect": expect, "now": now, "timezone": timezone}
    if intent:
        options |= {"intent": intent[0]} if len(intent) == 1 else {"intents": intent}
    parser.parse_batch([], **options)  # A wrong option is reported before any input is awaited.
    answered = refused = 0
    for batch in [texts] if texts else _available_lines():
        answers = _answers(parser, batch, options)
        for number, answer in enumerate(answers, answered + 1):
            if "error" in answer:
                refused += 1
                print(
                    f"error: {Location('arguments' if texts else 'stdin', number)}: {answer['error']}", file=sys.stderr
                )
        answered += len(batch)
        lines = "".join(json.dumps(answer, ensure_ascii=False) + "\n" for answer in answers)
        sys.stdout.buffer.write(lines.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()
    if refused:
        raise typer.Exit(1)


def _answers(parser: "Parser", texts: list[str], options: dict[str, Any]) -> list[Any]:
    """A text that is refused gets an error in its place, so that the other lines keep their answers and positions."""
    try:
        return parser.parse_batch(texts, **options)
    except CompSLUError as error:
        if len(texts) == 1:
            return [{"error": str(error)}]
    middle = len(texts) // 2
    return _answers(parser, texts[:middle], options) + _answers(parser, texts[middle:], options)


def _available_lines() -> Iterator[list[str]]:
    """The whole lines that have arrived: many from a file, and one at a time from a terminal or a slow pipe."""
    decoder = codecs.getincrementaldecoder("utf-8-sig")(errors="surrogateescape")
    rest = ""
    while block := sys.stdin.buffer.read1(_BLOCK_BYTES):  # type: ignore[union-attr]
        *lines, rest = (rest + decoder.decode(block)).split("\n")
        rest = rest[: MAX_TEXT_LENGTH + 2]  # It will be refused, so an endless line need not be kept.
        if lines:
            yield [line.removesuffix("\r") for line in lines]
    if rest := rest + decoder.decode(b"", final=True):
        yield [rest.removesuffix("\r")]
