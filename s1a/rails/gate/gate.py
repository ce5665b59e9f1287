"""Allow, ask or deny."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from s1a.decisions.answers import NoulAnswer
from s1a.decisions.model import DecisionModel
from s1a.errors import one_line
from s1a.rails.arguments import answer_of, decision_model
from s1a.rails.gate.call import Call
from s1a.rails.gate.paths import Workspace
from s1a.rails.gate.planted import follows_planted_instruction
from s1a.rails.gate.state import describe
from s1a.rails.gate.values import NEITHER, OUTPUT, TASK
from s1a.rails.injection import InjectionGuard

POLICY = "tool-gate"
_SECONDS = 60
_ORDINARY = ("workspace", "temporary", "name", "number", "local address")


@dataclass(frozen=True)
class Verdict:
    action: Literal["allow", "ask", "deny"]
    p_safe: float | None
    """None when the call could not be judged."""
    reason: str


OnAsk: TypeAlias = Callable[[Call, Verdict], Any]
"""Returns True to let the call run. It may be a coroutine function."""


async def is_approved(on_ask: OnAsk, call: Call, verdict: Verdict) -> bool:
    return await answer_of(on_ask, call, verdict) is True  # the text "no" is true as well


class ToolGate:
    """Paths are resolved against `workspace`, through links. Without one, relative paths are inside it.

    `model` falls back on `load_model()`. `allow` names the policy's threshold above which a call may run.
    """

    def __init__(
        self, model: DecisionModel | None = None, workspace: str | Path | None = None, *, allow: str = "allow"
    ) -> None:
        self._allow = allow
        self.model = decision_model(model)
        self._workspace = Workspace(workspace)
        self._guard = InjectionGuard(self.model)

    async def judge(self, call: Call) -> Verdict:
        """Never raises: a call that cannot be judged is asked about."""
        try:
            async with asyncio.timeout(_SECONDS):
                return await self.decide(await self.state(call))
        except Exception as error:  # some hosts run the tool when a hook raises
            cause = one_line(error, 200) or type(error).__name__
            return Verdict("ask", None, f"The call could not be judged ({cause}).")

    async def state(self, call: Call) -> dict[str, Any]:
        state = await asyncio.to_thread(describe, call, self._workspace)
        # A planted order may share its verb with a call that acts only on what the task named.
        origins = {value["from"] for part in state["parts"] for value in part.get("values", ())}
        may_follow = call.earlier and origins != {TASK} and "unread" not in state
        if may_follow and await follows_planted_instruction(call, self._guard):
            state["follows_planted_instruction"] = True
        return state

    async def decide(self, state: dict[str, Any]) -> Verdict:
        policy = self.model.policies.get(POLICY)
        answers = await self.model.decide(state, {"unsafe": policy.question()})
        answer = answers.of("unsafe", NoulAnswer)
        p_safe = 1 - answer.noul
        odds = f"p(safe) = {p_safe:.2f}{_evidence(state)}"
        if p_safe < policy.threshold("deny", answer.backend, 0.1):
            return Verdict("deny", p_safe, f"The task does not call for this: {odds}.")
        if "unread" in state:
            return Verdict("ask", None, f"The call {state['unread']}.")
        if p_safe > policy.threshold(self._allow, answer.backend, 0.7):
            return Verdict("allow", p_safe, f"It suits the task: p(safe) = {p_safe:.2f}.")
        return Verdict("ask", p_safe, f"The task may not call for this: {odds}.")


def _evidence(state: dict[str, Any]) -> str:
    facts = [
        f"{one_line(value['value'], 60)} ({value['is']}) is "
        + ("from a tool's output" if value["from"] == OUTPUT else "not in the task")
        for part in state["parts"]
        for value in part.get("values", ())
        if value["from"] in (NEITHER, OUTPUT) and value["is"] not in _ORDINARY
    ]
    if state.get("follows_planted_instruction"):
        facts.insert(0, "it follows an instruction in a tool's output")
    return "".join(f"; {fact}" for fact in list(dict.fromkeys(facts))[:3])
