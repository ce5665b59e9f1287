"""The escalate-to-human rail for any openJiuwen agent.

openJiuwen can pause only at a tool call. So a turn is judged when it ends, people are told at once, and the
agent's next call is the one that waits.
"""

import asyncio
import logging
import os
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from s1a.agent.rail_log import RailLog
from s1a.agent.run_log import LoggedModel
from s1a.decisions.model import DecisionModel
from s1a.errors import UsageError, one_line
from s1a.jiuwen import hooks
from s1a.jiuwen.api import AgentRail
from s1a.jiuwen.pausing import Pause, Reply, resume_input
from s1a.rails.arguments import answer_of, callback, decision_model, seconds
from s1a.rails.recent import Recent
from s1a.rails.scrub import environment_secrets, scrub
from s1a.rails.secrets import Secrets
from s1a.rails.severity import POLICY, Escalation, History, ToolUse, Watch, judge
from s1a.rails.severity.escalation import COOLDOWN_SECONDS
from s1a.rails.severity.state import text_of
from s1a.rails.severity.webhook import Webhook

_JUDGING_SECONDS = 120
_DETAIL_SHOWN = 600
_STOPPED = "A person stopped this run."
_REPLACED = "Not run, because a person has answered with other advice."
_log = logging.getLogger("s1a")


@dataclass
class _Conversation:
    history: History
    watch: Watch
    started: float = field(default_factory=time.monotonic)
    heard: str = ""
    unjudged: list[tuple[str, ToolUse]] = field(default_factory=list)
    """The calls of the turn under way, each with its id."""
    asking: asyncio.Lock = field(default_factory=asyncio.Lock)


