"""A real server on loopback, around a parser whose answers and pace a test controls."""

import re
import threading
from contextlib import contextmanager

import httpx
import uvicorn

from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.schema import Schema
from hf_compslu.server import running
from hf_compslu.server.app import create_app

SLOTS = {"Oslo": "city.to", "Rome": "city.from", "ham": "topping.1", "<b>": "tag"}
RANKINGS = {
    "fly": [("book_flight", 0.9), ("faq/bags", 0.05)],
    "bags": [("faq/bags", 0.5), ("book_flight", 0.25), ("faq/pets", 0.125)],
    "": [("book_flight", 0.1)],
}


class WordParser:
    """Tags the words of `SLOTS`. It waits while `gate` is clear, and records each batch with its options."""

    schema = Schema.from_dict({"intents": {"book_flight": list(SLOTS.values()), "faq/bags": [], "faq/pets": []}})
    threshold = 0.3

    def __init__(self):
        self.batches = []
        self.gate = threading.Event()
        self.gate.set()

    def parse_batch(self, texts, **options):
        self.batches.append((texts, options))
        assert self.gate.wait(20)
        return [self._parse(text) for text in texts]

    def _parse(self, text):
        if "refuse" in text:
            raise CompSLUError("the text has too many subwords")
        if "crash" in text:
            raise RuntimeError(text)
        ranking = next(ranking for word, ranking in RANKINGS.items() if word in text) if text.strip() else []
        intent, score = ranking[0] if ranking else (None, 0.0)
        slots = [
            {"name": SLOTS[m[0]], "start": m.start(), "end": m.end(), "text": m[0], "value": m[0].upper(), "score": 0.8}
            for m in re.finditer("|".join(SLOTS), text)
        ]
        return {
            "text": text,
            "intent": intent if score >= self.threshold else None,
            "score": score,
            "slots": slots,
            "ranking": [{"intent": name, "score": chance} for name, chance in ranking],
        }


@contextmanager
def serving(parser, **settings):
    app = create_app(parser, name="bot", **settings)
    server = uvicorn.Server(uvicorn.Config(app, http="h11", ws="none", log_config=None))
    with running.listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=running.url_of(listener), trust_env=False, timeout=20) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()
