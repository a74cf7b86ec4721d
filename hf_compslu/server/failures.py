"""Turning what went wrong into an answer."""

import logging
import traceback
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import Request
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from hf_compslu import __version__
from hf_compslu.core.errors import CompSLUError
from hf_compslu.server.batching import MAX_QUEUED_TEXTS, QueueFullError
from hf_compslu.server.messages import Failure

logger = logging.getLogger(__name__)


class ParserFailedError(Exception):
    """A fault of ours. It is logged without its cause's message, which might quote a user."""


EXPECTED_ERRORS = (HTTPException, ValidationError, CompSLUError, QueueFullError, ClientDisconnect, ParserFailedError)


async def answer_error(_: Request, error: Exception) -> JSONResponse:
    match error:
        case HTTPException():
            return _failure(error.status_code, error.detail, error.headers)
        case ValidationError():
            first = error.errors(include_input=False, include_url=False)[0]
            place = ".".join(map(str, first["loc"]))[:100] or "the body"
            return _failure(400 if first["type"] == "json_invalid" else 422, f"{place}: {first['msg']}")
        case CompSLUError():
            return _failure(422, str(error))
        case QueueFullError():
            return _failure(503, f"the queue is full; it holds {MAX_QUEUED_TEXTS:,} texts", {"Retry-After": "1"})
        case ClientDisconnect():
            return _failure(400, "the body was cut short")
    cause = error.__cause__ or error
    logger.error("Parsing failed with %s\n%s", type(cause).__name__, "".join(traceback.format_tb(cause.__traceback__)))
    return _failure(500, "parsing failed; see the server's log")


def _failure(code: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    reason = "NotAuthenticated" if code == 401 else HTTPStatus(code).phrase.replace(" ", "")
    failure = Failure(version=__version__, reason=reason, message=message, code=code)
    return JSONResponse(failure.model_dump(), code, headers)
