"""The tool gate inside the permission engine of any openJiuwen agent.

openJiuwen runs the tool when a rail or a confirmation hook raises, so every path here ends in a decision.
"""

import contextlib
import weakref
from dataclasses import replace
from pathlib import Path
from typing import Any

from s1a.agent.rail_log import RailLog
from s1a.agent.run_log import LoggedModel
from s1a.decisions.model import DecisionModel
from s1a.decisions.text import to_json
from s1a.errors import one_line
from s1a.jiuwen import hooks
from s1a.jiuwen.api import AgentRail
from s1a.jiuwen.static_policy import is_left_open
from s1a.rails.arguments import callback, decision_model
from s1a.rails.gate import POLICY, Call, OnAsk, ToolGate, Verdict, is_approved
from s1a.rails.gate.call import context_of, read_arguments
from s1a.rails.recent import Recent
from s1a.textfiles import user_path

# isort: split
from openjiuwen.harness.rails.interrupt.interrupt_base import InterruptResult
from openjiuwen.harness.rails.security.tool_security_rail import TOOL_NAME_ALIASES, PermissionInterruptRail
from openjiuwen.harness.security.permission_engine.core import PermissionEngine
from openjiuwen.harness.security.permission_engine.host import ToolPermissionHost
from openjiuwen.harness.security.permission_engine.models import PermissionConfirmResponse

_QUERIES = 6
_VERDICT_KEY = "s1a_tool_gate"
_DENIED = "[PERMISSION_DENIED]"
_WANTED = Verdict("ask", None, "The agent's permissions ask about this call.")


class ToolGateRail(AgentRail):  # type: ignore[misc]
    """Allows, denies or asks about each call that the agent's static permissions leave open.

    Args:
        model: Judges the calls. Falls back on `load_model()`.
        workspace: What paths are resolved against. Falls back on the agent's, then on the working directory.
        on_ask: Takes the `Call` and the `Verdict`, and returns True to let the call run. Without it an ask
            interrupts the agent; in a subagent, whose interrupts reach nobody, it refuses the call.
        shadow: Only log each verdict, under `run_dir`.
    """

    priority = PermissionInterruptRail.priority

    def __init__(
        self,
        model: DecisionModel | None = None,
        *,
        workspace: str | Path | None = None,
        on_ask: OnAsk | None = None,
        shadow: bool = False,
    ) -> None:
        super().__init__()
        model = decision_model(model)
        self._log = RailLog(POLICY, model.name, shadow=shadow)
        self._model = LoggedModel(model, self._log)
        self._workspace = None if workspace is None else user_path(workspace)
        self._on_ask = callback("on_ask", on_ask)
        # One rail may serve several agents, each with permissions of its own.
        self._engines: weakref.WeakKeyDictionary[Any, _GatedEngine] = weakref.WeakKeyDictionary()
        self._queries: Recent[str, list[str]] = Recent(hooks.CONVERSATIONS_KEPT)

    @property
    def run_dir(self) -> Path | None:
        return self._log.directory

    def init(self, agent: Any) -> None:
        config = getattr(agent, "deep_config", None)
        own = getattr(getattr(config, "workspace", None), "root_path", None)
        workspace = Path(self._workspace or own or ".").resolve()
        self._engines[hooks.inner_agent(agent)] = _GatedEngine(
            _permissions_of(agent) or {"enabled": True},
            getattr(config, "permission_host", None) or ToolPermissionHost(),
            workspace,
            _Judge(ToolGate(self._model, workspace), self._log, self._queries),
            self._on_ask,
        )

    async def before_invoke(self, ctx: Any) -> None:
        if isinstance(ctx.inputs.query, str):  # anything else resumes a task that is already known
            conversation = hooks.conversation_of(ctx)
            earlier = self._queries.get(conversation) or []
            self._queries.put(conversation, [*earlier, ctx.inputs.query][-_QUERIES:])
        agent = ctx.agent
        if not self._log.shadow and _permissions_of(agent) and agent.react_agent in self._engines:
            # The rail that openJiuwen made from the same permissions would ask again about what is allowed.
            stock = [rail for rail in agent.configured_rails() if type(rail) is PermissionInterruptRail]
            given = agent.deep_config.rails or ()
            made = [rail for rail in stock if rail not in given]
            if len(made) == 1 and not self._engines[agent.react_agent].has_taken_over:
                await agent.unregister_rail(made[0])
            self._engines[agent.react_agent].has_taken_over = True

    async def before_tool_call(self, ctx: Any) -> None:
        if hooks.is_skipped(ctx):
            return
        try:
            hooks.settle_call(ctx)  # or the static rules would be shown another call than the one that runs
            engine = self._engines[ctx.agent]
            await (engine.watch(ctx) if self._log.shadow else engine.before_tool_call(ctx))
        except Exception as error:
            if hooks.is_interrupt(error):
                raise
            cause = one_line(error, 200)
            if self._log.may_act(POLICY, "deny", tool=ctx.inputs.tool_name, error=cause):
                hooks.skip_call(ctx, f"{_DENIED} The permission check failed ({cause}).")


