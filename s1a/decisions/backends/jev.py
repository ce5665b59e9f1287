"""The `jev` backend: TypeSafe's Jev, or any compatible server, through the official SDK."""

import asyncio
import json
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import typesafe_sdk as sdk

from s1a.decisions.answers import Usage
from s1a.decisions.backends.clients import LoopBound
from s1a.decisions.backends.remote import RemoteBackend
from s1a.decisions.backends.servers import JEV_USD_PER_MILLION_INPUT_TOKENS, SERVERS, find_server
from s1a.decisions.model import Reply
from s1a.decisions.policies import Policies
from s1a.decisions.questions import Choice, Content, Question, to_wire
from s1a.decisions.text import repair, to_json
from s1a.errors import DecisionError, SetupError, one_line
from s1a.settings import load_settings

_ATTEMPTS = 3  # the SDK's default: one request and two retries
_BACKOFF_BUDGET_SECONDS = 30


class JevModel(RemoteBackend):
    backend = "jev"

    def __init__(self, policies: Policies | None = None, model: str | None = None) -> None:
        settings = load_settings()
        server = self._server = find_server(settings.jev_server, _variable("TYPESAFE_BASE_URL"))
        super().__init__(
            replace(server.limits, options=settings.jev_max_options or server.limits.options), policies
        )
        self._model = model or _variable("TYPESAFE_DEFAULT_MODEL") or server.model
        self._timeout = settings.jev_timeout
        self._key = _variable(server.key_variable) or _variable("TYPESAFE_API_KEY") or ""
        if not self._key and server.key_variable:
            raise SetupError(f"The jev model needs a key; set {server.key_variable}, or use the local model.")
        self._client = LoopBound(self._connect)

    @property
    def identity(self) -> str:
        return f"jev {self._model} {self._server.base_url}"

    def most_cost(self, tokens: int) -> float:
        return tokens * JEV_USD_PER_MILLION_INPUT_TOKENS / 1e6 if self._server.key_variable else 0.0

    async def request(self, state: Content, questions: Mapping[str, Question]) -> Reply:
        names = {key: _wire_names(question) for key, question in questions.items()}
        body = json.loads(
            to_json([state, {key: self._wire(questions[key], names[key]) for key in questions}])
        )
        try:
            # The SDK's timeout is for each read, which a server that drips bytes never reaches.
            async with asyncio.timeout(_ATTEMPTS * self._timeout + _BACKOFF_BUDGET_SECONDS):
                response = await self._client.get().system_one(*body)
        except (sdk.TypeSafeError, TimeoutError) as error:
            raise DecisionError(self._explain(error)) from error
        if response.raw_http_response.json()["usage"].get("truncated"):
            raise DecisionError(
                f"{self._server.base_url} read only part of the state; send less, or use Jev."
            )
        answers = {
            key: _with_own_names(answer.model_dump(), names[key])
            for key, answer in response.answers.items()
            if key in questions
        }
        return Reply(answers, response.model, self._usage(response))

    async def aclose(self) -> None:
        if client := self._client.release():
            await client.aclose()

    def _connect(self) -> sdk.AsyncTypeSafeClient:
        return sdk.AsyncTypeSafeClient(
            api_key=self._key or "none",  # the SDK insists on one even where the server does not
            base_url=self._server.base_url,
            model=self._model,
            timeout=self._timeout,
            # Only TypeSafe's own server is known to decode a compressed body.
            compression=None if self._server.base_url == SERVERS["typesafe"].base_url else False,
        )

    def _wire(self, question: Question, names: Mapping[str, str]) -> dict[str, Any]:
        wire = to_wire(question)
        if names:
            wire["criteria"] = {sent: wire["criteria"][own] for sent, own in names.items()}
        if not self.limits.structured_text:
            wire["instructions"] = _as_text(wire["instructions"])
            if isinstance(criteria := wire.get("criteria"), dict):
                wire["criteria"] = {name: _as_text(about) for name, about in criteria.items()}
            elif criteria:
                wire["criteria"] = [_as_text(level) for level in criteria]
        return wire

    def _usage(self, response: sdk.SystemOneResponse) -> Usage:
        read = response.usage.input_tokens
        cost: float | None = None
        if self._server.key_variable is None:
            cost = 0.0
        elif read is not None and "jev" in f"{response.model} {self._model}".lower():
            cost = read * JEV_USD_PER_MILLION_INPUT_TOKENS / 1e6
        return Usage(1, read or 0, response.usage.output_tokens or 0, cost)

    def _explain(self, error: Exception) -> str:
        server = self._server.base_url
        detail = one_line(str(error).replace(self._key, "***") if len(self._key) > 7 else error, 200)
        match error:
            case sdk.TypeSafeAuthenticationError() | sdk.TypeSafePermissionDeniedError():
                variable = self._server.key_variable or "TYPESAFE_API_KEY"
                return f"{server} refused the key ({error.status}); check {variable}."
            case sdk.TypeSafeRateLimitError():
                return (
                    f"{server} still reports its rate limit (429) after retries; wait, or run fewer agents."
                )
            case sdk.TypeSafeInternalServerError():
                return f"{server} is overloaded or failing ({error.status}) after retries; try again later."
            case sdk.TypeSafeAPITimeoutError() | TimeoutError():
                return f"{server} timed out after {self._timeout:g} s; try again or raise S1A_JEV_TIMEOUT."
            case sdk.TypeSafeAPIConnectionError():
                return f"Cannot reach {server}; check the network and TYPESAFE_BASE_URL."
            case sdk.TypeSafeAPIResponseValidationError():
                return f"{server} sent a malformed reply ({detail}); check TYPESAFE_BASE_URL."
            case sdk.TypeSafeAPIError():
                return f"The server rejected the request ({detail}); check the question and S1A_JEV_SERVER."
        return f"The request to {server} could not be made ({detail}); check the key and the state."


def _variable(name: str | None) -> str | None:
    return os.environ.get(name or "", "").strip() or None


def _as_text(content: Content | None) -> str | None:
    return content if content is None or isinstance(content, str) else to_json(content)


def _wire_names(question: Question) -> dict[str, str]:
    """Our option names by the names sent: some servers refuse line breaks, or names equal but for case."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for own in question.criteria if isinstance(question, Choice) else ():
        sent = plain = " ".join(repair(own).split())
        twin = 1
        while sent.casefold() in taken:
            twin += 1
            sent = f"{plain} ({twin})"
        taken.add(sent.casefold())
        names[sent] = own
    return names


def _with_own_names(answer: dict[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    if answer["type"] == "choice":
        answer["choice"] = names.get(answer["choice"], answer["choice"])
        answer["probabilities"] = {names.get(name, name): p for name, p in answer["probabilities"].items()}
    return answer
