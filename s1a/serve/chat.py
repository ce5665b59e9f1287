"""`/v1/chat/completions`: sees which kind of decision a request holds, if any."""

import contextlib
from collections.abc import Mapping
from typing import Any

from s1a.decisions.answers import Answers, Usage
from s1a.decisions.model import DecisionModel
from s1a.decisions.questions import Content, Question
from s1a.serve.completions import ChatRequest, completion, saying
from s1a.serve.embodied.planner import Planner
from s1a.serve.embodied.prompt import SCHEMA_NAME, read_prompt
from s1a.serve.errors import ApiError
from s1a.serve.mindcraft.bot import next_command, stock_reply
from s1a.serve.mindcraft.prompt import is_from_mindcraft, read_scene
from s1a.serve.tools.calls import next_call
from s1a.serve.writer import Writer


class Chat:
    def __init__(self, model: DecisionModel, planner: Planner, writer: Writer | None) -> None:
        self._model, self._planner, self._writer = model, planner, writer

    async def complete(self, request: ChatRequest, body: dict[str, Any]) -> dict[str, Any]:
        model = _Metered(self._model)
        if request.tools or request.tool_choice not in (None, "auto", "none"):
            reply = await next_call(model, request)
            if isinstance(reply, str) and self._writer:
                return await self._writer.relay(body)
            return completion(saying(reply) if isinstance(reply, str) else reply, request, model.usage)
        if scene := read_scene(request.messages):
            text, is_decision = await next_command(model, scene)
            written = None if is_decision else await self._for_mindcraft(body)
            return written or completion(saying(text), request, model.usage)
        prompt = read_prompt("\n".join(each.text for each in request.messages if each.role != "assistant"))
        schema = (request.response_format and request.response_format.json_schema) or {}
        if prompt.actions or schema.get("name") == SCHEMA_NAME:
            plan = await self._planner.plan(model, prompt, sees=_wants_a_description(request, schema))
            return completion(saying(plan), request, model.usage)
        if is_from_mindcraft(request):
            stock = saying(stock_reply(request.messages))
            return await self._for_mindcraft(body) or completion(stock, request, model.usage)
        if self._writer:
            return await self._writer.relay(body)
        message = (
            "This server chooses and does not write, and the request offers nothing to choose from; "
            "send `tools`, or start the server with S1A_CHAT_MODEL set."
        )
        raise ApiError(400, "not_a_decision", message, ["messages"])

    async def _for_mindcraft(self, body: dict[str, Any]) -> dict[str, Any] | None:
        """None on failure, since the bot would say an error aloud or keep it as its memory."""
        with contextlib.suppress(ApiError):
            if self._writer:
                written = await self._writer.relay(body)
                # On "length" it would ask again with less history.
                return written | {
                    "choices": [each | {"finish_reason": "stop"} for each in written["choices"]]
                }
        return None


def _wants_a_description(request: ChatRequest, schema: dict[str, Any]) -> bool:
    if "executable_plan" in (fields := str(schema.get("schema"))):
        return "visual_state_description" in fields
    return any(part.type == "image_url" for message in request.messages for part in message.content or ())


class _Metered(DecisionModel):
    """Adds up what one request's decisions cost."""

    def __init__(self, model: DecisionModel) -> None:
        super().__init__(model.name, model.policies)
        self._model = model
        self.usage = Usage()

    async def decide(self, state: Content, questions: Mapping[str, Question]) -> Answers:
        answers = await self._model.decide(state, questions)
        self.usage += answers.usage
        return answers
