"""One task from start to finish: its budgets, its log and its result. Both harnesses drive this."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from pydantic import BaseModel

from s1a.agent.action_gate import ActionGate, gate_for
from s1a.agent.actions import Action, BrowserPolicy, Finish, Result, Step
from s1a.agent.brief import Brief, files_of, goal_and_values
from s1a.agent.evidence import NO_TRACE_OF_SECRETS, Evidence
from s1a.agent.hand_off import OnChallenge, Person
from s1a.agent.hands import Hands
from s1a.agent.replay.recording import MOST_STEPS, Taken, route_of
from s1a.agent.run_log import LoggedModel, RunLog
from s1a.agent.task import check_task, split_address
from s1a.agent.tools import parse_call
from s1a.agent.writer import Chat, Writer
from s1a.decisions.model import DecisionModel
from s1a.errors import BrowserClosedError, BrowserError, S1aError, StaleControlError, UsageError
from s1a.rails.gate import OnAsk
from s1a.rails.injection import MARKER, InjectionGuard, Span
from s1a.rails.page import GuardedObservation, PageGuard
from s1a.rails.permissions import Permissions
from s1a.runtime.browser import BrowserRuntime


@dataclass(frozen=True, kw_only=True)
class Setup:
    """Everything about a run but its task and its browser."""

    model: DecisionModel
    make_policy: Callable[[DecisionModel, Brief], BrowserPolicy] | None
    """None when a chat model drives the tools itself."""
    guard: InjectionGuard | None
    permissions: Permissions = field(default_factory=Permissions)
    max_steps: int = 30
    timeout: float = 300
    start_url: str | None = None
    """Falls back on the first address in the task, then on the page that is open."""
    log: RunLog | None = None
    """For a series that keeps one log."""
    on_step: Callable[[Step], None] | None = None
    values: Mapping[str, str] = field(default_factory=dict)
    chat: Chat | None = None
    """Writes values, plans and answers for the policy."""
    extract: type[BaseModel] | None = None
    on_challenge: OnChallenge | None = None
    gate: bool = True
    """Holds back paying, deleting and sending that the task did not ask for."""
    on_ask: OnAsk | None = None
    passed_gate: Collection[str] = ()
    """The words of controls that the gate let through in an earlier run of this task."""
    screenshots: bool = False
    """Saves one in the run's folder before each action, and one at the end."""
    trace: bool = False
    """Saves a Playwright trace there."""

    def __post_init__(self) -> None:
        if self.trace and self.permissions.secrets:
            raise UsageError(NO_TRACE_OF_SECRETS)
        if self.max_steps < 0 or not self.timeout > 0:
            raise UsageError("The budget is empty; give 0 or more steps and a timeout above 0 seconds.")


