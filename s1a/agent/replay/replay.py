"""Runs a planned replay through the same loop, guard, gate and permissions as any task."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any

from s1a.agent.actions import Result
from s1a.agent.brief import Brief
from s1a.agent.replay.changes import Changes
from s1a.agent.replay.familiar import FamiliarGuard, familiar
from s1a.agent.replay.plan import Plan
from s1a.agent.replay.policy import Harness, Replaying
from s1a.agent.replay.wording import is_same
from s1a.agent.run import Run, Setup
from s1a.agent.run_log import RunLog
from s1a.decisions.model import DecisionModel
from s1a.runtime.browser import BrowserRuntime

_SPARE_STEPS = 30


@dataclass(frozen=True, kw_only=True)
class ReplayResult(Result):
    replay_of: str
    model_calls: int
    """Requests about a step, a popup, the gate or the ending."""
    guard_calls: int
    """Requests in which the guard read text that it had not cleared in the first run."""
    repaired: list[dict[str, Any]] = field(default_factory=list)
    skipped: list[dict[str, Any]] = field(default_factory=list)


class _CountingLog(RunLog):
    model_calls = guard_calls = 0

    def write(self, event: str, **fields: Any) -> None:
        if event == "decision":
            is_guard = all(question["policy"] == "injection" for question in fields["questions"].values())
            self.guard_calls += is_guard
            self.model_calls += not is_guard
        super().write(event, **fields)


async def run_replay(
    plan: Plan, setup: Setup, runtime: BrowserRuntime, tell: Callable[[str], None] | None = None
) -> ReplayResult:
    """The plan gives the policy, address, values and step limit; `setup` gives the rest."""
    log = _CountingLog(
        "replay", setup.permissions.secrets.redact, model=setup.model.name, replay_of=str(plan.source)
    )
    changes = Changes(plan, log, tell, may_quote=plan.route.was_guarded or setup.guard is None)

    def make_policy(model: DecisionModel, brief: Brief) -> Replaying:
        harness = Harness(lambda: run.look_again(), lambda action: run.pass_over(action))
        return Replaying(model, brief, plan, changes, harness)

    setup = replace(
        setup,
        make_policy=make_policy,
        guard=setup.guard and FamiliarGuard(setup.guard, familiar(plan, _cleared(plan))),
        passed_gate=_passed_gate(plan),
        start_url=plan.url,
        values=plan.swap.new,
        max_steps=len(plan.route.legs) + _SPARE_STEPS,
        log=log,
    )
    run: Run = Run(setup, runtime, plan.goal)
    try:
        while action := await run.next_action():
            await run.perform(action)
        result = await run.result()
    except BaseException as error:
        run.abandon(error)
        raise
    return ReplayResult(
        **{one.name: getattr(result, one.name) for one in fields(result)},
        replay_of=str(plan.source),
        model_calls=log.model_calls,
        guard_calls=log.guard_calls,
        repaired=changes.repairs,
        skipped=changes.skips,
    )


def _cleared(plan: Plan) -> list[str]:
    """What the first run gave its caller, after the guard had read it in full."""
    if not plan.route.was_guarded:
        return []
    names = (leg.arguments.get(name) for leg in plan.route.legs for name in ("element", "url"))
    return [text for text in (*plan.route.gave_out, *names) if isinstance(text, str) and text]


def _passed_gate(plan: Plan) -> set[str]:
    """A new value may name another thing to act on. If it names the deed itself, the gate judges that."""
    swap = plan.swap
    deeds = [swap.old[name] for name in swap.changed]
    return {
        swap.text(text) for text in plan.route.passed_gate if not any(is_same(text, one) for one in deeds)
    }