class _Judge:
    def __init__(self, gate: ToolGate, log: RailLog, queries: Recent[str, list[str]]) -> None:
        self._gate, self._log, self._queries = gate, log, queries

    def call_in(self, ctx: Any) -> Call:
        messages = [
            {"role": each.role, "content": each.content}
            for each in ctx.context.get_messages()
            if each.role != "user" or not each.name
        ]
        said, earlier = context_of(messages)
        # Not every user-role message is the user's: some carry a page, or a summary of tool outputs.
        if queries := self._queries.get(hooks.conversation_of(ctx)):
            said = "\n".join([*(query for query in queries[:-1] if query in said), queries[-1]])
        return Call(said, ctx.inputs.tool_name, read_arguments(ctx.inputs.tool_args), tuple(earlier))

    async def verdict(self, call: Call) -> Verdict:
        verdict = await self._gate.judge(call)
        self._log.may_act(
            POLICY, verdict.action, tool=call.tool, p_safe=verdict.p_safe, reason=verdict.reason
        )
        return verdict

    def answered(self, tool: str, approved: bool) -> None:
        self._log.write("answer", policy=POLICY, tool=tool, approved=approved)


class _GatedEngine(PermissionInterruptRail):  # type: ignore[misc]
    """openJiuwen's own permission rail, with the gate as its confirmation hook."""

    def __init__(
        self, permissions: dict[str, Any], host: Any, workspace: Path, judge: _Judge, on_ask: OnAsk | None
    ) -> None:
        resolve = host.resolve_workspace_dir or (lambda: workspace)
        self._static = PermissionEngine(permissions, workspace_root=resolve())
        self._workspace, self._judge, self._on_ask = resolve(), judge, on_ask
        self._hosts_hook = host.request_permission_confirmation
        self.has_taken_over = False
        hooked = replace(host, resolve_workspace_dir=resolve, request_permission_confirmation=self._confirm)
        super().__init__(config=permissions, engine=self._static, host=hooked)

    async def watch(self, ctx: Any) -> None:
        named = self._named(ctx.inputs.tool_call)
        if (await self._static.check_permission(*named)).needs_approval and await self._is_open(named):
            await self._judge.verdict(self._judge.call_in(ctx))

    async def resolve_interrupt(
        self, ctx: Any, tool_call: Any, user_input: Any, auto_confirm_config: Any = None
    ) -> Any:
        if user_input is not None:
            # The engine takes an answer on trust, and asks again about one that it cannot read.
            answer = self.parse_confirm_payload(user_input)
            if answer is None or (await self._static.check_permission(*self._named(tool_call))).is_denied:
                user_input = None
            else:
                self._judge.answered(tool_call.name, answer.approved)
        decision = await super().resolve_interrupt(ctx, tool_call, user_input, auto_confirm_config)
        if isinstance(decision, InterruptResult):
            verdict = ctx.extra.pop(_VERDICT_KEY, _WANTED)
            shown = one_line(to_json(read_arguments(ctx.inputs.tool_args)), 2000)
            decision.request.message = f"May the agent call {tool_call.name} with {shown}? {verdict.reason}"
            decision.request.metadata |= {"p_safe": verdict.p_safe, "reason": verdict.reason}
        return decision

    async def _confirm(self, request: Any) -> Any:
        ctx = request.ctx
        call, verdict = self._judge.call_in(ctx), _WANTED
        if await self._is_open(self._named(request.tool_call)):
            verdict = await self._judge.verdict(call)
        if verdict.action != "ask":
            return PermissionConfirmResponse(verdict.action == "allow", f"{_DENIED} {verdict.reason}")
        with contextlib.suppress(Exception):  # then someone else is asked, or the call is refused
            if self._on_ask:
                approved = await is_approved(self._on_ask, call, verdict)
                self._judge.answered(call.tool, approved)
                return PermissionConfirmResponse(
                    approved, "[PERMISSION_REJECTED] The user refused this call."
                )
            if self._hosts_hook and (answer := await self._hosts_hook(request)) != "interrupt":
                return answer
        if "_sub_" in hooks.conversation_of(ctx):
            return PermissionConfirmResponse(False, f"{_DENIED} {verdict.reason} Nobody could be asked.")
        ctx.extra[_VERDICT_KEY] = verdict
        return "interrupt"

    async def _is_open(self, named: tuple[str, dict[str, Any]]) -> bool:
        return await is_left_open(self._static, self._workspace, *named)

    def _named(self, tool_call: Any) -> tuple[str, dict[str, Any]]:
        return TOOL_NAME_ALIASES.get(tool_call.name, tool_call.name), self.parse_tool_args(tool_call)


def _permissions_of(agent: Any) -> dict[str, Any] | None:
    permissions = getattr(getattr(agent, "deep_config", None), "permissions", None)
    return permissions if isinstance(permissions, dict) and permissions.get("enabled") else None
