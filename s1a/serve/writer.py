"""Hands what is not a decision to the user's chat model."""

from typing import Any

import openai
from openai.types.chat import ChatCompletion

from s1a.decisions.answers import Usage
from s1a.decisions.backends.chat import ChatModel
from s1a.errors import one_line
from s1a.serve.errors import ApiError

_OURS = ("model", "messages", "stream", "stream_options")


class Writer(ChatModel):
    async def relay(self, body: dict[str, Any]) -> dict[str, Any]:
        """The whole completion for a client's request, asked under the chat model's own name and key."""
        settings = {key: value for key, value in body.items() if key not in _OURS}

        async def buy() -> tuple[dict[str, Any], Usage]:
            completion = await self._relay(body["messages"], settings)
            return completion.to_dict(mode="json", warnings=False), self._usage(completion)

        if self.ledger is None:
            return (await buy())[0]
        request = [body["messages"], settings]
        kept: dict[str, Any] = (await self.ledger.once(self.identity, request, self.estimate(request), buy))[
            0
        ]
        return kept

    async def _relay(self, messages: list[Any], settings: dict[str, Any]) -> ChatCompletion:
        try:
            completion = await self._client.get().chat.completions.create(
                model=self._model, messages=messages, extra_body=settings
            )
        except openai.BadRequestError as error:
            message = f"The chat model refused the request: {one_line(error.message)}"
            raise ApiError(400, str(error.code or "invalid_request"), message) from error
        except (openai.OpenAIError, ValueError) as error:
            # Its own words may quote the key or the address, which are not the client's to see.
            raise _failed(str(getattr(error, "status_code", type(error).__name__))) from error
        choices = getattr(completion, "choices", None)
        if not choices or not all(getattr(choice, "message", None) for choice in choices):
            raise _failed("no completion")
        return completion


def _failed(cause: str) -> ApiError:
    message = f"The chat model failed ({cause}); check the server's S1A_CHAT_ settings."
    return ApiError(502, "chat_model_failed", message)
