"""Parsing the texts of concurrent requests together."""

import asyncio
import queue
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from hf_compslu.core.parse import Parse

if TYPE_CHECKING:
    from hf_compslu.parsing.parser import Parser

MAX_QUEUED_TEXTS = 2048
_TEXTS_IN_A_BATCH = 128


class QueueFullError(Exception):
    pass


class _Job(NamedTuple):
    texts: Sequence[str]
    options: dict[str, Any]
    answer: asyncio.Future[list[Parse]]


class Batcher:
    """One thread parses whatever has gathered while it was busy, so a lone request never waits for company."""

    def __init__(self, parser: "Parser") -> None:
        self._parser = parser
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="parser", daemon=True)
        self.queued_texts = 0  # Only the event loop changes it.

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Finish what is queued."""
        self._jobs.put(None)
        self._thread.join()

    async def parse(self, texts: Sequence[str], **options: Any) -> list[Parse]:
        if not texts:
            return []
        if self.queued_texts + len(texts) > MAX_QUEUED_TEXTS:
            raise QueueFullError
        self.queued_texts += len(texts)
        job = _Job(texts, options, asyncio.get_running_loop().create_future())
        self._jobs.put(job)
        return await job.answer

    def _work(self) -> None:
        while True:
            groups: dict[str, list[_Job]] = {}
            count = 0
            while count == 0 or (count < _TEXTS_IN_A_BATCH and not self._jobs.empty()):
                if (job := self._jobs.get()) is None:
                    break
                groups.setdefault(repr(job.options), []).append(job)
                count += len(job.texts)
            for jobs in groups.values():
                self._answer(jobs)
            if job is None:
                return

    def _answer(self, jobs: list[_Job]) -> None:
        outcome: list[Parse] | Exception
        try:
            outcome = self._parser.parse_batch([text for job in jobs for text in job.texts], **jobs[0].options)
        except Exception as error:
            outcome = error
        if isinstance(outcome, Exception) and len(jobs) > 1:
            # One request's bad text must not fail the others.
            for job in jobs:
                self._answer([job])
        else:
            jobs[0].answer.get_loop().call_soon_threadsafe(self._deliver, jobs, outcome)

    def _deliver(self, jobs: list[_Job], outcome: list[Parse] | Exception) -> None:
        start = 0
        for texts, _, answer in jobs:
            self.queued_texts -= len(texts)
            if answer.cancelled():
                pass
            elif isinstance(outcome, Exception):
                answer.set_exception(outcome)
            else:
                answer.set_result(outcome[start : start + len(texts)])
            start += len(texts)
