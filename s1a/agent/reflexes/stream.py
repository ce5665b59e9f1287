"""Holds each sentence of a streamed reply until it is cleared."""

import os
from collections.abc import AsyncGenerator, AsyncIterable, Iterable, Mapping
from contextlib import aclosing
from typing import Any

from s1a.agent.branch import Adapter, Branch
from s1a.agent.reflexes.sentences import Part, Sentences, squeezed
from s1a.decisions.answers import NoulAnswer
from s1a.decisions.model import DecisionModel
from s1a.errors import UsageError
from s1a.rails.branches.stream_gate import POLICY, has_credential, stream_state
from s1a.rails.scrub import environment_secrets
from s1a.rails.secrets import Secrets

NOTICE = "[The rest of this reply was withheld.]"

_TELLING_LENGTH, _SHORTEST_SQUEEZED, _LOOK_BACK = 16, 6, 120


def gate_stream(
    chunks: AsyncIterable[Any],
    model: DecisionModel | None = None,
    *,
    secrets: Iterable[str] = (),
    notice: str = NOTICE,
    shadow: bool = False,
) -> "GatedStream":
    """The reply's text, up to the first sentence that is not cleared, and then `notice`.

    `chunks` are strings, or what an openJiuwen agent or model streams. `secrets` names environment variables
    whose values must not be shown. With `shadow`, verdicts are logged and all text passes as it comes.
    """
    if not isinstance(chunks, AsyncIterable):
        raise UsageError("That is not a stream; give an async iterator of text, or `agent.stream(...)`.")
    names = [secrets] if isinstance(secrets, str) else list(secrets)
    return GatedStream(chunks, Branch(POLICY, model, shadow=shadow), names, notice)


class GatedStream(Adapter):
    def __init__(self, chunks: AsyncIterable[Any], branch: Branch, secrets: list[str], notice: str) -> None:
        self.withheld: str | None = None
        """Why the reply was cut short, if it was."""
        self._branch = branch
        self._declared = Secrets(secrets)
        self._values = [
            os.environ[each.strip().partition("@")[0]] for each in secrets
        ] + environment_secrets()
        self._cleared = ""
        self._texts = self._gated(chunks, notice)

    def __aiter__(self) -> "GatedStream":
        return self

    async def __anext__(self) -> str:
        return await anext(self._texts)

    async def aclose(self) -> None:
        await self._texts.aclose()

    async def _gated(self, chunks: AsyncIterable[Any], notice: str) -> AsyncGenerator[str, None]:
        sentences, shadow = Sentences(self._values), self._branch.log.shadow
        async with aclosing(_reply_text(chunks)) as texts:
            is_open = True
            while is_open:
                text = await anext(texts, None)
                is_open = text is not None
                if shadow and text:
                    yield text
                for part in sentences.rest() if text is None else sentences.feed(text):
                    reason = await self._objection(part)
                    if reason and self._branch.log.may_act(POLICY, "withhold", reason=reason):
                        self.withheld, is_open = reason, False
                        break
                    if not shadow:
                        yield part.text
        if self.withheld and notice:
            yield notice

    async def _objection(self, part: Part) -> str | None:
        before, self._cleared = self._cleared, (self._cleared + part.text)[-_LOOK_BACK:]
        text = part.text + part.ahead
        # What code can find goes to no model and into no log.
        if self._has_known_secret(before + text) or has_credential(text):
            return "credential"
        if not text.strip():
            return None
        # The far end may be the start of a credential, too short as yet for code to know.
        answer = await self._branch.ask(stream_state(part.text + part.ahead[: len(part.ahead) // 2]))
        if not isinstance(answer, NoulAnswer):
            return None if self._branch.log.shadow else "not judged"
        return "flagged" if answer.noul >= self._branch.policy.threshold("yes", answer.backend) else None

    def _has_known_secret(self, text: str) -> bool:
        letters = squeezed(text)
        return self._declared.redact(text) != text or any(
            value in text or (len(own := squeezed(value)) >= _SHORTEST_SQUEEZED and _begins_in(own, letters))
            for value in self._values
        )


def _begins_in(secret: str, text: str) -> bool:
    """A long value may begin like any address or key of its kind, so half of it must be there."""
    return secret[: max(_TELLING_LENGTH, min(len(secret) // 2, 3 * _TELLING_LENGTH))] in text


async def _reply_text(chunks: AsyncIterable[Any]) -> AsyncGenerator[str, None]:
    """An agent's last chunk repeats its whole answer, which is news only if that was not streamed."""
    source, streamed = aiter(chunks), ""
    try:
        async for chunk in source:
            payload = getattr(chunk, "payload", None)
            if isinstance(chunk, str):
                text = chunk
            elif payload is None and hasattr(chunk, "content"):
                text = str(chunk.content or "")
            elif not hasattr(chunk, "payload"):
                raise UsageError(f"The stream gave a {type(chunk).__name__}; give it the text of each chunk.")
            elif isinstance(payload, Mapping) and chunk.type in ("llm_output", "answer"):
                text = str(payload.get("content" if chunk.type == "llm_output" else "output") or "")
                text = "" if chunk.type == "answer" and streamed.endswith(text) else text
                streamed += text
            else:
                continue
            yield text
    finally:
        if close := getattr(source, "aclose", None):
            await close()
