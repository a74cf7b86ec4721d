"""Listening on a port until a signal says to stop."""

import ipaddress
import signal
import socket
import sys

import uvicorn
from fastapi import FastAPI

from hf_compslu.core.errors import CompSLUError

# Longer than a full queue takes. It only ends connections whose clients have stopped reading.
_SHUTDOWN_SECONDS = 120


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise CompSLUError(f"cannot listen on {host} port {port}: {error.strerror}") from None
    # Connections inherit this. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_private(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def run(app: FastAPI, listener: socket.socket) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the accepted requests."""
    config = uvicorn.Config(
        app,
        # httptools would take headers of any size.
        http="h11",
        ws="none",
        # The access log would show a token given in the query.
        access_log=False,
        log_level="warning",
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    # uvicorn raises the signal again once it has stopped; an orderly stop is a success.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))
    uvicorn.Server(config).run([listener])
