"""Running a command or a server as a process of its own, to see what it costs."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple

import psutil

COMPSLU = str(Path(sys.executable).with_name("compslu"))
_START_SECONDS = 300


class Cost(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    peak_mb: float


class Server(NamedTuple):
    port: int
    process: psutil.Process
    start_seconds: float  # until its first parse

    def memory_mb(self) -> float:
        return self.process.memory_info().rss / 1e6


def measure(command: Sequence[Any], **popen: Any) -> Cost:
    """Run to the end. Linux never reports a lower peak than this process has, so call it before heavy imports."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, **popen)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            raise RuntimeError(f"{command[0]} failed:\n{log.read()[-3000:]}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


@contextmanager
def serving(command_for: Callable[[int], Sequence[Any]], **popen: Any) -> Iterator[Server]:
    """Start a server of Rasa's API on a free port of loopback, and stop it afterwards."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(list(map(str, command_for(port))), stdout=log, stderr=log, **popen)
        try:
            while not _parses(port):
                if process.poll() is not None or time.perf_counter() - start > _START_SECONDS:
                    log.seek(0)
                    raise RuntimeError(f"the server did not start:\n{log.read()[-3000:]}")
                time.sleep(0.02)
            yield Server(port, psutil.Process(process.pid), time.perf_counter() - start)
        finally:
            process.terminate()
            process.wait()


def serving_compslu(model: Path, *options: str) -> Any:
    return serving(lambda port: [COMPSLU, "serve", model, "--port", port, *options])


def _parses(port: int) -> bool:
    connection = HTTPConnection("127.0.0.1", port, timeout=_START_SECONDS)
    with suppress(ConnectionError):
        connection.request("POST", "/model/parse", '{"text": "hello"}')
        # A server that asks for its token is up, too.
        return connection.getresponse().status in (200, 401)
    return False
