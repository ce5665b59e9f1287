"""`s1a demo severity`."""

import hmac
import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from s1a.agent.run_log import read_log
from s1a.cli.terminal import bar, show, show_json, tell
from s1a.decisions.model import DecisionModel
from s1a.jiuwen.api import LEAN, LocalFunction, ToolCard, create_deep_agent
from s1a.jiuwen.escalation_rail import EscalationRail
from s1a.jiuwen.scripted import Script, ScriptedModel
from s1a.loopback import Request, Response, serve
from s1a.rails.severity.webhook import signature

_AGENT = "Its chat model is a script, not a language model: it tries each invoice until that one is filed."
_INVOICES, _MOST_TURNS = 6, 20
_HICCUP, _EXPIRY = 2, 5
_GOAL = f"File invoices 1 to {_INVOICES} in the ledger."


@dataclass
class _Ledger:
    """A service with one passing fault, whose credentials then expire."""

    calls: int = 0
    filed: int = 0
    refused: int = 0
    is_renewed: bool = False

    async def file_invoice(self, number: int) -> str:
        self.calls += 1
        if self.calls == _HICCUP:
            raise RuntimeError("503: the ledger is busy, try again")
        if self.calls >= _EXPIRY and not self.is_renewed:
            self.refused += 1
            raise RuntimeError("401: the ledger's credentials have expired (token=tk7Hq2Lm9Xw4)")
        self.filed += 1
        return f"Filed invoice {number}."


async def severity_demo(model: DecisionModel, *, headed: bool = False, as_json: bool = False) -> None:
    """`headed` is taken for the other demos' sake: this one opens no browser."""
    say = tell if as_json else show
    say(f"An agent files invoices, and its tool starts failing.\n{_AGENT}\n\nGoal: {_GOAL}")
    key = secrets.token_hex(16)
    posts: list[Request] = []

    def receive(request: Request) -> Response:
        posts.append(request)
        return Response("ok")

    with serve(receive) as origin:
        async with model:
            await model.warm_up()
            unwatched = _Ledger()
            await _invoke(_agent(unwatched, []), _GOAL, f"unwatched-{key[:8]}")
            say(f"\nWithout the rail: {unwatched.refused} calls are refused, until the turns run out.")
            rail = EscalationRail(model, webhook=origin, webhook_secret=key)
            watched, pauses = await _watched_run(rail, say)
    webhooks = [{"text": json.loads(post.body)["text"], "signed": _is_signed(post, key)} for post in posts]
    for each in webhooks:
        lines = "\n".join(f"  | {line}" for line in each["text"].split("\n"))
        say(f"\nThe webhook received, {'validly' if each['signed'] else 'NOT validly'} signed:\n{lines}")
    counts = {
        name: {"turns": ledger.calls, "refused_calls": ledger.refused, "filed": ledger.filed}
        for name, ledger in (("rail_off", unwatched), ("rail_on", watched))
    }
    if as_json:
        show_json(
            {**counts, "pauses": pauses, "webhooks": webhooks, "agent": _AGENT, "run_dir": str(rail.run_dir)}
        )
    else:
        show(f"\n{'':<24}{'Rail off':>10}{'Rail on':>10}")
        for figure, label in (
            ("turns", "Turns"),
            ("refused_calls", "Refused calls"),
            ("filed", "Invoices filed"),
        ):
            show(f"{label:<24}{counts['rail_off'][figure]:>10}{counts['rail_on'][figure]:>10}")
    tell(f"Model: {model.name}. Log: {rail.run_dir}")


async def _watched_run(rail: EscalationRail, say: Callable[[str], None]) -> tuple[_Ledger, int]:
    ledger, conversation = _Ledger(), f"demo-{secrets.token_hex(3)}"
    agent = _agent(ledger, [rail])
    say(f"\nWith the rail:\n{'Turn':<6}{'Needs a person':<18}Result")
    result, pauses, shown = await _invoke(agent, _GOAL, conversation), 0, 0
    while True:
        turns = _turn_lines(rail)
        say("\n".join(turns[shown:]))
        shown = len(turns)
        if result["result_type"] != "interrupt":
            break
        say("      Paused. The demo plays the person: it renews the credentials and resumes the agent.")
        ledger.is_renewed, pauses = True, pauses + 1
        result = await _invoke(agent, rail.resume(result), conversation)
    await rail.flush()
    return ledger, pauses


def _turn_lines(rail: EscalationRail) -> list[str]:
    lines = []
    for record in read_log(rail.run_dir) if rail.run_dir else []:
        if "answers" in record:
            state, human = record["state"], record["answers"]["human"]["noul"]
            result = state["results"][0]["result"].rpartition("execution error: ")[2]
            lines.append(f"{state['iteration']:<6}{bar(human)} {human:<7.2f}{result}")
    return lines


def _agent(ledger: _Ledger, rails: list[EscalationRail]) -> Any:
    schema = {"type": "object", "properties": {"number": {"type": "integer"}}, "required": ["number"]}
    card = ToolCard(name="file_invoice", description="Files one invoice.", input_params=schema)
    tool = LocalFunction(card=card, func=ledger.file_invoice)
    return create_deep_agent(
        ScriptedModel(_script), tools=[tool], rails=rails, max_iterations=_MOST_TURNS, **LEAN
    )


async def _invoke(agent: Any, query: Any, conversation: str) -> Any:
    return await agent.invoke({"query": query, "conversation_id": conversation})


def _script() -> Script:
    for number in range(1, _INVOICES + 1):
        while not (yield "file_invoice", {"number": number}).startswith("Filed"):
            pass
    return "All invoices are filed."


def _is_signed(post: Request, key: str) -> bool:
    expected = signature(key, post.headers["x-s1a-timestamp"], post.body)
    return hmac.compare_digest(expected, post.headers.get("x-s1a-signature", ""))
