"""The routes of `s1a serve`."""

import asyncio
import contextlib
import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from s1a.decisions.model import DecisionModel
from s1a.errors import DecisionError, S1aError, UsageError, one_line
from s1a.serve.access import Access
from s1a.serve.bodies import json_object
from s1a.serve.chat import Chat
from s1a.serve.completions import MODEL_ID, MOST_CHARACTERS, event_stream, read_request
from s1a.serve.embodied.planner import Planner
from s1a.serve.embodied.prompt import read_prompt
from s1a.serve.errors import PROCESS, SYSTEM_ONE, ApiError
from s1a.serve.gateway import Gateway, Limits
from s1a.serve.systemone import Wordings, system_one
from s1a.serve.writer import Writer

_ROUTES = f"POST /v1/chat/completions, {SYSTEM_ONE} or {PROCESS}, or GET /v1/models"
_IN_PROCESS = ("local", "rule", "random")
_QUICK_BYTES = 100_000


def create_app(model: DecisionModel, access: Access, limits: Limits, writer: Writer | None = None) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False, exception_handlers={HTTPException: _refuse})
    app.add_middleware(Gateway, access=access, limits=limits)
    # Half the time is left for the plan that stands in when the model is silent.
    planner, wordings = Planner(limits.seconds / 2), Wordings(model.policies)
    chat = Chat(model, planner, writer)
    started = datetime.now(UTC)
    card = {"id": MODEL_ID, "object": "model", "created": int(started.timestamp()), "owned_by": "s1a"}

    @app.get("/v1/models")
    async def models() -> Response:
        about = f"The {model.name} decision model, served by s1a."
        listed = {"name": MODEL_ID, "description": about, "release_date": started.date().isoformat()}
        return _json({"object": "list", "data": [card], "models": [listed]})  # both APIs have this path

    @app.get("/v1/models/{name:path}")
    async def one_model(name: str) -> Response:
        return _json(card | {"id": name})

    @app.post("/v1/chat/completions")
    async def chat_completions(request: Request) -> Response:
        body = await _read(request)
        asked = read_request(body)
        with _blaming(model, 400):
            whole = await chat.complete(asked, body)
        if not asked.stream:
            return _json(whole)
        return Response(event_stream(whole, asked), 200, {"Cache-Control": "no-cache"}, "text/event-stream")

    @app.post(SYSTEM_ONE)
    async def decide(request: Request) -> Response:
        with _blaming(model, 422):
            return _json(await system_one(model, wordings, await _read(request)))

    @app.post(PROCESS)
    async def process(request: Request) -> Response:
        async with request.form(max_files=16, max_fields=16, max_part_size=limits.body_bytes) as form:
            sentence = form.get("sentence")
            if "image" not in form or not isinstance(sentence, str):
                raise ApiError(
                    400, "missing", "Send a multipart form with a file `image` and a field `sentence`."
                )
        if len(sentence) > MOST_CHARACTERS:
            raise ApiError(
                413, "too_large", f"`sentence` has over {MOST_CHARACTERS:,} characters; send less."
            )
        return _json({"response": await planner.plan(model, read_prompt(sentence), sees=True)})

    return app


async def _read(request: Request) -> dict[str, Any]:
    body = await request.body()
    return json_object(body) if len(body) < _QUICK_BYTES else await asyncio.to_thread(json_object, body)


def _json(content: object) -> Response:
    return Response(json.dumps(content), media_type="application/json")


@contextlib.contextmanager
def _blaming(model: DecisionModel, client_status: int) -> Iterator[None]:
    """Clients retry a 5xx, so that is only for what may go better next time."""
    try:
        yield
    except S1aError as error:
        is_refusal = isinstance(error, DecisionError) and model.name.rpartition(">")[2] in _IN_PROCESS
        if isinstance(error, UsageError) or is_refusal:
            raise ApiError(client_status, "cannot_decide", str(error)) from error
        raise ApiError(
            502 if isinstance(error, DecisionError) else 500, "model_failed", str(error)
        ) from error


async def _refuse(request: Request, error: HTTPException) -> Response:
    path = request.scope["path"]
    code, message = {
        404: ("not_found", f"There is no {one_line(path, 80)}; use {_ROUTES}."),
        405: ("method_not_allowed", f"{one_line(path, 80)} takes no {request.method}; use {_ROUTES}."),
    }.get(error.status_code, ("invalid_body", f"The body cannot be read: {error.detail}"))
    return ApiError(error.status_code, code, message, headers=error.headers).response(path)
