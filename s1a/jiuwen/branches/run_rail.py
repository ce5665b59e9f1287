"""What the rails that watch a whole run have in common."""

from collections.abc import Sequence
from typing import Any

from s1a.agent.branch import Adapter, Branch
from s1a.decisions.model import DecisionModel
from s1a.jiuwen import hooks
from s1a.jiuwen.api import AgentRail
from s1a.rails.branches.steps import NOTE_AUTHOR


class RunRail(Adapter, AgentRail):  # type: ignore[misc]
    def __init__(self, policy: str, model: DecisionModel | None, shadow: bool) -> None:
        super().__init__()
        self._branch = Branch(policy, model, shadow=shadow)

    def _may(self, action: str, **facts: Any) -> bool:
        return self._branch.log.may_act(self._branch.policy.name, action, **facts)

    async def _tell(self, ctx: Any, text: str) -> None:
        await hooks.tell(ctx, text, author=NOTE_AUTHOR)

    def _streak(self, ctx: Any, goes_on: bool | None = None) -> int:
        """Counts verdicts in a row. It lives in the context of one `invoke`, so conversations never mix."""
        key = f"s1a_{self._branch.policy.name}_streak"
        if goes_on is not None:
            ctx.extra[key] = ctx.extra.get(key, 0) + 1 if goes_on else 0
        return int(ctx.extra.get(key, 0))


def this_request(ctx: Any) -> list[Any]:
    """The messages from the user's request on, even if the run before it ended without an answer."""
    messages = list(ctx.context.get_messages())
    rounds = [at for at, message in enumerate(messages) if message.role == "assistant"]
    first = rounds[-ctx.inputs.react_iteration :][0] if rounds else 0
    asked = [at for at, each in enumerate(messages[:first]) if each.role == "user" and not each.name]
    return messages[asked[-1] if asked else 0 :]


def as_chat(messages: Sequence[Any]) -> list[dict[str, Any]]:
    """A user message with a name is the harness's or a rail's, and no request."""
    return [
        {
            "role": message.role,
            "content": message.content,
            "tool_call_id": getattr(message, "tool_call_id", None),
            "tool_calls": [
                {"id": call.id, "name": call.name, "arguments": call.arguments}
                for call in getattr(message, "tool_calls", None) or ()
            ],
        }
        for message in messages
        if message.role != "user" or not message.name
    ]
