"""Load one engine in a fresh process and parse texts one at a time. Rasa's Python 3.10 runs this file too."""

import asyncio
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any


def run_in_new_process(python: Any, engine: str, model: Path, texts: Sequence[str], **popen: Any) -> dict[str, Any]:
    """`start_seconds` until the first answer, `median_ms` a text, `memory_mb` at the end, and the `answers`."""
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "exchange.json")
        exchange.write_text(json.dumps(texts))
        command = [python, Path(__file__).absolute(), engine, model, exchange, str(time.time())]
        done = subprocess.run(command, capture_output=True, text=True, **popen)
        if done.returncode:
            raise RuntimeError(f"{engine} failed:\n{done.stderr[-3000:]}")
        return json.loads(exchange.read_text())


def _load(engine: str, model: str) -> Callable[[str], Any]:
    if engine == "compslu":
        from hf_compslu.parsing.parser import Parser

        return Parser.load(model).parse
    from rasa.core.agent import Agent
    from rasa.utils.log_utils import configure_structlog

    # Without this, Rasa prints a line of debugging for each message.
    configure_structlog()
    agent, loop = Agent.load(model), asyncio.new_event_loop()
    return lambda text: loop.run_until_complete(agent.parse_message(text))


def main(engine: str, model: str, exchange: str, launched: str) -> None:
    texts = json.loads(Path(exchange).read_text())
    parse = _load(engine, model)
    parse(texts[0])
    report: dict[str, Any] = {"start_seconds": time.time() - float(launched), "answers": []}
    seconds = []
    for text in texts:
        start = time.perf_counter()
        answer = parse(text)
        seconds.append(time.perf_counter() - start)
        report["answers"].append(answer)
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    report["memory_mb"] = int(status["VmRSS"].split()[0]) * 1024 / 1e6
    report["median_ms"] = statistics.median(seconds) * 1000
    Path(exchange).write_text(json.dumps(report))


if __name__ == "__main__":
    main(*sys.argv[1:])