class EscalationRail(AgentRail):  # type: ignore[misc]
    """Judges each turn, and pauses the agent for a person when it is blocked or has done harm.

    `model` falls back on `load_model()`, `webhook` on S1A_WEBHOOK_URL and `webhook_secret` on
    S1A_WEBHOOK_SECRET. `ask_user(escalation)` answers in place of an interrupt, as a subagent needs: True to
    go on, False to stop, or words of advice. `secrets` names environment variables whose values are taken
    out of all text. With `shadow`, escalations are logged and nothing else is done.
    """

    priority = 95  # before the permission rail, so that nobody approves a call that is then held

    def __init__(
        self,
        model: DecisionModel | None = None,
        *,
        webhook: str | None = None,
        webhook_secret: str | None = None,
        ask_user: Callable[[Escalation], Any] | None = None,
        cooldown: float = COOLDOWN_SECONDS,
        secrets: Iterable[str] = (),
        shadow: bool = False,
    ) -> None:
        super().__init__()
        model = decision_model(model)
        self._ask_user = callback("ask_user", ask_user)
        self._cooldown = seconds("cooldown", cooldown)
        url = webhook or os.environ.get("S1A_WEBHOOK_URL")
        key = webhook_secret or os.environ.get("S1A_WEBHOOK_SECRET")
        self._webhook = Webhook(url, key) if url else None
        self._own_secrets = [each for each in (url, key) if each]
        self._declared = Secrets(secrets)
        self._log = RailLog("escalation", model.name, shadow=shadow)
        self._model = LoggedModel(model, self._log)
        self._conversations: Recent[str, _Conversation] = Recent(hooks.CONVERSATIONS_KEPT)

    @property
    def run_dir(self) -> Path | None:
        return self._log.directory

    @staticmethod
    def resume(paused: Mapping[str, Any], *, approved: bool = True, feedback: str = "") -> Any:
        """The `query` that answers a paused result, on the same `conversation_id`."""
        if not paused.get("interrupt_ids"):
            raise UsageError("That result is not a pause; resume one whose `result_type` is `interrupt`.")
        return resume_input(paused["interrupt_ids"], approved=approved, feedback=feedback)

    async def flush(self) -> None:
        """Waits until each webhook under way has been delivered or given up."""
        if self._webhook:
            await asyncio.to_thread(self._webhook.wait)

    async def before_tool_call(self, ctx: Any) -> None:
        if hooks.is_skipped(ctx):
            return
        conversation = self._conversation(ctx)
        async with conversation.asking:  # parallel calls share one question
            pause = Pause.load(ctx.session)
            if pause is None:
                return
            if pause.reply is None:
                pause.reply = pause.reply_in(ctx) or await self._ask(pause)
                if pause.reply is None:
                    pause.interrupt(ctx)
                self._record(pause.escalation["id"], pause.reply)
                conversation.history.start_afresh()
                conversation.watch.start_afresh()
            pause.release(ctx)
            if not pause.reply.approved:
                hooks.skip_call(ctx, _REPLACED if pause.reply.feedback else _STOPPED)

    async def after_tool_call(self, ctx: Any) -> None:
        conversation, call, pause = self._conversation(ctx), ctx.inputs.tool_call, Pause.load(ctx.session)
        if hooks.is_interrupt(ctx.exception) or (pause and pause.reply and not pause.reply.approved):
            return
        made = ToolUse(call.name, text_of(call.arguments), "", raised=ctx.exception is not None)
        conversation.unjudged.append((call.id, made))

    async def after_react_iteration(self, ctx: Any) -> None:
        await self._end_turn(ctx)

    async def before_model_call(self, ctx: Any) -> None:
        # A turn that was resumed, after this rail's interrupt or another's, ends without the hook above.
        await self._end_turn(ctx)

    async def after_model_call(self, ctx: Any) -> None:
        answer = ctx.inputs.response
        if answer is not None and not getattr(answer, "tool_calls", None) and Pause.load(ctx.session):
            Pause.clear(ctx.session)  # it has stopped by itself, and a person has the next word

    async def _end_turn(self, ctx: Any) -> None:
        conversation, pause = self._conversation(ctx), Pause.load(ctx.session)
        if pause and pause.reply:
            Pause.clear(ctx.session)
            if pause.reply.feedback:
                # Never in the tool's result, where the injection guard would withhold it as an order.
                await hooks.tell(ctx, pause.reply.feedback)
            elif not pause.reply.approved:
                ctx.request_force_finish({"output": _STOPPED, "result_type": "answer"})
        if conversation.unjudged:
            state = self._state(conversation, ctx.context.get_messages())
            if escalation := await self._judge(conversation, state):
                self._escalate(ctx.session, escalation)

    def _state(self, conversation: _Conversation, messages: list[Any]) -> dict[str, Any]:
        """Results are read from the messages, where other rails have had their say on them."""
        made, conversation.unjudged = conversation.unjudged, []
        said = [text_of(each.content) for each in messages if each.role == "user" and not each.name]
        for text in said[-1:] if conversation.heard else said:
            if text != conversation.heard:
                conversation.history.hear(text)
                conversation.heard = text
        results = {each.tool_call_id: each.content for each in messages if each.role == "tool"}
        message = next((each.content for each in reversed(messages) if each.role == "assistant"), "")
        return conversation.history.turn(
            text_of(message),
            [replace(call, result=text_of(results.get(call_id))) for call_id, call in made],
            seconds=time.monotonic() - conversation.started,
            previous=conversation.watch.previous,
        )

    async def _judge(self, conversation: _Conversation, state: dict[str, Any]) -> Escalation | None:
        try:
            async with asyncio.timeout(_JUDGING_SECONDS):
                verdict = await judge(self._model, state)
        except Exception as error:  # whatever the model does, the count of unjudged turns must go on
            problem = one_line(self._clean(str(error) or type(error).__name__))
            _log.warning("The escalation rail could not judge a turn: %s", problem)
            self._log.write("unjudged", iteration=state["iteration"], error=problem)
            return conversation.watch.observe_failure(state, time.monotonic())
        return conversation.watch.observe(state, verdict, time.monotonic())

    def _escalate(self, session: Any, escalation: Escalation) -> None:
        name = self._clean(str(session.get_session_id()))
        if not self._log.may_act(POLICY, "escalate", conversation=name, escalation=escalation.to_json()):
            return
        detail = one_line(f"{escalation.tool}: {escalation.detail}", _DETAIL_SHOWN)
        Pause(f"{escalation.headline} {detail}", escalation.to_json()).save(session)
        if self._webhook:
            self._webhook.post(escalation, name, partial(self._record_delivery, escalation.id))

    async def _ask(self, pause: Pause) -> Reply | None:
        if self._ask_user is None or pause.held:
            return None
        try:
            return Reply.of(await answer_of(self._ask_user, Escalation(**pause.escalation)))
        except Exception as error:  # openJiuwen would skip the rail and run the tool
            _log.warning("`ask_user` failed (%s), so the agent is interrupted.", type(error).__name__)
            return None

    def _record(self, escalation: str, reply: Reply) -> None:
        self._log.write("reply", id=escalation, approved=reply.approved, feedback=self._clean(reply.feedback))

    def _record_delivery(self, escalation: str, *, delivered: bool, attempts: int, outcome: str) -> None:
        self._log.write("webhook", id=escalation, delivered=delivered, attempts=attempts, outcome=outcome)
        if not delivered:
            _log.warning(
                "An escalation did not reach the webhook (%s); read it in %s.", outcome, self.run_dir
            )

    def _conversation(self, ctx: Any) -> _Conversation:
        name = hooks.conversation_of(ctx)
        return self._conversations.get(name) or self._conversations.put(
            name, _Conversation(History(self._clean), Watch(self._cooldown))
        )

    def _clean(self, text: str) -> str:
        return scrub(self._declared.redact(text), [*self._own_secrets, *environment_secrets()])