class Run:
    def __init__(self, setup: Setup, runtime: BrowserRuntime, task: str) -> None:
        check_task(task)
        secrets = setup.permissions.secrets
        self._setup = setup
        self._started = time.monotonic()
        self._deadline = self._started + setup.timeout
        self._start_url, goal = (setup.start_url, task) if setup.start_url else split_address(task)
        self._opening = Action("browser_navigate", {"url": self._start_url}) if self._start_url else None
        goal = self._goal = secrets.redact(goal)
        self._allow_origins = runtime.allow_origins
        self.log = setup.log or RunLog("browse", secrets.redact, model=setup.model.name)
        self.log.write("task", goal=task, url=self._start_url, guard=setup.guard is not None)
        model = LoggedModel(setup.model, self.log)
        self.guard = PageGuard(
            setup.guard and setup.guard.using(LoggedModel(setup.guard.model, self.log)),
            task=secrets.redact(task),
            secrets=secrets,
            picker_is_embedded=setup.model.name == "local",
            on_quarantine=self._quarantined,
        )
        self._hands = Hands(runtime, self.guard, setup.permissions, self._start_url)
        goal, values = goal_and_values(goal, setup.values, setup.permissions)
        writer = setup.chat and Writer(setup.chat, self.log)
        brief = Brief(goal, values, files_of(goal, setup.permissions), writer, setup.extract)
        self._policy = setup.make_policy(model, brief) if setup.make_policy else None
        self._person = Person(runtime, setup.on_challenge)
        judge = LoggedModel(gate_for(setup.model), self.log)
        self._gate = ActionGate(
            judge, runtime, self._hands.page, goal, setup.on_ask, self.log, setup.passed_gate
        )
        self._evidence = None
        if setup.screenshots or setup.trace:
            self._evidence = Evidence(
                runtime, self.log, self._hands, secrets, screenshots=setup.screenshots, trace=setup.trace
            )
        self._steps: list[Step] = []
        self._taken: list[Taken] = []
        self._met_challenge = self._has_asked_policy = False
        self._withheld: dict[str, dict[str, Any]] = {}
        self._waiting_since = time.perf_counter()
        self.finish: Finish | None = None
        self._result: Result | None = None

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() > self._deadline

    async def has_page(self) -> bool:
        """Whether there is anything to browse: an address in the task, or a page that is open."""
        async with self.budgeted():
            return self._start_url is not None or not (await self._hands.page()).is_blank
        return True

    async def next_action(self) -> Action | None:
        """The policy's next action, or None once the run has finished."""
        if self.finish or self._policy is None:
            return None
        if self._opening:
            return self._opening
        action = await self._ask(self._policy)
        while self.finish and self.finish.waits_for_person and await self._hand_over(self.finish.reason):
            self.finish = None
            action = await self._ask(self._policy)
        self._person.is_asked = False
        return action

    async def look_again(self) -> GuardedObservation:
        self._hands.look_again()
        return await self._hands.page()

    def pass_over(self, action: Action) -> None:
        """Keeps in the route a step that was not needed this time, such as ticking a box that was ticked."""
        call = parse_call(action.tool, action.arguments, self._setup.permissions)
        self._taken.append(Taken(action.tool, call, self._hands.seen, self._hands.seen))

    async def _hand_over(self, reason: str) -> bool:
        """Whether to look again. A person's time is not taken from the task's."""
        self._met_challenge = True
        if not self._person.is_asked:
            self.log.write("hand_off", reason=reason, url=self._hands.url)
        left, self._deadline = self._deadline - time.monotonic(), math.inf
        try:
            async with self.budgeted():
                return await self._person.attend(reason)
            return False
        finally:
            self._deadline = time.monotonic() + left
            self._hands.look_again()

    async def _ask(self, policy: BrowserPolicy) -> Action | None:
        self._has_asked_policy = True
        async with self.budgeted():
            said = await policy.next(await self._hands.page(), self._steps[-1] if self._steps else None)
            if isinstance(said, Finish):
                self.finish = said
            elif self._within_steps():
                # Its words come from the page, and go on to callers and chat models.
                label = said.arguments.get("element")
                labelled = {"element": await self.guard.text(label)} if label else {}
                return replace(said, arguments={**said.arguments, **labelled})
        return None

    async def perform(self, action: Action, *, describe: bool = False) -> str:
        """Does it, and says how it went. `describe` adds the page, for a model that has no other view."""
        is_opening, self._opening = action is self._opening, None
        if not self.finish and (is_opening or self._within_steps()):
            async with self.budgeted():
                if not is_opening and (reason := await self._objection(action)):
                    self.finish = Finish("needs_human", reason)
                    return f"Error: the run is over. {reason}"
                text, error = await self._attempt(action, is_opening)
                if error is not None:
                    return f"Error: {error}"
                return text or (await (await self._hands.page()).snapshot() if describe else "ok")
        return f"Error: the run is over. {self.finish.reason if self.finish else ''}"

    @contextlib.asynccontextmanager
    async def budgeted(self) -> AsyncIterator[None]:
        """Ends the run, instead of raising, when time runs out or what is inside fails."""
        left = self._deadline - time.monotonic()
        try:
            async with asyncio.timeout(None if math.isinf(left) else left) as budget:
                yield
        except BrowserError as error:  # it may quote an address or a name that the page chose
            self.finish = Finish("error", await self._screened_error(error))
        except S1aError as error:
            self.finish = Finish("error", str(error))
        except TimeoutError:
            if not budget.expired():
                raise
            self.finish = Finish(
                "out_of_budget", f"{self._setup.timeout:g} s ran out; raise the timeout to go on."
            )

    async def result(self) -> Result:
        if self._result is None:
            finish = self.finish or Finish("error", "The run was stopped before it finished.")
            url, title = await self._hands.whereabouts()
            self._result = Result(
                status=finish.status,
                reason=self._setup.permissions.secrets.redact(finish.reason),
                url=url,
                title=title,
                answer=finish.answer and await self.guard.text(finish.answer),
                steps=self._steps,
                quarantined=list(self._withheld.values()),
                model=self._setup.model.name,
                usage=self.log.usage_json,
                seconds=round(time.monotonic() - self._started, 3),
                run_dir=str(self.log.directory),
                data=finish.data,
            )
            if finish.status == "done":
                try:
                    self._write_route(finish, self._result)
                except Exception as error:  # the task is done, and must be reported so whatever the page held
                    self.log.write("not_saved", what="route", reason=repr(error))
            if self._evidence:
                await self._evidence.finish(finish.status)
            summary = self._result.to_json()
            self.log.write(
                "end", **{key: summary[key] for key in ("status", "reason", "url", "answer", "usage")}
            )
        return self._result

    def abandon(self, error: BaseException | None) -> None:
        """Closes the log of a run that was cancelled or broke, without waiting for anything."""
        reason = f"Failed with {type(error).__name__}." if isinstance(error, Exception) else "Interrupted."
        self.log.write("end", status="error", reason=reason, usage=self.log.usage_json)

    def _write_route(self, finish: Finish, result: Result) -> None:
        """Worked out only now, so that no step waits for it."""
        setup, seen = self._setup, self._hands.seen
        if seen is None or len(self._taken) > MOST_STEPS:
            return
        route = route_of(
            self._taken,
            seen,
            replace(finish, answer=result.answer),
            goal=self._goal,
            values=setup.permissions.secrets.redact(setup.values),
            redact=setup.permissions.secrets.redact,
            is_by_chat=not self._has_asked_policy,
            met_challenge=self._met_challenge,
        )
        route = replace(
            route,
            allow_origins=None if self._allow_origins is None else list(self._allow_origins),
            passed_gate=list(dict.fromkeys(self._gate.passed)),
            was_guarded=setup.guard is not None,
            gave_out=[result.url, result.title, result.answer or ""],
        )
        self.log.write("route", **asdict(route))

    async def _objection(self, action: Action) -> str | None:
        try:
            call = parse_call(action.tool, action.arguments, self._setup.permissions)
        except UsageError:  # the attempt will say so, and do nothing
            return None
        return (
            await self._gate.objection(call, clears_popup=action.clears_popup) if self._setup.gate else None
        )

    async def _attempt(self, action: Action, is_opening: bool) -> tuple[str | None, str | None]:
        arguments = self._setup.permissions.secrets.redact(dict(action.arguments))
        if self._evidence:
            self._waiting_since += await self._evidence.before(action.tool, arguments)
        began = time.perf_counter()
        # Written first, so that a run killed in the middle of an action shows which one.
        self.log.write("action", tool=action.tool, arguments=arguments, probability=action.probability)
        text, error, was_refused, before = None, None, False, self._hands.seen
        try:
            call = parse_call(action.tool, action.arguments, self._setup.permissions)
            text = await self._hands.use(call)
            if len(self._taken) <= MOST_STEPS:
                self._taken.append(Taken(action.tool, call, before, self._hands.seen))
        except (BrowserError, UsageError) as problem:
            if is_opening or isinstance(problem, BrowserClosedError):
                raise
            error, was_refused = await self._screened_error(problem), isinstance(problem, StaleControlError)
        decide_ms, self._waiting_since = (began - self._waiting_since) * 1000, time.perf_counter()
        act_ms = (self._waiting_since - began) * 1000
        step = Step(
            action.tool,
            arguments,
            action.probability,
            round(decide_ms, 1),
            round(act_ms, 1),
            error,
            was_refused,
        )
        self.log.write(
            "outcome", url=self._hands.url, decide_ms=step.decide_ms, act_ms=step.act_ms, error=error
        )
        if not is_opening:
            self._steps.append(step)
            if self._setup.on_step:
                self._setup.on_step(step)
        return text, error

    async def _screened_error(self, error: S1aError) -> str:
        text = await self.guard.text(str(error))
        return text if text != MARKER else f"A {type(error).__name__}: {MARKER}. See the run log."

    def _within_steps(self) -> bool:
        if len(self._steps) >= self._setup.max_steps:
            reason = f"The limit of {self._setup.max_steps} steps is used up; raise it to go on."
            self.finish = Finish("out_of_budget", reason)
        return self.finish is None

    def _quarantined(self, span: Span) -> None:
        if span.text not in self._withheld:
            facts = {"step": len(self._steps), "probability": span.probability, "reason": span.reason}
            self._withheld[span.text] = {**facts, "characters": len(span.text)}
            self.log.write("quarantine", text=span.text, url=self._hands.url, **facts)


async def run_direct(setup: Setup, runtime: BrowserRuntime, task: str) -> Result:
    """The direct loop."""
    run = Run(setup, runtime, task)
    try:
        while action := await run.next_action():
            await run.perform(action)
        return await run.result()
    except BaseException as error:
        run.abandon(error)
        raise
