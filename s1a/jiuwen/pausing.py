"""Holds an agent's tool calls through openJiuwen's interrupt, and reads the answer that resumes them."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NoReturn

from s1a.jiuwen.quiet import quiet_logging

quiet_logging()

from openjiuwen.core.runner.callback import AbortError  # noqa: E402
from openjiuwen.core.session import InteractiveInput  # noqa: E402
from openjiuwen.core.single_agent.interrupt.exception import ToolInterruptException  # noqa: E402
from openjiuwen.core.single_agent.interrupt.response import InterruptRequest  # noqa: E402
from openjiuwen.core.single_agent.interrupt.state import RESUME_USER_INPUT_KEY  # noqa: E402

_SESSION_KEY = "s1a_escalation_pause"
_PAUSE_FORMAT = 1
_SCHEMA = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}, "feedback": {"type": "string"}},
    "required": ["approved"],
}


@dataclass(frozen=True)
class Reply:
    approved: bool
    feedback: str = ""

    @classmethod
    def of(cls, answer: Any) -> "Reply | None":
        """None for anything that is no answer. Words alone are advice in place of the held call."""
        if isinstance(answer, bool):
            return cls(answer)
        if isinstance(answer, str):
            return cls(False, answer.strip()) if answer.strip() else None
        fields = answer if isinstance(answer, Mapping) else getattr(answer, "__dict__", {})
        if isinstance(fields.get("approved"), bool):
            return cls(fields["approved"], str(fields.get("feedback") or "").strip())
        return cls.of(str(fields.get("feedback") or ""))


@dataclass
class Pause:
    """Kept in the session, beside openJiuwen's own record of the interrupt, so that both last as long."""

    message: str
    escalation: dict[str, Any]
    held: list[str] = field(default_factory=list)
    """The ids of the calls that wait for an answer."""
    reply: Reply | None = None
    format: int = _PAUSE_FORMAT

    @classmethod
    def load(cls, session: Any) -> "Pause | None":
        stored = session.get_state(_SESSION_KEY)
        if not stored:
            return None
        fields = json.loads(stored)
        return cls(**fields | {"reply": Reply.of(fields["reply"])})

    def save(self, session: Any) -> None:
        session.update_state({_SESSION_KEY: json.dumps(asdict(self))})

    @staticmethod
    def clear(session: Any) -> None:
        session.update_state({_SESSION_KEY: ""})

    def interrupt(self, ctx: Any) -> NoReturn:
        call = ctx.inputs.tool_call
        self.held = list(dict.fromkeys([*self.held, call.id]))
        self.save(ctx.session)
        request = InterruptRequest(
            message=self.message, payload_schema=_SCHEMA, metadata={"escalation": self.escalation}
        )
        raise AbortError(reason="Paused for a person", cause=ToolInterruptException(request, call))

    def reply_in(self, ctx: Any) -> Reply | None:
        """The answer to this call, or else to another that was held with it."""
        given = ctx.extra.get(RESUME_USER_INPUT_KEY) if ctx.inputs.tool_call.id in self.held else None
        if isinstance(given, InteractiveInput):
            given = given.user_inputs or given.raw_inputs
        if isinstance(given, Mapping):
            given = next((given[key] for key in (ctx.inputs.tool_call.id, *self.held) if key in given), given)
        return Reply.of(given)

    def release(self, ctx: Any) -> None:
        if ctx.inputs.tool_call.id in self.held:
            self.held.remove(ctx.inputs.tool_call.id)
            # Or the permission rail would take leave to go on for approval of this very call.
            ctx.extra.pop(RESUME_USER_INPUT_KEY, None)
        self.save(ctx.session)


def resume_input(interrupt_ids: list[str], *, approved: bool, feedback: str = "") -> Any:
    answer = InteractiveInput()
    for each in interrupt_ids:
        answer.update(each, {"approved": approved, "feedback": feedback})
    return answer
