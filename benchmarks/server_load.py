"""A bounded load test of `compslu serve`, which it starts on loopback.

python benchmarks/server_load.py EXPORT

Every answer is compared with the same text parsed alone in this process. The exit status is 1 if any check fails.
"""

import argparse
import asyncio
import json
import random
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import aiohttp
import cold_start
from processes import Server, serving_compslu

from hf_compslu.parsing.parser import Parser
from hf_compslu.server.rasa import RasaShaper

MALFORMED = [
    (b'{"text": "cut short', 400),
    (b'{"text": "\xff\xfe"}', 400),
    (b"", 400),
    (b"[" * 2000, 400),
    (b'{"text": 7}', 422),
    (b'{"texts": ["a", null]}', 422),
    (b'{"text": "a", "intent": "no such intent"}', 422),
    (b'{"text": "a", "timezone": "Mars/Olympus"}', 422),
    (json.dumps({"text": "a" * 10_001}).encode(), 422),
    # This one passes the first checks, and fails only inside a batch.
    (json.dumps({"text": "a " * 2000}).encode(), 422),
    (json.dumps({"text": "a" * 1_100_000}).encode(), 413),
]
ALLOWED_GROWTH = 0.02


class Case(NamedTuple):
    path: str
    body: bytes
    status: int
    answer: Any = None


def cases(parser: Parser, count: int) -> Iterator[Case]:
    """Of every 20: one malformed, one of several texts, one with options, four in Rasa's shape and 13 plain."""
    chance = random.Random(0)
    texts = [row.text for row in cold_start.held_out_rows()]
    alone = {text: parser.parse(text) for text in texts}
    shaper = RasaShaper(parser.schema, parser.threshold)
    for _ in range(count):
        text, kind = chance.choice(texts), chance.randrange(20)
        path, body, answer = "/parse", {"text": text}, alone[text]
        if kind == 0:
            yield Case(path, *chance.choice(MALFORMED))
            continue
        if kind == 1:
            body = {"texts": chance.sample(texts, 4)}
            answer = [alone[each] for each in body["texts"]]
        elif kind == 2:
            body["intent"] = chance.choice(parser.intents)
            answer = parser.parse(**body)
        elif kind < 7:
            path, answer = "/model/parse", shaper.shape(answer)
        yield Case(path, json.dumps(body).encode(), 200, answer)


def same(found: Any, expected: Any) -> bool:
    """Equal, but for the last digit of a score."""
    if isinstance(expected, dict):
        return found.keys() == expected.keys() and all(same(found[key], expected[key]) for key in expected)
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(same, found, expected))
    return abs(found - expected) < 1.5e-4 if isinstance(expected, float) else found == expected


async def send_all(server: Server, planned: list[Case], clients: int) -> tuple[Counter[str], list[float], list[float]]:
    """How each request ended, the seconds that each took, and the server's memory after each tenth of them."""
    outcomes: Counter[str] = Counter(dict.fromkeys(("right", "wrong", "lost", "500"), 0))
    seconds, memory = [], []
    waiting = iter(planned)

    async def client() -> None:
        async with aiohttp.ClientSession(
            f"http://127.0.0.1:{server.port}", timeout=aiohttp.ClientTimeout(30)
        ) as session:
            for case in waiting:
                start = time.perf_counter()
                try:
                    async with session.post(case.path, data=case.body) as response:
                        body = await response.read()
                    right = response.status == case.status and (not case.answer or same(json.loads(body), case.answer))
                    outcomes["right" if right else "500" if response.status == 500 else "wrong"] += 1
                except (aiohttp.ClientError, TimeoutError):
                    outcomes["lost"] += 1
                seconds.append(time.perf_counter() - start)
                if len(seconds) % (len(planned) // 10) == 0:
                    memory.append(server.memory_mb())

    await asyncio.gather(*(client() for _ in range(clients)))
    return outcomes, seconds, memory


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    arguments.add_argument("model", type=Path, help="an export of a model trained on SNIPS")
    arguments.add_argument("--clients", type=int, default=64)
    arguments.add_argument("--requests", type=int, default=50_000)
    options = arguments.parse_args()
    planned = list(cases(Parser.load(options.model), options.requests))
    with serving_compslu(options.model) as server:
        start = time.perf_counter()
        outcomes, seconds, memory = asyncio.run(send_all(server, planned, options.clients))
        elapsed = time.perf_counter() - start
    growth = statistics.median(memory[-3:]) / statistics.median(memory[2:5]) - 1
    malformed = sum(case.status != 200 for case in planned)
    print(f"{len(planned):,} requests ({malformed:,} malformed) from {options.clients} clients: {dict(outcomes)}")
    print(f"{len(planned) / elapsed:,.0f} a second; median {statistics.median(seconds) * 1000:.0f} ms, ", end="")
    print(f"99th percentile {statistics.quantiles(seconds, n=100)[-1] * 1000:.0f} ms")
    print("MB after each tenth:", *(f"{mb:.0f}" for mb in memory), f"({growth:+.1%} once warm)")
    sys.exit(outcomes["right"] != len(planned) or growth > ALLOWED_GROWTH)


if __name__ == "__main__":
    main()
