"""The routes."""

import asyncio
import json
import secrets
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.resources import files
from typing import TYPE_CHECKING, Any, TextIO

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel

from hf_compslu import __version__
from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.parse import Parse
from hf_compslu.server.batching import Batcher, QueueFullError
from hf_compslu.server.failures import EXPECTED_ERRORS, ParserFailedError, answer_error
from hf_compslu.server.messages import MAX_BODY_BYTES, Failure, ParseRequest, RasaRequest, documented
from hf_compslu.server.rasa import RasaShaper, read_payload

if TYPE_CHECKING:
    from hf_compslu.parsing.parser import Parser

BODY_SECONDS = 10
_PAGE_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; connect-src 'self'; img-src data:"
)
_FAILURES: dict[int | str, dict[str, Any]] = {code: {"model": Failure} for code in (400, 401, 408, 413, 422, 503)}


def create_app(parser: "Parser", *, name: str, token: str | None = None, log: TextIO | None = None) -> FastAPI:
    """Serve a parser as the model `name`. Each parse is written to `log`, if there is one."""
    batcher = Batcher(parser)
    shaper = RasaShaper(parser.schema, parser.threshold)
    model_id = uuid.uuid4().hex
    page = files(__package__).joinpath("page.html").read_text("utf-8")
    parse_model = documented(Parse)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        batcher.start()
        yield
        batcher.stop()

    app = FastAPI(
        title="CompSLU",
        summary="A sentence in; its intent and slots out.",
        version=__version__,
        lifespan=lifespan,
        exception_handlers=dict.fromkeys(EXPECTED_ERRORS, answer_error),
        # These two pages load their scripts from other hosts.
        docs_url=None,
        redoc_url=None,
    )

    def authenticate(request: Request, sent_in_body: str | None = None) -> None:
        if token is None:
            return
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        offered = (bearer if scheme.lower() == "bearer" else None, request.query_params.get("token"), sent_in_body)
        if not any(secrets.compare_digest(each.encode(), token.encode()) for each in offered if each):
            raise HTTPException(401, "the token is missing or wrong", {"WWW-Authenticate": "Bearer"})

    async def parse_texts(texts: Sequence[str], **options: Any) -> list[Parse]:
        try:
            parses = await batcher.parse(texts, **options)
        except (CompSLUError, QueueFullError):
            raise
        except Exception as error:
            raise ParserFailedError from error
        if log:
            print(*(json.dumps(parse) + "\n" for parse in parses), sep="", end="", file=log, flush=True)
        return parses

    @app.post(
        "/parse",
        response_model=parse_model | list[parse_model],  # type: ignore[valid-type]
        responses=_FAILURES,
        openapi_extra=_takes(ParseRequest),
    )
    async def parse(request: Request) -> JSONResponse:
        """Parse one text or many."""
        authenticate(request)
        asked = ParseRequest.model_validate_json(await _body(request))
        parses = await parse_texts(asked.texts or [] if asked.text is None else [asked.text], **asked.options())
        return JSONResponse(parses if asked.text is None else parses[0])

    @app.post("/model/parse", responses=_FAILURES, openapi_extra=_takes(RasaRequest), tags=["Rasa"])
    async def parse_as_rasa(request: Request) -> JSONResponse:
        """Parse one text, and answer as Rasa does."""
        asked = RasaRequest.model_validate_json(await _body(request))
        authenticate(request, asked.token)
        return JSONResponse(read_payload(asked.text) or shaper.shape((await parse_texts([asked.text]))[0]))

    @app.get("/status", responses={401: _FAILURES[401]}, tags=["Rasa"])
    async def status(request: Request) -> dict[str, str | int]:
        """The model that is loaded."""
        authenticate(request)
        return {"model_file": name, "model_id": model_id, "num_active_training_jobs": 0}

    @app.get("/version", tags=["Rasa"])
    async def version() -> dict[str, str]:
        return {"version": __version__, "minimum_compatible_version": __version__}

    @app.get("/health")
    async def health() -> dict[str, str | int]:
        """Answers at once, however long the queue is."""
        return {"status": "ok", "queued_texts": batcher.queued_texts}

    @app.get("/", include_in_schema=False)
    async def try_it() -> HTMLResponse:
        return HTMLResponse(page, headers={"Content-Security-Policy": _PAGE_POLICY})

    return app


async def _body(request: Request) -> bytes:
    """The body, whatever its content type: Rasa's clients, like a plain `curl -d`, need not declare JSON."""
    body = bytearray()
    declared = int(request.headers.get("content-length", 0))
    if declared <= MAX_BODY_BYTES:
        try:
            async with asyncio.timeout(BODY_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > MAX_BODY_BYTES:
                        break
        except TimeoutError:
            raise HTTPException(408, f"the body took over {BODY_SECONDS} s", {"Connection": "close"}) from None
    if max(declared, len(body)) > MAX_BODY_BYTES:
        raise HTTPException(413, f"the body is over the limit of {MAX_BODY_BYTES:,} bytes")
    return bytes(body)


def _takes(body: type[BaseModel]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": body.model_json_schema()}}}}
